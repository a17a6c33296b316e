"""Run by test_builds.py under GLUONQA_SIMD=bfloat16, and under GLUONQA_SIMD=int16."""

import numpy as np
import pytest

from gluonqa import ops
from gluonqa.kernels import build_info
from gluonqa.ops.selfcheck import values_and_gradients
from gluonqa.runtime import mx
from gluonqa.runtime.backend import Kernels
from tests.ops.test_operators import CASES, Inputs

SIZES = [(1, 1, 1), (7, 2, 17), (9, 31, 48), (97, 33, 49), (803, 401, 15), (5, 1203, 401)]


def only_in(build):
    return pytest.mark.skipif(build_info()["simd"] != build, reason=f"it is about {build}")


def product_and_gradients(x, weight):
    return values_and_gradients(ops.project, [x, weight], Kernels.CPU, mx.cpu())


def rounded(x):
    """To the nearest bfloat16, and at a tie to the even one."""
    bits = x.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32).astype(np.float64)


@only_in("bfloat16")
@pytest.mark.parametrize("sizes", SIZES)
def test_a_product_is_the_float32_sum_of_its_rounded_factors(sizes):
    (rows, depth, cols), rng = sizes, np.random.default_rng(1)
    x, weight = (rng.standard_normal((count, depth), np.float32) for count in (rows, cols))
    found = product_and_gradients(x, weight)
    d_y = np.random.default_rng(0).standard_normal((rows, cols), np.float32)
    x, weight, d_y = map(rounded, (x, weight, d_y))
    for a, b in zip(found, [x @ weight.T, d_y @ weight, d_y.T @ x], strict=True):
        np.testing.assert_allclose(a, b, 0, 1e-5 * np.abs(b).max(), equal_nan=False)


@only_in("int16")
@pytest.mark.parametrize("size", [1e-12, 1, 1e12])
@pytest.mark.parametrize("sizes", SIZES)
def test_a_product_in_int16_is_within_a_thousandth(sizes, size):
    (rows, depth, cols), rng = sizes, np.random.default_rng(1)
    x, weight = (size * rng.standard_normal((count, depth), np.float32) for count in (rows, cols))
    d_y = np.random.default_rng(0).standard_normal((rows, cols), np.float32).astype(float)
    expected = x.astype(float) @ weight.T, d_y @ weight, d_y.T @ x
    for a, b in zip(product_and_gradients(x, weight), expected, strict=True):
        np.testing.assert_allclose(a, b, 0, 1e-3 * np.abs(b).max(), equal_nan=False)


@only_in("int16")
def test_no_sum_in_int16_overflows_and_no_nan_is_lost():
    x = np.float32([np.ones(400), -np.ones(400), np.eye(400)[7], np.zeros(400), np.ones(400)])
    x[-1, 5] = np.nan
    np.testing.assert_allclose(product_and_gradients(x, x)[0], x @ x.T, 1e-3)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0].__name__}{case[1:]}")
def test_every_operator_is_within_rounding_of_its_plain_definition(case):
    operator, inputs = case[0](Inputs(outliers=False), *case[1:])
    expected = values_and_gradients(operator, inputs, Kernels.PLAIN, mx.cpu())
    found = values_and_gradients(operator, inputs, Kernels.CPU, mx.cpu())
    for a, b in zip(found, expected, strict=True):
        scale = np.abs(b[np.isfinite(b)]).max(initial=1)
        np.testing.assert_allclose(a, b, 0, 0.02 * scale, equal_nan=False)
