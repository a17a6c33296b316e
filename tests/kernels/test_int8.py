"""Products in int8: exact sums, small rounding errors, and rows that ignore each other."""

import itertools

import numpy as np
import pytest

from gluonqa.kernels.native import module, using_threads
from tests.kernels.operator_calls import CALLS

SHAPES = [(1, 32, 32), (7, 65, 33), (9, 127, 49), (25, 203, 101), (101, 1031, 250)]


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def project(x, weight):
    attributes = {"parts": "dense", "use_lengths": False}
    return module.Operator("gluonqa_project", attributes, [weight, None], "int8")(x)


def linear(x, weight):
    constants = [None, weight, np.zeros(len(weight), np.float32)]
    return module.Operator("gluonqa_linear", {"activation": "none"}, constants, "int8")(x)


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(("rows", "depth", "outputs"), SHAPES)
def test_numbers_that_need_no_rounding_give_the_exact_product(rows, depth, outputs):
    def whole_numbers(count):
        x = (9 * normal(count, depth).clip(-2, 2)).round()
        x[:, :2] = 127, 0  # which sets each row's scale to 1
        return x

    x, weight = whole_numbers(rows), -whole_numbers(outputs)
    np.testing.assert_allclose(project(x, weight), x.astype(float) @ weight.T, rtol=1e-6)


@pytest.mark.parametrize("depth", [64, 4100])
def test_no_sum_saturates_or_overflows(depth):
    """Rows that equal each other, or each other's opposites, have the largest sums."""
    patterns = [
        np.resize([*pattern * repeats, *[0] * (64 - 4 * repeats)], depth)
        for pattern in itertools.product([-1, 0, 1], repeat=4)
        for repeats in (1, 2, 3, 16)
    ]
    x = np.float32(patterns)
    lengths = np.linalg.norm(x, axis=1)
    assert (abs(project(x, x) - x @ x.T) <= 0.04 * np.outer(lengths, lengths)).all()


@pytest.mark.parametrize("product", [project, linear])
@pytest.mark.parametrize(("rows", "depth", "outputs"), SHAPES)
def test_rounding_costs_under_two_percent_whatever_a_rows_size(product, rows, depth, outputs):
    x, weight = normal(rows, depth), normal(outputs, depth)
    of_rows, of_outputs = (np.geomspace(1e-6, 1e6, n, dtype="f")[:, None] for n in (rows, outputs))
    found = product(x * of_rows, weight * of_outputs) / of_rows / of_outputs.T
    assert 0.001 < relative_error(found, x @ weight.T) < 0.02


def test_a_linear_layer_keeps_the_small_inputs_beside_an_outlier():
    x, weight = normal(20, 768), normal(64, 768)
    x[:, 588], weight[:, 588] = 60, 0
    assert relative_error(project(x, weight), x @ weight.T) > 0.12  # which isn't rotated
    assert relative_error(linear(x, weight), x @ weight.T) < 0.05


def test_a_sample_removes_the_cost_of_large_means_and_of_wide_inputs():
    x, weight, bias = normal(220, 300), normal(64, 300), normal(64)
    x[:, 7] *= 30
    weight[:, 7] /= 30
    x += 20 * normal(300)
    plain, calibrated = (
        module.Operator("gluonqa_linear", {"activation": "none"}, [None, weight, bias], "int8")
        for _ in range(2)
    )
    calibrated.calibrate(x[:200])
    expected = x[200:] @ weight.T + bias
    spread = expected.std(axis=0).mean()
    assert (plain(x[200:]) - expected).std() > 0.2 * spread
    assert (calibrated(x[200:]) - expected).std() < 0.02 * spread


@pytest.mark.parametrize("product", [project, linear])
def test_a_row_has_the_same_bits_in_any_batch_on_any_threads(product):
    x, weight = normal(211, 300), normal(401, 300)
    together = product(x, weight)
    for threads, count in itertools.product([1, 3], [1, 2, 5, 9, 100]):
        with using_threads(threads):
            np.testing.assert_array_equal(product(x[-count:], weight), together[-count:])


@pytest.mark.parametrize("product", [project, linear])
def test_zeros_stay_zeros_and_what_is_no_number_spoils_only_its_own_row(product):
    x, weight = normal(4, 200), normal(40, 200)
    x[0], x[1, 199], x[2, 3], weight[0] = 0, np.nan, np.inf, 0
    found = product(x, weight)
    assert not found[0].any()
    assert np.isnan(found[1:3]).all()
    assert found[3, 0] == 0
    assert np.isfinite(found[3]).all()


def test_a_small_weight_stays_in_float32():
    x, weight = normal(9, 200), normal(2, 200)
    assert relative_error(linear(x, weight), x @ weight.T) < 1e-6


def test_every_kind_of_part_is_projected():
    x, values, mixing, scale = normal(3, 9, 40), normal(3, 5, 50), normal(3, 9, 5), normal(3, 1, 40)
    weight, attributes = normal(70, 130), {"parts": "dense,mixture,scaled:0", "use_lengths": False}
    operator = module.Operator("gluonqa_project", attributes, [weight, *[None] * 4], "int8")
    expected = np.concatenate([x, mixing @ values, x * scale], axis=2) @ weight.T
    assert 0.001 < relative_error(operator(x, values, mixing, scale), expected) < 0.02


@pytest.mark.parametrize("name", ["rnn", "attention_rnn", "linear"])
def test_an_operator_in_int8_stays_near_its_float32(name):
    call = CALLS[name]
    found = module.Operator(call.name, call.attributes, call.inputs, "int8")()
    states = found[0] if isinstance(found, list) else found
    assert 1e-5 < relative_error(states, call.outputs()[0]) < 0.02


def test_an_unknown_precision_is_refused():
    with pytest.raises(ValueError, match="float32 or int8, not int4"):
        module.Operator("gluonqa_sigmoid_gate", {}, [None, None], "int4")
