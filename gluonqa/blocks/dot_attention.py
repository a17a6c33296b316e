"""Basic and bidirectional attention."""

import numpy as np

from gluonqa import ops
from gluonqa.blocks.attention import Attended, Attention, register_attention
from gluonqa.blocks.layers import from_array
from gluonqa.config import RecurrentConfig
from gluonqa.runtime import Backend, Tensor


@register_attention("basic")
class BasicAttention(Attention):
    """Each context word attends over the question by dot product (Cho and Seshadri, 2.2)."""

    def hybrid_forward(
        self,
        F: Backend,
        context: Tensor,
        question: Tensor,
        context_lengths: Tensor,
        question_lengths: Tensor,
    ) -> Attended:
        """Attend from context c (batch, n, 2h) to question (batch, m, 2h), giving [c; a]."""
        scores = ops.batch_dot(F, context, question, transpose_b=True)  # (batch, n, m)
        weights = ops.masked_softmax(F, scores, question_lengths)
        return Attended([context, ops.Mixture(weights, question)], weights)  # [c; a]


@register_attention("bidirectional")
class BidirectionalAttention(Attention):
    """Context to question, and question to context (Cho and Seshadri, 2.3)."""

    def __init__(self, input_width: int, config: RecurrentConfig) -> None:
        super().__init__(input_width, config)
        self.width = 4 * input_width
        dot_product = np.zeros((3, 1, input_width))  # so that equal words match from the start
        dot_product[2] = 4 * input_width**-0.5
        self.similarity = from_array(self, "similarity", dot_product)

    def hybrid_forward(
        self,
        F: Backend,
        context: Tensor,
        question: Tensor,
        context_lengths: Tensor,
        question_lengths: Tensor,
        similarity: Tensor,
    ) -> Attended:
        """Attend both ways between context c (batch, n, 2h) and question (batch, m, 2h).

        Returns the output [c; a; c ∘ a; c ∘ c'] of width 8h, weights (batch, n, m) and
        question-to-context weights (batch, 1, n).
        """
        # w · [c; q; c ∘ q] = c · (w_c + w_cq ∘ q) + w_q · q
        w_c, w_q, w_cq = F.split(similarity, num_outputs=3, axis=0)
        keys = F.broadcast_add(w_c, F.broadcast_mul(w_cq, question))  # (batch, m, 2h)
        from_question = F.reshape(ops.project(F, question, F.flatten(w_q)), (0, 1, -1))
        scores = F.broadcast_add(ops.batch_dot(F, context, keys, transpose_b=True), from_question)

        weights = ops.masked_softmax(F, scores, question_lengths)  # α: (batch, n, m)
        attended = ops.Mixture(weights, question)  # a: (batch, n, 2h)

        peaks = F.pick(scores, F.BlockGrad(F.argmax(weights, axis=2)))  # m_i = max_j S_ij
        salience = ops.masked_softmax(F, F.expand_dims(peaks, axis=1), context_lengths)  # β
        summary = ops.batch_dot(F, salience, context)  # c': (batch, 1, 2h)

        output = [context, attended, context * ops.join(F, attended), ops.Scaled(context, summary)]
        return Attended(output, weights, salience)
