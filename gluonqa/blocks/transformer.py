"""The layers of BERT (Devlin et al., 2019), whose encoder is that of Vaswani et al. (2017).

A batch's windows lie end to end, so states are (tokens, h), with no batch axis and no padding.
"""

from gluonqa import ops
from gluonqa.blocks.layers import zeros
from gluonqa.config import TransformerConfig
from gluonqa.data.packing import PackedBatch
from gluonqa.runtime import Backend, HybridBlock, Tensor, mx

INITIAL_DEVIATION = 0.02  # of a weight that is not pretrained


def _normal(block: HybridBlock, name: str, *shape: int) -> mx.gluon.Parameter:
    """Add to `block` a parameter that is initialized as BERT's are."""
    return block.params.get(name, shape=shape, init=mx.init.Normal(INITIAL_DEVIATION))


class Dense(HybridBlock):
    """activation(W x + b)."""

    def __init__(self, inputs: int, outputs: int, activation: ops.Activation = "none") -> None:
        super().__init__()
        self.activation = activation
        self.weight = _normal(self, "weight", outputs, inputs)
        self.bias = zeros(self, "bias", outputs)

    def hybrid_forward(self, F: Backend, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """Project x from (tokens, inputs) to (tokens, outputs)."""
        return ops.linear(F, x, weight, bias, self.activation)


class AddAndNorm(HybridBlock):
    """LayerNorm(x + residual) (Vaswani et al., 3.1)."""

    def __init__(self, width: int, epsilon: float) -> None:
        super().__init__()
        self.epsilon = epsilon
        self.gain = self.params.get("gain", shape=(width,), init="ones")
        self.bias = zeros(self, "bias", width)

    def hybrid_forward(
        self, F: Backend, x: Tensor, residual: Tensor, gain: Tensor, bias: Tensor
    ) -> Tensor:
        """Normalize the sum of two tensors of (tokens, width)."""
        return ops.layer_norm(F, x, residual, gain, bias, self.epsilon)


class TransformerEmbedding(HybridBlock):
    """The sum of a piece's, its segment's and its position's embeddings (Devlin et al., 3)."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config, width = config, config.embedding_size
        self.segments = _normal(self, "segments", config.segments, width)
        self.positions = _normal(self, "positions", config.max_positions, width)
        self.norm = AddAndNorm(width, config.norm_epsilon)
        self.projection = Dense(width, config.hidden_size) if width != config.hidden_size else None

    def hybrid_forward(
        self, F: Backend, batch: PackedBatch, segments: Tensor, positions: Tensor
    ) -> Tensor:
        """Embed the batch as (tokens, h)."""
        x = F.BlockGrad(batch.vectors) + ops.gather(F, segments, batch.segments)
        x = self.norm(x, ops.gather(F, positions, batch.positions))
        x = ops.dropout(F, x, self.config.dropout)
        return x if self.projection is None else self.projection(x)


class MultiHeadAttention(HybridBlock):
    """Concat(head₁, ..., headₕ) Wᴼ, among the tokens of each window (Vaswani et al., 3.2.2)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = Dense(width, 3 * width)
        self.output = Dense(width, width)

    def hybrid_forward(self, F: Backend, x: Tensor, batch: PackedBatch) -> tuple[Tensor, Tensor]:
        """Attend over x (tokens, h). Also give the context's weights over the question."""
        qkv = self.qkv(x)  # (tokens, 3h)
        attended = ops.multi_head_attention(F, qkv, batch.window, batch.slots, self.heads)
        return self.output(attended), self._weigh_question(F, qkv, batch)

    def _weigh_question(self, F: Backend, qkv: Tensor, batch: PackedBatch) -> Tensor:
        """(batch, n, m): the heads' mean, were they to see only the question. It is for show."""
        queries, keys, _ = F.split(qkv, num_outputs=3, axis=1)
        queries = ops.gather(F, queries, batch.context.rows)  # (batch, n, h)
        keys = ops.gather(F, keys, batch.question.rows)  # (batch, m, h)
        weights = ops.multi_head_weights(F, queries, keys, batch.question.lengths, self.heads)
        return F.mean(weights, axis=1)


class FeedForward(HybridBlock):
    """W₂ GELU(W₁ x + b₁) + b₂, at each position (Vaswani et al., 3.3, with BERT's activation)."""

    def __init__(self, width: int, inner_width: int) -> None:
        super().__init__()
        self.expand = Dense(width, inner_width, activation="gelu")
        self.contract = Dense(inner_width, width)

    def hybrid_forward(self, F: Backend, x: Tensor) -> Tensor:
        """Transform x (tokens, h), keeping its shape."""
        return self.contract(self.expand(x))


class TransformerLayer(HybridBlock):
    """Self-attention, then a feed-forward network, each as LayerNorm(x + Dropout(Sublayer(x)))."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config, width = config, config.hidden_size
        self.attention = MultiHeadAttention(width, config.heads)
        self.attention_norm = AddAndNorm(width, config.norm_epsilon)
        self.feed_forward = FeedForward(width, config.feed_forward_size)
        self.feed_forward_norm = AddAndNorm(width, config.norm_epsilon)

    def hybrid_forward(self, F: Backend, x: Tensor, batch: PackedBatch) -> tuple[Tensor, Tensor]:
        """Give the next states (tokens, h), and the attention's weights (batch, n, m)."""
        rate = self.config.dropout
        attended, weights = self.attention(x, batch)
        x = self.attention_norm(ops.dropout(F, attended, rate), x)
        x = self.feed_forward_norm(ops.dropout(F, self.feed_forward(x), rate), x)
        return x, weights


class SpanPointers(HybridBlock):
    """S · Tᵢ and E · Tᵢ (Devlin et al., 4.2).

    With a `null_answer`, for which a window's first token stands (4.3), that token's logits are
    subtracted, so that "no answer" has 0 in every window. Untrained, they would only add noise.
    """

    def __init__(self, width: int, null_answer: bool) -> None:
        super().__init__()
        self.null_answer = null_answer
        self.weight = _normal(self, "weight", 2, width)
        self.bias = zeros(self, "bias", 2)

    def hybrid_forward(
        self, F: Backend, x: Tensor, batch: PackedBatch, weight: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Compute the context's start and end logits, each (batch, n), from x (tokens, h)."""
        of_tokens = ops.linear(F, x, weight, bias)  # (tokens, 2)
        logits = ops.gather(F, of_tokens, batch.context.rows)  # (batch, n, 2)
        if self.null_answer:
            firsts = F.slice_axis(batch.window.rows, axis=1, begin=0, end=1)
            logits = F.broadcast_sub(logits, ops.gather(F, of_tokens, firsts))
        start, end = F.split(logits, num_outputs=2, axis=2, squeeze_axis=True)
        return start, end
