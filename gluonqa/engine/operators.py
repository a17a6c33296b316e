"""The engine's operators: the fused ones of the native module, and small ones in NumPy.

Arrays come by position and attributes by keyword. Saved graphs hold these names, so an operator
keeps its meaning for good.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from gluonqa.engine.graph import Node
from gluonqa.kernels.native import module

type Array = Any
type Precision = Literal["int8", "float32"]
FUSED_PREFIX = "gluonqa_"  # which sets them apart from the stock operators inside MXNet


def _reshape(x: Array, *, shape: list[int]) -> Array:
    """A size of 0 keeps that of the same axis, and -1 takes what is left."""
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


def _expand_like(x: Array, like: Array, *, axis: int, like_axis: int) -> Array:
    """Repeat an axis of size 1."""
    return x.repeat(like.shape[like_axis], axis)


def _slice(x: Array, *, axis: int, start: int | None, stop: int | None) -> Array:
    return x.take(range(x.shape[axis])[start:stop], axis)


def _pick(x: Array, index: Array) -> Array:
    """One element of each row along the last axis."""
    return np.take_along_axis(x, index.astype(np.intp)[..., None], -1)[..., 0]


def _last_step(x: Array, lengths: Array) -> Array:
    """From (batch, steps, ...) to (batch, ...)."""
    return x[np.arange(len(lengths)), lengths.astype(np.intp) - 1]


_NUMPY_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": lambda x, y: x + y,
    "add_scalar": lambda x, *, scalar: x + x.dtype.type(scalar),
    "argmax": lambda x, *, axis: x.argmax(axis).astype(x.dtype),
    "cast": lambda x, *, dtype: x.astype(dtype, copy=False),
    "concat": lambda *xs, axis: np.concatenate(xs, axis),
    "divide_by_root_width": lambda x: x / x.dtype.type(x.shape[-1] ** 0.5),
    "expand_dims": lambda x, *, axis: np.expand_dims(x, axis),
    "expand_like": _expand_like,
    "gather": lambda table, rows: table.take(rows, 0),
    "last_step": _last_step,
    "matmul": lambda x, y, *, transpose_b: x @ (y.mT if transpose_b else y),
    "mean": lambda x, *, axis: x.mean(axis, x.dtype),
    "multiply": lambda x, y: x * y,
    "multiply_scalar": lambda x, *, scalar: x * x.dtype.type(scalar),
    "not_equal_scalar": lambda x, *, scalar: (x != scalar).astype(x.dtype),
    "ones_like": lambda x: np.ones_like(x),
    "pick": _pick,
    "relu": lambda x: x.clip(0, np.inf),  # three times as fast as np.maximum with a scalar
    "reshape": _reshape,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "slice": _slice,
    "split": lambda x, *, parts, axis: np.split(x, parts, axis),
    "subtract": lambda x, y: x - y,
    "sum": lambda x, *, axis: x.sum(axis, x.dtype),
    "swap_axes": lambda x, *, axes: np.ascontiguousarray(x.swapaxes(*axes)),
    "tanh": lambda x: np.tanh(x),
    "unstack": lambda x, *, axis: list(np.moveaxis(x, axis, 0)),
    "zeros_like": lambda x: np.zeros_like(x),
}


class Binder:
    """Binds nodes in one precision. Those with the same constants share their packed weights."""

    def __init__(self, precision: Precision = "float32") -> None:
        self.precision = precision
        self._bound: dict[Any, tuple[Callable[..., Any], list[Array | None]]] = {}

    def __call__(self, node: Node, constants: list[Array | None]) -> Callable[..., Any]:
        """As `bind`. The constants are kept, so that no other array takes one's identity."""
        key = node.operator, repr(node.attributes), *map(id, constants)
        if key not in self._bound:
            self._bound[key] = bind(node, constants, self.precision), constants
        return self._bound[key][0]


def is_fused(node: Node) -> bool:
    """Whether the node's operator is one of the native module's."""
    return FUSED_PREFIX + node.operator in module.NAMES


def bind(
    node: Node, constants: list[Array | None], precision: Precision = "float32"
) -> Callable[..., Any]:
    """The node as a function of those inputs that are None among `constants`.

    Raises:
        ValueError, TypeError: The engine doesn't know the operator, or one of its attributes.
    """
    if is_fused(node):  # which packs its constant weights, once
        return module.Operator(FUSED_PREFIX + node.operator, node.attributes, constants, precision)
    if node.operator not in _NUMPY_OPERATORS:
        raise ValueError(f"there is no operator {node.operator}")
    function = partial(_NUMPY_OPERATORS[node.operator], **node.attributes)
    if all(each is None for each in constants):
        return function

    def call(*variables: Array) -> Any:
        given = iter(variables)
        return function(*[next(given) if each is None else each for each in constants])

    return call
