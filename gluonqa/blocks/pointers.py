"""The output layers, which give each context word a logit as the answer's start and as its end."""

from gluonqa import ops
from gluonqa.blocks.additive import AdditiveScores
from gluonqa.blocks.layers import CellBlock, Encoder, Linear, uniform
from gluonqa.config import RecurrentConfig, RNetConfig
from gluonqa.runtime import Backend, HybridBlock, Tensor


class LinearPointers(HybridBlock):
    """p¹ from [G; M], and p² from [G; BiRNN([p¹; M])] (Cho and Seshadri, 3.5)."""

    def __init__(self, blended_width: int, modeled_width: int, config: RecurrentConfig) -> None:
        super().__init__()
        self.end_encoder = Encoder(1 + modeled_width, config)
        self.from_blended = Linear(blended_width, 2)  # G's share of both logits, in one pass over G
        self.start = Linear(modeled_width, 1)
        self.end = Linear(self.end_encoder.width, 1)

    def hybrid_forward(
        self, F: Backend, blended: ops.Parts, modeled: ops.Parts, lengths: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Compute start and end logits, each (batch, n), from G (`blended`) and M (`modeled`)."""
        start, end = F.split(self.from_blended(blended), num_outputs=2, axis=2, squeeze_axis=True)
        start = start + F.flatten(self.start(modeled))  # (batch, n)
        start_weights = F.expand_dims(ops.masked_softmax(F, start, lengths), axis=2)  # p¹
        for_end = self.end_encoder([start_weights, *ops.as_list(modeled)], lengths)
        return start, end + F.flatten(self.end(for_end))


class QuestionPooling(HybridBlock):
    """r^Q = β(u^Q, V_r^Q), of shape (batch, 1, width) (R-NET, 2.4.1)."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.key = uniform(self, "key", (1, 1, size), 0.1)
        self.scores = AdditiveScores(size, width, size)

    def hybrid_forward(self, F: Backend, question: Tensor, lengths: Tensor, key: Tensor) -> Tensor:
        """Pool question (batch, m, width) into one vector, by attention with a learned key."""
        keys = F.broadcast_like(key, F.BlockGrad(question), lhs_axes=(0,), rhs_axes=(0,))
        scores = self.scores(keys, question, F.ones_like(lengths), lengths)
        return ops.batch_dot(F, ops.masked_softmax(F, scores, lengths), question)


class _Pointer(AdditiveScores):
    """The logits of β_w(passage, key), of shape (batch, n), for one key an example."""

    def forward(self, key: Tensor, passage: Tensor, lengths: Tensor) -> Tensor:
        return super().forward(key, passage, lengths.ones_like(), lengths).flatten()


class ModifiedPointers(HybridBlock):
    """r^Q points at the start in h^P, and at the end in BiRNN(h^P) (R-NET, 2.4.2)."""

    def __init__(self, width: int, config: RNetConfig) -> None:
        super().__init__()
        self.start = _Pointer(width, width, config.attention_size)
        self.end_encoder = Encoder(width, config)
        self.end = _Pointer(width, width, config.attention_size)

    def hybrid_forward(
        self, F: Backend, pooled: Tensor, passage: Tensor, lengths: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Compute start and end logits, each (batch, n).

        `pooled` is the question as (batch, 1, width), and `passage` is (batch, n, width).
        """
        start = self.start(pooled, passage, lengths)
        return start, self.end(pooled, self.end_encoder(passage, lengths), lengths)


class OriginalPointers(CellBlock):
    """A pointer network: an RNN cell turns r^Q into the key for the end (R-NET, 2.4.1)."""

    def __init__(self, width: int, config: RNetConfig) -> None:
        super().__init__(width, ops.Cell(config.cell, width))
        self.pointer = _Pointer(width, width, config.attention_size)

    def hybrid_forward(
        self, F: Backend, pooled: Tensor, passage: Tensor, lengths: Tensor, **weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Compute start and end logits, each (batch, n).

        `pooled` is the question as (batch, 1, width), and `passage` is (batch, n, width).
        """
        start = self.pointer(pooled, passage, lengths)
        start_weights = F.expand_dims(ops.masked_softmax(F, start, lengths), axis=1)
        pointed_at = F.flatten(ops.batch_dot(F, start_weights, passage))  # c_t: (batch, 2h)
        state = [F.flatten(pooled), F.zeros_like(pointed_at)]  # an LSTM's memory starts empty
        state = ops.cell_step(F, self.cell, ops.CellWeights(**weights), pointed_at, state)
        return start, self.pointer(F.expand_dims(state[0], axis=1), passage, lengths)


class BilinearPointers(HybridBlock):
    """Bilinear pointers from the pooled question. The end's is conditioned on the soft start."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.importance = Linear(width, 1)
        self.start, self.end = Linear(width, width), Linear(2 * width, width)
        self.scale = width**-0.5

    def hybrid_forward(
        self,
        F: Backend,
        context: Tensor,
        question: Tensor,
        lengths: Tensor,
        question_lengths: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Compute start and end logits, each (batch, n).

        `context` is (batch, n, width), and `question` is (batch, m, width).
        """
        importance = F.reshape(self.importance(question), (0, 1, -1))
        pooled = ops.batch_dot(F, ops.masked_softmax(F, importance, question_lengths), question)
        start = ops.batch_dot(F, self.start(pooled) * self.scale, context, transpose_b=True)
        found = ops.batch_dot(F, ops.masked_softmax(F, start, lengths), context)  # (batch, 1, 2h)
        end = ops.batch_dot(F, self.end([pooled, found]) * self.scale, context, transpose_b=True)
        return F.flatten(start), F.flatten(end)
