"""Every fused operator against its plain definition."""

from functools import partial

import numpy as np
import pytest

from gluonqa import ops
from gluonqa.data.packing import Stretch
from gluonqa.ops.selfcheck import values_and_gradients
from gluonqa.runtime import HybridBlock, mx
from gluonqa.runtime.arrays import to_device
from gluonqa.runtime.backend import Kernels, use_kernels

pytestmark = pytest.mark.filterwarnings("ignore:.*input to HybridBlock is not used")


class Inputs:
    """Random arrays with NaN in their padding, and perhaps a few huge values."""

    def __init__(self, outliers):
        self.rng, self.outliers = np.random.default_rng(1), outliers

    def lengths(self, batch, steps):
        lengths = self.rng.integers(1, steps + 1, batch).astype(np.int32)
        lengths[:3] = [steps, 0, 1][:batch]
        return np.roll(lengths, 1)

    def weight(self, *shape):
        return self.rng.standard_normal(shape, np.float32) / np.float32(shape[-1] ** 0.5)

    def tensor(self, *shape, lengths=None, axis=1):
        x = self.rng.standard_normal(shape, np.float32)
        if self.outliers:
            x.flat[self.rng.integers(x.size, size=4)] = [60, -60, 25, -300]
        for item, length in zip(x, lengths, strict=True) if lengths is not None else ():
            np.moveaxis(item[None], axis, 0)[length:] = np.nan
        return x

    def cell_weights(self, cell, width, directions=1):
        sums = directions * cell.gate_sums
        return [self.weight(*s) for s in [(sums, width), (sums,), (sums, cell.hidden), (sums,)]]


def masked_softmax(make, shape, log):
    lengths = make.lengths(shape[0], shape[-1])
    scores = make.tensor(*shape, lengths=lengths, axis=-1)
    return partial(ops.masked_softmax, log=log), [scores, lengths]


def additive_scores(make, batch, n, m, width):
    key_lengths, value_lengths = make.lengths(batch, n), np.roll(make.lengths(batch, m), 2)
    keys = make.tensor(batch, n, width, lengths=key_lengths)
    values = make.tensor(batch, m, width, lengths=value_lengths)
    return ops.additive_scores, [keys, values, make.weight(width), key_lengths, value_lengths]


def best_spans(make, batch, n, cap, top_k):
    lengths = make.lengths(batch, n)
    start, end = (make.tensor(batch, n, lengths=lengths).round() for _ in range(2))  # with ties
    return partial(ops.best_spans, max_length=cap, top_k=top_k), [start, end, lengths]


def batch_dot(make, batch, rows, depth, cols, transpose_b):
    b = make.weight(batch, cols, depth) if transpose_b else make.weight(batch, depth, cols)
    return partial(ops.batch_dot, transpose_b=transpose_b), [make.tensor(batch, rows, depth), b]


def project_matrix(make, rows, width, outputs):
    return ops.project, [make.tensor(rows, width), make.weight(outputs, width)]


def project_parts(make, batch, n, m, width, outputs):
    def operator(F, x, frozen, weights, values, scale, weight, lengths):
        scaled = [ops.Scaled(each, scale) for each in (x, x, frozen)]  # only the first is free
        parts = [ops.Mixture(weights, values), x, ops.Frozen(frozen), *scaled]
        return ops.project(F, parts, weight, lengths)

    lengths = make.lengths(batch, n)
    x, frozen = (make.tensor(batch, n, width, lengths=lengths) for _ in range(2))
    mixture = make.tensor(batch, n, m, lengths=lengths), make.tensor(batch, m, width + 2)
    scale = make.tensor(batch, 1, width)
    return operator, [x, frozen, *mixture, scale, make.weight(outputs, 6 * width + 2), lengths]


def conv_max_pool(make, words, chars, window, filters):
    ids = make.rng.integers(0, 7, (words, chars)).astype(np.int32)
    ids[0] = 1  # every position ties
    return partial(ops.conv_max_pool, window=window), [make.tensor(7, window, filters), ids]


