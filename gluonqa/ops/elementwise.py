"""Operators on each element alone."""

from gluonqa.ops.fused import call, is_fused
from gluonqa.runtime import Backend, Tensor


def sigmoid_gate(F: Backend, logits: Tensor, x: Tensor) -> Tensor:
    """σ(logits) ∘ x, where `logits`, `x` and the result have any one shape."""
    if is_fused():
        return call(F, "sigmoid_gate", logits, x)
    return F.sigmoid(logits) * x


def dropout(F: Backend, x: Tensor, rate: float, shared_over_time: bool = False) -> Tensor:
    """Inverted dropout while training, and otherwise the identity.

    The fused and the plain form draw different masks.

    Args:
        F: `mx.nd` or `mx.sym`.
        x: (batch, steps, width) or (tokens, width), as is the result.
        rate: The probability of dropping an element, at least 0 and below 1.
        shared_over_time: Whether an item's steps all take one mask (variational dropout).
    """
    if rate == 0:
        return x
    # cuDNN's dropout would ignore the seed.
    if is_fused():
        seed_bits = F.BlockGrad(F.Dropout(F.ones(64), p=0.5, cudnn_off=True))
        return call(F, "dropout", x, seed_bits, rate=rate, shared_over_time=shared_over_time)
    return F.Dropout(x, p=rate, axes=(1,) if shared_over_time else (), cudnn_off=True)
