"""Scaled dot-product attention in several heads (Vaswani et al., 2017, 3.2)."""

from gluonqa.data.packing import Stretch
from gluonqa.ops.attention import masked_softmax
from gluonqa.ops.fused import as_int32, call, is_fused
from gluonqa.ops.padding import gather
from gluonqa.runtime import Backend, Tensor


def multi_head_attention(
    F: Backend, qkv: Tensor, windows: Stretch, slots: Tensor, heads: int
) -> Tensor:
    """softmax(Q Kᵀ / √d) V in each head, where a token attends to those of its own window.

    Args:
        F: `mx.nd` or `mx.sym`.
        qkv: (tokens, 3 × width): [Q; K; V], with the windows end to end.
        windows: Their lengths, which sum to `tokens`. Only the plain definition reads their rows.
        slots: (tokens): each token's index in those rows, flattened.
        heads: How many equal shares the width is divided into.

    Returns:
        (tokens, width): the heads' results, joined.
    """
    if is_fused():
        return call(F, "multi_head_attention", qkv, as_int32(F, windows.lengths), heads=heads)
    queries, keys, values = F.split(gather(F, qkv, windows.rows), num_outputs=3, axis=2)
    weights = multi_head_weights(F, queries, keys, windows.lengths, heads)
    attended = F.batch_dot(weights, _split_heads(F, values, heads))  # (batch, heads, steps, d)
    return gather(F, F.reshape(F.swapaxes(attended, dim1=1, dim2=2), (-3, -3)), slots)


def multi_head_weights(
    F: Backend, queries: Tensor, keys: Tensor, key_lengths: Tensor, heads: int
) -> Tensor:
    """softmax(Q Kᵀ / √d) in each head, for padded texts.

    Args:
        F: `mx.nd` or `mx.sym`.
        queries: (batch, n, width).
        keys: (batch, m, width).
        key_lengths: (batch), each in 0..m.
        heads: How many equal shares the width is divided into.

    Returns:
        (batch, heads, n, m), and 0 where the key is padding.
    """
    queries, keys = _split_heads(F, queries, heads), _split_heads(F, keys, heads)
    scores = F.batch_dot(F.contrib.div_sqrt_dim(queries), keys, transpose_b=True)
    return masked_softmax(F, scores, key_lengths)


def _split_heads(F: Backend, x: Tensor, heads: int) -> Tensor:
    """From (batch, steps, heads × d) to (batch, heads, steps, d)."""
    return F.swapaxes(F.reshape(x, (0, 0, heads, -1)), dim1=1, dim2=2)