def sigmoid_gate(make, *shape):
    return ops.sigmoid_gate, [make.tensor(*shape), make.tensor(*shape)]


def linear(make, shape, outputs, activation):
    weights = [make.weight(outputs, shape[-1]), make.weight(outputs)]
    return partial(ops.linear, activation=activation), [make.tensor(*shape), *weights]


def layer_norm(make, shape, epsilon):
    x, residual = make.tensor(*shape), make.tensor(*shape) + 3  # a mean that is far from 0
    gain, bias = 1 + make.weight(shape[-1]), make.weight(shape[-1])
    return partial(ops.layer_norm, epsilon=epsilon), [x, residual, gain, bias]


def multi_head_attention(make, lengths, heads, head_width):
    def operator(F, qkv, rows, lengths, slots):
        return ops.multi_head_attention(F, qkv, Stretch(rows, lengths), slots, heads)

    lengths = np.array(lengths, np.int32)
    is_token = np.arange(lengths.max()) < lengths[:, None]
    rows = is_token.cumsum(dtype=np.int32).reshape(is_token.shape) - 1
    qkv = make.tensor(lengths.sum(), 3 * heads * head_width)
    return operator, [qkv, rows, lengths, np.flatnonzero(is_token).astype(np.int32)]


def rnn(make, batch, n, width, cell, bidirectional):
    def operator(F, x, lengths, *weights):
        return ops.rnn(F, x, lengths, cell, ops.CellWeights(*weights), bidirectional)

    lengths = make.lengths(batch, n)
    x = make.tensor(batch, n, width, lengths=lengths)
    return operator, [x, lengths, *make.cell_weights(cell, width, 1 + bidirectional)]


def attention_rnn(make, batch, n, m, width, attention, cell):
    def operator(F, *x):
        context, question = ops.AttentionInputs(*x[:4]), ops.AttentionInputs(*x[4:8])
        return ops.attention_rnn(F, context, question, *x[8:10], cell, ops.CellWeights(*x[10:]))

    def text(lengths, steps):
        widths = width, attention, 2 * width
        return [*(make.tensor(batch, steps, each, lengths=lengths) for each in widths), lengths]

    texts = text(make.lengths(batch, n), n) + text(np.roll(make.lengths(batch, m), 2), m)
    weights = [make.weight(attention, cell.hidden), make.weight(attention)]
    return operator, texts + weights + make.cell_weights(cell, 2 * width)


CASES = [
    (masked_softmax, (1, 1), False),
    (masked_softmax, (5, 33), True),
    (masked_softmax, (4, 3, 2, 17), False),
    (masked_softmax, (5, 67, 129), True),
    (additive_scores, 1, 1, 1, 1),
    (additive_scores, 5, 1, 35, 16),
    (additive_scores, 5, 67, 19, 75),
    (best_spans, 1, 1, None, 2),
    (best_spans, 5, 37, 3, 4),
    (batch_dot, 1, 1, 1, 1, False),
    (batch_dot, 3, 101, 17, 51, True),
    (batch_dot, 3, 9, 403, 33, False),
    (project_matrix, 1, 1, 1),
    (project_matrix, 811, 49, 7),
    (project_matrix, 5, 401, 3301),
    (project_parts, 1, 1, 1, 1, 1),
    (project_parts, 5, 33, 7, 19, 403),
    (conv_max_pool, 1, 1, 1, 1),
    (conv_max_pool, 301, 10, 5, 50),
    (sigmoid_gate, 1, 1),
    (sigmoid_gate, 7, 131, 75),
    (linear, (1, 1), 1, "gelu"),
    (linear, (131, 49), 2, "none"),
    (linear, (3, 67, 403), 101, "gelu"),
    (linear, (5, 33), 1301, "none"),
    (layer_norm, (1, 1), 0.1),
    (layer_norm, (131, 75), 1e-12),
    (layer_norm, (3, 5, 384), 1e-5),
    (multi_head_attention, (1,), 1, 1),
    (multi_head_attention, (17, 1, 129, 2), 3, 7),
    (multi_head_attention, (33, 64, 5), 12, 32),
    (multi_head_attention, (401,), 2, 64),
    (rnn, 1, 1, 1, ops.Cell("gru", 1), True),
    (rnn, 11, 23, 9, ops.Cell("gru", 75), True),
    (rnn, 7, 13, 5, ops.Cell("gru", 32), False),
    (rnn, 1, 2, 3, ops.Cell("lstm", 3), False),
    (rnn, 11, 23, 9, ops.Cell("lstm", 103), True),
    (attention_rnn, 1, 1, 1, 1, 1, ops.Cell("gru", 1)),
    (attention_rnn, 7, 13, 19, 50, 21, ops.Cell("gru", 35)),
    (attention_rnn, 6, 5, 3, 16, 5, ops.Cell("lstm", 17)),
]


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0].__name__}{case[1:]}")
def case(request):
    build, *sizes = request.param
    return lambda outliers=False: build(Inputs(outliers), *sizes)


