"""Run by test_builds.py under GLUONQA_SIMD=bfloat16."""

import numpy as np
import pytest

from gluonqa import ops
from gluonqa.ops.selfcheck import values_and_gradients
from gluonqa.runtime import mx
from gluonqa.runtime.backend import Kernels
from tests.ops.test_operators import CASES, Inputs


def rounded(x):
    """To the nearest bfloat16, and at a tie to the even one."""
    bits = x.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32).astype(np.float64)


@pytest.mark.parametrize(
    "sizes", [(1, 1, 1), (7, 2, 17), (9, 31, 48), (97, 33, 49), (803, 401, 15), (5, 1203, 401)]
)
def test_a_product_is_the_float32_sum_of_its_rounded_factors(sizes):
    (rows, depth, cols), rng = sizes, np.random.default_rng(1)
    x, weight = (rng.standard_normal((count, depth), np.float32) for count in (rows, cols))
    found = values_and_gradients(ops.project, [x, weight], Kernels.CPU, mx.cpu())
    d_y = np.random.default_rng(0).standard_normal((rows, cols), np.float32)
    x, weight, d_y = map(rounded, (x, weight, d_y))
    for a, b in zip(found, [x @ weight.T, d_y @ weight, d_y.T @ x], strict=True):
        np.testing.assert_allclose(a, b, 0, 1e-5 * np.abs(b).max(), equal_nan=False)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0].__name__}{case[1:]}")
def test_every_operator_is_within_rounding_of_its_plain_definition(case):
    operator, inputs = case[0](Inputs(outliers=False), *case[1:])
    expected = values_and_gradients(operator, inputs, Kernels.PLAIN, mx.cpu())
    found = values_and_gradients(operator, inputs, Kernels.CPU, mx.cpu())
    for a, b in zip(found, expected, strict=True):
        scale = np.abs(b[np.isfinite(b)]).max(initial=1)
        np.testing.assert_allclose(a, b, 0, 0.02 * scale, equal_nan=False)
