"""Layer normalization (Ba et al., 2016), with the residual connection before it."""

from gluonqa.ops.fused import call, is_fused
from gluonqa.runtime import Backend, Tensor


def layer_norm(
    F: Backend, x: Tensor, residual: Tensor, gain: Tensor, bias: Tensor, epsilon: float
) -> Tensor:
    """Standardize each row of x + residual, then multiply by the gain and add the bias.

    Args:
        F: `mx.nd` or `mx.sym`.
        x: (..., width), as is the result.
        residual: The same shape as x.
        gain: (width).
        bias: (width).
        epsilon: Added to a row's variance.
    """
    if is_fused():
        return call(F, "layer_norm", x, residual, gain, bias, epsilon=epsilon)
    return F.LayerNorm(x + residual, gain, bias, eps=epsilon)
