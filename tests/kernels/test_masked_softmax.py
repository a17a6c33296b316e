import numpy as np
import pytest

from gluonqa.kernels import reference

# Around every size of vector, team and block that a kernel chooses between.
WIDTHS = [
    1,
    2,
    3,
    7,
    8,
    9,
    15,
    16,
    17,
    32,
    33,
    65,
    128,
    129,
    256,
    257,
    512,
    513,
    1134,
    2049,
    4097,
    16384,
    17500,
]

pytestmark = pytest.mark.parametrize("log", [False, True], ids=["softmax", "log"])


def poisoned(array, lengths):
    array = array.astype(np.float32)
    for item, length in zip(array, lengths, strict=True):
        item[..., length:] = np.nan
    return array


def check_both_passes(backend, scores, lengths, log):
    weights = backend.check(
        "masked_softmax", poisoned(scores, lengths), lengths, log, tolerance=3e-5
    )
    gradient = np.random.default_rng(1).normal(size=scores.shape) / scores.shape[-1] ** 0.5
    given = poisoned(weights, lengths), poisoned(gradient, lengths)
    backend.check("masked_softmax_gradient", *given, lengths, log, tolerance=3e-4)
    return weights


@pytest.mark.parametrize("width", WIDTHS)
def test_values_and_gradients_match_with_nan_in_the_padding(backend, width, log):
    lengths = np.array([width, width - 1, width // 2, 1, 0])
    scores = 3 * np.random.default_rng(width).normal(size=(5, 3 if width < 2000 else 1, width))
    check_both_passes(backend, scores, lengths, log)


def test_every_length_matches(backend, log):
    scores = np.random.default_rng(0).normal(size=(71, 5, 70))
    check_both_passes(backend, scores, np.arange(71), log)


@pytest.mark.parametrize("shape", [(3, 5), (3, 2, 4, 5), (3, 333, 5)])
def test_any_axes_may_lie_between_the_batch_and_the_last(backend, shape, log):
    check_both_passes(
        backend, np.random.default_rng(0).normal(size=shape), np.array([5, 2, 3]), log
    )


def test_outliers_neither_overflow_nor_vanish(backend, log):
    scores = np.random.default_rng(0).normal(size=(6, 40))
    scores[0] += 1e4
    scores[1] -= 1e4
    scores[2, 39] = 1e30
    scores[3, ::2] = -np.inf
    scores[4] = np.finfo(np.float32).min
    scores[5] *= 100
    weights = check_both_passes(backend, scores, np.full(6, 40), log)
    np.testing.assert_allclose((np.exp(weights) if log else weights).sum(axis=1), 1, rtol=1e-5)


def test_a_row_with_nothing_to_attend_to_is_all_padding(backend, log):
    weights = backend.run("masked_softmax", np.full((2, 9), -np.inf), np.array([9, 0]), log)
    assert (weights == (-np.inf if log else 0)).all()


def test_a_nan_score_spoils_its_own_row_only(backend, log):
    scores = np.zeros((2, 40), np.float32)
    scores[0, 3] = np.nan
    weights = backend.run("masked_softmax", scores, np.array([35, 35]), log)
    assert (np.isnan(weights) == [np.arange(40) < 35, [False] * 40]).all()


@pytest.mark.parametrize("shape", [(0, 4), (2, 0), (2, 0, 4)])
def test_empty_arrays_stay_empty(backend, shape, log):
    assert backend.run("masked_softmax", np.zeros(shape), [0] * shape[0], log).shape == shape


def test_the_reference_is_a_softmax_and_its_gradient_is_its_slope(log):
    scores, gradient, step = np.random.default_rng(0).normal(size=(3, 1, 6))
    weights = reference.masked_softmax(scores, [4], log)
    plain = np.exp(scores[0, :4]) / np.exp(scores[0, :4]).sum()
    np.testing.assert_allclose(weights[0, :4], np.log(plain) if log else plain)
    moved = reference.masked_softmax(scores + 1e-7 * step, [4], log)
    slope = (moved[0, :4] - weights[0, :4]) @ gradient[0, :4] / 1e-7
    d_scores = reference.masked_softmax_gradient(weights, gradient, [4], log)
    assert (d_scores * step).sum() == pytest.approx(slope, rel=1e-4)