class Block(HybridBlock):
    def __init__(self, operator):
        super().__init__()
        self.operator = operator
        self.hybridize()

    def hybrid_forward(self, F, *inputs):
        return self.operator(F, *inputs)


def hybridized(operator):
    block = Block(operator)
    return lambda F, *inputs: block(*inputs)


def assert_same(found, expected):
    for a, b in zip(found, expected, strict=True):
        assert not np.isnan(b).any()
        scale = np.abs(b[np.isfinite(b)]).max(initial=1)
        np.testing.assert_allclose(a, b, rtol=1e-4, atol=2e-5 * scale, equal_nan=False)


@pytest.mark.parametrize("outliers", [False, True])
def test_values_and_gradients_match_the_plain_definition(case, outliers):
    operator, inputs = case(outliers)
    expected = values_and_gradients(operator, inputs, Kernels.PLAIN, mx.cpu())
    assert_same(values_and_gradients(operator, inputs, Kernels.CPU, mx.cpu()), expected)


@pytest.mark.parametrize("kernels", [Kernels.CPU, Kernels.PLAIN])
def test_hybridizing_changes_nothing(case, kernels):
    operator, inputs = case()
    expected = values_and_gradients(operator, inputs, kernels, mx.cpu())
    assert_same(values_and_gradients(hybridized(operator), inputs, kernels, mx.cpu()), expected)


@pytest.mark.parametrize("hybridize", [False, True])
def test_gradients_accumulate_under_grad_req_add(case, hybridize):
    operator, inputs = case()
    operator = hybridized(operator) if hybridize else operator
    tensors = [to_device(each, mx.cpu()) for each in inputs]
    variables = [each for each in tensors if each.dtype == np.float32]
    for variable in variables:
        variable.attach_grad("add")

    def gradients_after_a_pass():
        with mx.autograd.record():
            output = operator(mx.nd, *tensors)
        output = output[-1] if isinstance(output, tuple | list) else output
        output.backward(mx.nd.cos(mx.nd.arange(output.size)).reshape(output.shape))
        return [variable.grad.asnumpy() for variable in variables]

    once = gradients_after_a_pass()
    assert_same(gradients_after_a_pass(), [2 * each for each in once])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([np.ones((2, 3), "f"), np.array([1, 4], "i")], "lengths must lie in 0..3, but one is 4"),
        ([np.ones((2, 3), "f"), np.array([1, -1], "i")], "one is -1"),
        ([np.ones((2, 3), "f"), np.array([1], "i")], "'batch' is 2 in scores, but 1 in lengths"),
        ([np.ones((2, 3), "d"), np.array([1, 1], "i")], "scores must be float32"),
    ],
)
def test_bad_arguments_are_refused_by_name(inputs, message):
    with use_kernels(Kernels.CPU), pytest.raises(mx.MXNetError, match=message):
        ops.masked_softmax(mx.nd, *(to_device(each, mx.cpu()) for each in inputs)).asnumpy()
