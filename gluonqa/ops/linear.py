"""Matrix products, and the algebraic shortcuts that make them smaller."""

from typing import Literal, NamedTuple

from gluonqa.ops.fused import as_int32, call, is_fused
from gluonqa.ops.padding import gather, mask_steps
from gluonqa.runtime import Backend, Tensor


class Frozen(NamedTuple):
    """A tensor that needs no gradient."""

    tensor: Tensor


class Mixture(NamedTuple):
    """weights · values, which is cheap to project when there are few values."""

    weights: Tensor  # (batch, n, m)
    values: Tensor  # (batch, m, width)


class Scaled(NamedTuple):
    """tensor ∘ scale, which is free to project when the tensor is an earlier part."""

    tensor: Tensor  # (batch, n, width)
    scale: Tensor  # (batch, 1, width)


type Activation = Literal["none", "gelu"]
type Part = Tensor | Frozen | Mixture | Scaled
type Parts = Part | list[Part]  # stands for the parts joined along the last axis


def as_list(parts: Parts) -> list[Part]:
    """The parts as a list, even if there is only one."""
    return parts if isinstance(parts, list) else [parts]


def join(F: Backend, parts: Parts, lengths: Tensor | None = None) -> Tensor:
    """Concatenate parts into the tensor that they stand for.

    Args:
        F: `mx.nd` or `mx.sym`.
        parts: One part or a list, each of which stands for (batch, n, its width).
        lengths: (batch), or None where nothing is padded.

    Returns:
        (batch, n, the sum of the widths), and 0 in the padding.
    """
    tensors = [_value(F, part, lengths) for part in as_list(parts)]
    return tensors[0] if len(tensors) == 1 else F.concat(*tensors, dim=-1)


def _value(F: Backend, part: Part, lengths: Tensor | None) -> Tensor:
    def masked(x: Tensor) -> Tensor:
        return x if lengths is None else mask_steps(F, x, lengths)

    match part:
        case Frozen(tensor):
            return F.BlockGrad(masked(tensor))
        case Mixture(weights, values):
            return batch_dot(F, masked(weights), values)
        case Scaled(tensor, scale):
            return F.broadcast_mul(masked(tensor), scale)
    return masked(part)


def project(F: Backend, parts: Parts, weight: Tensor, lengths: Tensor | None = None) -> Tensor:
    """A linear layer with no bias, join(parts) Wᵀ, that never builds the joined tensor.

    Args:
        F: `mx.nd` or `mx.sym`.
        parts: One part or a list, each of which stands for (batch, ..., its width).
        weight: (outputs, inputs), where `inputs` is the sum of the widths.
        lengths: (batch), for parts of (batch, n, width); or None where nothing is padded.

    Returns:
        (batch, ..., outputs), and 0 in the padding.
    """
    if not is_fused():
        return F.dot(join(F, parts, lengths), weight, transpose_b=True)
    kinds: list[str] = []
    inputs: list[Tensor] = []
    unscaled: dict[int, int] = {}  # from a dense part's identity to its number
    for number, part in enumerate(as_list(parts)):
        if isinstance(part, Mixture):
            kinds.append("mixture")
            inputs += [part.values, part.weights]
        elif isinstance(part, Scaled) and id(part.tensor) in unscaled:
            kinds.append(f"scaled:{unscaled.pop(id(part.tensor))}")
            inputs.append(part.scale)
        else:
            kinds.append("frozen" if isinstance(part, Frozen) else "dense")
            inputs.append(_value(F, part, lengths if isinstance(part, Scaled) else None))
            unscaled[id(part)] = number
    if lengths is not None:
        inputs.append(as_int32(F, lengths))
    use_lengths = lengths is not None
    return call(F, "project", weight, *inputs, parts=",".join(kinds), use_lengths=use_lengths)


def linear(
    F: Backend, x: Tensor, weight: Tensor, bias: Tensor, activation: Activation = "none"
) -> Tensor:
    """A dense layer, activation(x Wᵀ + b).

    Args:
        F: `mx.nd` or `mx.sym`.
        x: (..., inputs).
        weight: (outputs, inputs).
        bias: (outputs).
        activation: "none", or "gelu" for y Φ(y), with the exact normal distribution.

    Returns:
        (..., outputs).
    """
    if is_fused():
        return call(F, "linear", x, weight, bias, activation=activation)
    y = F.broadcast_add(F.dot(x, weight, transpose_b=True), bias)
    return F.LeakyReLU(y, act_type="gelu") if activation == "gelu" else y


def batch_dot(F: Backend, a: Tensor, b: Tensor, transpose_b: bool = False) -> Tensor:
    """Multiply two matrices for each batch item.

    Args:
        F: `mx.nd` or `mx.sym`.
        a: (batch, rows, depth).
        b: (batch, depth, cols), or (batch, cols, depth) with `transpose_b`.
        transpose_b: Whether to multiply by the transpose of each b.

    Returns:
        (batch, rows, cols).
    """
    if is_fused():
        return call(F, "batch_dot", a, b, transpose_b=transpose_b)
    return F.batch_dot(a, b, transpose_b=transpose_b)


def conv_max_pool(F: Backend, table: Tensor, ids: Tensor, window: int) -> Tensor:
    """Convolve embedded symbols and max-pool over time: max_p Σ_k table[ids[p + k], k].

    Args:
        F: `mx.nd` or `mx.sym`.
        table: (symbols, window, filters), each symbol's embedding times each of the filters' taps.
        ids: (words, chars), each below `symbols`.
        window: The table's second size, at most `chars`.

    Returns:
        (words, filters).
    """
    if is_fused():
        return call(F, "conv_max_pool", table, as_int32(F, ids))
    entries = gather(F, table, ids)  # (words, chars, window, filters)
    taps = [
        F.slice(entries, begin=(None, k, k), end=(None, k + 1 - window or None, k + 1))
        for k in range(window)
    ]
    sums = F.squeeze(F.add_n(*taps), axis=2)  # (words, positions, filters)
    return F.pick(sums, F.BlockGrad(F.argmax(sums, axis=1)), axis=1)  # F.max counts a tie twice
