"""Coattention."""

import numpy as np

from gluonqa import ops
from gluonqa.blocks.attention import Attended, Attention, register_attention
from gluonqa.blocks.layers import Encoder, Linear, uniform, zeros
from gluonqa.config import RecurrentConfig
from gluonqa.runtime import Backend, Tensor, mx


@register_attention("coattention")
class Coattention(Attention):
    """Attention over the question's attention, with sentinels (Cho and Seshadri, 2.4).

    The sentinels come first, so the weights' first column is that of attending to no word.
    """

    def __init__(self, input_width: int, config: RecurrentConfig) -> None:
        super().__init__(input_width, config)
        self.projection = Linear(input_width, input_width)
        self.projection.weight.init = mx.init.Constant(np.eye(input_width))  # equal words match
        self.bias = zeros(self, "bias", 1, 1, input_width)
        self.context_sentinel = uniform(self, "context_sentinel", (1, 1, input_width), 0.1)
        self.question_sentinel = uniform(self, "question_sentinel", (1, 1, input_width), 0.1)
        self.encoder = Encoder(2 * input_width, config)
        self.width = input_width + self.encoder.width

    def hybrid_forward(
        self,
        F: Backend,
        context: Tensor,
        question: Tensor,
        context_lengths: Tensor,
        question_lengths: Tensor,
        bias: Tensor,
        context_sentinel: Tensor,
        question_sentinel: Tensor,
    ) -> Attended:
        """Attend between context (batch, n, 2h) and question (batch, m, 2h), at two levels.

        Returns an output of width 4h, weights (batch, n, m + 1) and question-to-context weights
        (batch, m + 1, n + 1).
        """
        projected = F.tanh(F.broadcast_add(self.projection(question), bias))  # q'
        contexts = _prepend(F, context_sentinel, context)  # (batch, n + 1, 2h)
        questions = _prepend(F, question_sentinel, projected)  # (batch, m + 1, 2h)
        affinity = ops.batch_dot(F, contexts, questions, transpose_b=True)  # (batch, n + 1, m + 1)

        of_words = F.slice_axis(affinity, axis=1, begin=1, end=None)
        weights = ops.masked_softmax(F, of_words, question_lengths + 1)  # α: (batch, n, m + 1)
        reverse = ops.masked_softmax(F, F.swapaxes(affinity, dim1=1, dim2=2), context_lengths + 1)
        summaries = ops.batch_dot(F, reverse, contexts)  # b: (batch, m + 1, 2h)

        both_levels = ops.Mixture(weights, F.concat(summaries, questions, dim=2))  # [s; a]
        return Attended([context, self.encoder(both_levels, context_lengths)], weights, reverse)


def _prepend(F: Backend, sentinel: Tensor, words: Tensor) -> Tensor:
    for_each_example = F.broadcast_like(sentinel, F.BlockGrad(words), lhs_axes=(0,), rhs_axes=(0,))
    return F.concat(for_each_example, words, dim=1)
