"""From MXNet's stock operators to the engine's.

Each rule takes MXNet's attributes with MXNet's defaults, so a call with any other attribute fails.
"""

from collections.abc import Callable
from typing import Any

type Translation = tuple[str, dict[str, Any]]  # the engine's operator, and its attributes


def _same(operator: str) -> Callable[[], Translation]:
    return lambda: (operator, {})


def _require(condition: bool, what: str) -> None:
    if not condition:
        raise ValueError(f"the engine takes only {what}")


def _reshape(shape: tuple[int, ...]) -> Translation:
    _require(min(shape) >= -1, "sizes, 0 and -1 in a shape")
    return "reshape", {"shape": list(shape)}


def _split(num_outputs: int, axis: int = 1, squeeze_axis: bool = False) -> Translation:
    _require(num_outputs > 1, "a split into several parts")
    if squeeze_axis:
        return "unstack", {"axis": axis}
    return "split", {"parts": num_outputs, "axis": axis}


def _last_step(use_sequence_length: bool = False, axis: int = 0) -> Translation:
    _require(use_sequence_length and axis == 1, "steps along axis 1, with their lengths")
    return "last_step", {}


def _expand_like(lhs_axes: tuple[int, ...], rhs_axes: tuple[int, ...]) -> Translation:
    _require(len(lhs_axes) == len(rhs_axes) == 1, "one axis of each input")
    return "expand_like", {"axis": lhs_axes[0], "like_axis": rhs_axes[0]}


def _reduction(operator: str) -> Callable[[int], Translation]:
    def translate(axis: int) -> Translation:
        _require(isinstance(axis, int), "one axis to reduce")
        return operator, {"axis": axis}

    return translate


RULES: dict[str, Callable[..., Translation]] = {
    "Cast": lambda dtype: ("cast", {"dtype": dtype}),
    "Concat": lambda num_args, dim=1: ("concat", {"axis": dim}),
    "Flatten": lambda: _reshape((0, -1)),
    "Reshape": _reshape,
    "SequenceLast": _last_step,
    "SliceChannel": _split,
    "SwapAxis": lambda dim1=0, dim2=0: ("swap_axes", {"axes": [dim1, dim2]}),
    "_contrib_div_sqrt_dim": _same("divide_by_root_width"),
    "_mul_scalar": lambda scalar: ("multiply_scalar", {"scalar": scalar}),
    "_not_equal_scalar": lambda scalar: ("not_equal_scalar", {"scalar": scalar}),
    "_plus_scalar": lambda scalar: ("add_scalar", {"scalar": scalar}),
    "argmax": _reduction("argmax"),
    "batch_dot": lambda transpose_b=False: ("matmul", {"transpose_b": transpose_b}),
    "broadcast_add": _same("add"),
    "broadcast_like": _expand_like,
    "broadcast_mul": _same("multiply"),
    "broadcast_sub": _same("subtract"),
    "elemwise_add": _same("add"),
    "elemwise_mul": _same("multiply"),
    "elemwise_sub": _same("subtract"),
    "expand_dims": lambda axis: ("expand_dims", {"axis": axis}),
    "mean": _reduction("mean"),
    "ones_like": _same("ones_like"),
    "pick": _same("pick"),
    "relu": _same("relu"),
    "sigmoid": _same("sigmoid"),
    "slice_axis": lambda axis, begin, end: ("slice", {"axis": axis, "start": begin, "stop": end}),
    "sum": _reduction("sum"),
    "take": _same("gather"),
    "tanh": _same("tanh"),
    "zeros_like": _same("zeros_like"),
}
