"""What MXNet traces, the engine computes alike or refuses."""

import numpy as np
import pytest

from gluonqa.engine import Executor
from gluonqa.model.storage import BUNDLED, load_model, model_folder
from gluonqa.networks.export import ExportError, export_symbols, with_graph
from gluonqa.networks.translation import RULES
from gluonqa.runtime import mx

X = np.random.default_rng(0).standard_normal((2, 4, 6), np.float32)
INPUTS = {"x": X, "y": X[:, :1] * 2, "lengths": np.float32([4, 1]), "rows": np.int32([[1, 0, 1]])}

KNOWN = {
    "Cast": lambda F, x, **_: F.cast(x * 9, dtype="int32"),
    "Concat": lambda F, x, y, **_: F.concat(x, y),
    "Flatten": lambda F, x, **_: F.flatten(x),
    "Reshape": lambda F, x, **_: F.reshape(x, (0, -1, 3)),
    "SequenceLast": lambda F, x, lengths, **_: F.SequenceLast(x, lengths, True, axis=1),
    "SliceChannel": lambda F, x, **_: F.split(x, 2)[1] + F.split(x, 2)[0],
    "SwapAxis": lambda F, x, **_: F.swapaxes(x, 1, 2),
    "_contrib_div_sqrt_dim": lambda F, x, **_: F.contrib.div_sqrt_dim(x),
    "_mul_scalar": lambda F, x, **_: x * 1.5,
    "_not_equal_scalar": lambda F, lengths, **_: lengths != 1,
    "_plus_scalar": lambda F, x, **_: x + 1.5,
    "argmax": lambda F, x, **_: F.argmax(x, axis=-1),
    "batch_dot": lambda F, x, y, **_: F.batch_dot(F.batch_dot(x, y, transpose_b=True), y) * 0.1,
    "broadcast_add": lambda F, x, y, **_: F.broadcast_add(x, y),
    "broadcast_like": lambda F, x, y, **_: F.broadcast_like(y, x, lhs_axes=(1,), rhs_axes=(2,)),
    "broadcast_mul": lambda F, x, y, **_: F.broadcast_mul(x, y),
    "broadcast_sub": lambda F, x, y, **_: F.broadcast_sub(x, y),
    "elemwise_add": lambda F, x, **_: x + F.relu(x),
    "elemwise_mul": lambda F, x, **_: x * F.relu(x),
    "elemwise_sub": lambda F, x, **_: x - F.relu(x),
    "expand_dims": lambda F, x, **_: F.expand_dims(x, -1),
    "mean": lambda F, x, **_: F.mean(x, axis=1),
    "ones_like": lambda F, x, **_: F.ones_like(x),
    "pick": lambda F, x, **_: F.pick(x, F.argmax(x, axis=2)),
    "relu": lambda F, x, **_: F.relu(x),
    "sigmoid": lambda F, x, **_: F.sigmoid(x),
    "slice_axis": lambda F, x, **_: F.slice_axis(x, axis=2, begin=-4, end=None),
    "sum": lambda F, x, **_: F.sum(x, axis=1),
    "take": lambda F, x, rows, **_: F.take(x, rows),
    "tanh": lambda F, x, **_: F.tanh(x),
    "zeros_like": lambda F, x, **_: F.zeros_like(x),
}
UNKNOWN = {
    "an operator": lambda F, x, **_: F.erf(x),
    "the shape code -2": lambda F, x, **_: F.reshape(x, (0, -2)),
    "the shape code -3": lambda F, x, **_: F.reshape(x, (-3, 0)),
    "the shape code -4": lambda F, x, **_: F.reshape(x, (0, -4, 2, 2, 0)),
    "a reversed shape": lambda F, x, **_: F.reshape(x, (-1, 0), reverse=True),
    "a kept axis": lambda F, x, **_: F.sum(x, axis=1, keepdims=True),
    "two axes": lambda F, x, **_: F.sum(x, axis=(1, 2)),
    "no axis": lambda F, x, **_: F.sum(x),
    "another axis": lambda F, x, rows, **_: F.take(x, rows, axis=1),
    "steps along the first axis": lambda F, x, **_: F.SequenceLast(x),
    "a fused operator's attribute": lambda F, x, **_: F.gluonqa_batch_dot(
        x, x, transpose_b=True, transpose_a=True
    ),
}


def exported(function):
    symbol = function(mx.sym, **{name: mx.sym.var(name) for name in INPUTS})
    return export_symbols([(symbol, ["result"])], {})


@pytest.mark.parametrize("name", RULES)
def test_each_stock_operator_gives_mxnets_result(name):
    tensors = {key: mx.nd.array(each, dtype=each.dtype) for key, each in INPUTS.items()}
    expected = KNOWN[name](mx.nd, **tensors).asnumpy()
    (found,) = Executor(exported(KNOWN[name]), {})(INPUTS)
    np.testing.assert_allclose(found, expected, atol=1e-6, strict=True)


@pytest.mark.parametrize("name", UNKNOWN)
def test_what_the_engine_does_not_know_is_refused(name):
    with pytest.raises(ExportError, match="The engine can't run"):
        exported(UNKNOWN[name])


def test_the_first_stages_bundled_graph_is_what_its_network_traces_to():
    model = load_model(model_folder(BUNDLED), fast=True)
    assert model.graph.to_json() == with_graph(model).graph.to_json()
