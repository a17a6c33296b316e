"""The training loss: span cross-entropy, distillation and the attention penalty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gluonqa import ops
from gluonqa.config import TrainingConfig
from gluonqa.data.packing import AnyBatch
from gluonqa.data.teacher import NULL_POSITION
from gluonqa.networks.network import Network, NetworkWrapper
from gluonqa.runtime import Backend, Tensor
from gluonqa.training.items import Item

_NEVER = -1e4  # a logit whose probability is 0


class SpanLoss(NetworkWrapper):
    """-log p(start) - log p(end) of each example, plus any distillation and attention terms.

    Args:
        network: Gives a `Reading` for a batch.
        config: Sets the weights of the extra terms, and the distillation temperature.
        null_answer: Whether "no answer" competes with the tokens, at a logit of 0.
        distill: Whether `targets` also gives the teacher's probabilities.
    """

    def __init__(
        self,
        network: Network,
        config: TrainingConfig,
        null_answer: bool = False,
        distill: bool = False,
    ) -> None:
        super().__init__(network)
        self.config, self.null_answer, self.distill = config, null_answer, distill

    def targets(self, items: Sequence[Item]) -> list[NDArray[Any]]:
        """Make the arrays that `hybrid_forward` takes after the batch."""
        answers = np.array([(item.first, item.last) for item in items], np.int32)
        if not self.distill:
            return [answers]
        steps = max(len(item.context) for item in items)
        soft_targets = np.zeros((len(items), 2, 1 + steps), np.float32)
        for item, probabilities in zip(items, soft_targets, strict=True):
            if item.teacher_logits:
                odds = np.exp(
                    item.teacher_logits.logits / np.float64(self.config.teacher_temperature)
                )
                shares = odds / odds.sum(axis=1, keepdims=True)
                for row, at, share in zip(
                    probabilities, item.teacher_logits.positions, shares, strict=True
                ):
                    row[:] = np.bincount(at - NULL_POSITION, share, minlength=len(row))
        return [answers, soft_targets]

    def hybrid_forward(
        self, F: Backend, batch: AnyBatch, answers: Tensor, soft_targets: Tensor | None = None
    ) -> Tensor:
        """Run the network, and return each example's loss, of shape (batch).

        Args:
            F: `mx.nd`, or `mx.sym` while the graph is traced.
            batch: The network's inputs.
            answers: (batch, 2): each answer's first and last token, or NO_ANSWER.
            soft_targets: (batch, 2, 1 + n): the teacher's probabilities of "no answer" and of each
                token, as the start and as the end. They are all 0 for an example that has none.
        """
        batch = self.network.as_batch(batch)
        reading, lengths = self.network(batch), batch.context.lengths
        logits = F.stack(reading.start, reading.end, axis=1)  # (batch, 2, n)
        loss = self._cross_entropy(F, logits, lengths, answers)
        if soft_targets is not None:
            loss = loss + self.config.teacher_weight * self._kl_divergence(
                F, logits, lengths, soft_targets
            )
        for each in reading.attention if self.config.attention_penalty else ():
            if each.rows == "context":
                loss = loss + self.config.attention_penalty * self._attention_penalty(
                    F, each.weights, lengths
                )
        return loss

    def _cross_entropy(
        self, F: Backend, logits: Tensor, lengths: Tensor, answers: Tensor
    ) -> Tensor:
        if self.null_answer:  # goes first, where NO_ANSWER + 1 points
            null = F.BlockGrad(F.zeros_like(F.slice_axis(logits, axis=2, begin=0, end=1)))
            logits, lengths, answers = F.concat(null, logits, dim=2), lengths + 1, answers + 1
        return -F.sum(F.pick(ops.masked_softmax(F, logits, lengths, log=True), answers), axis=1)

    def _kl_divergence(
        self, F: Backend, logits: Tensor, lengths: Tensor, soft_targets: Tensor
    ) -> Tensor:
        """Compute KL(teacher ‖ student), both softened by the temperature (Hinton et al., 2015)."""
        temperature = self.config.teacher_temperature
        # "No answer" competes, at a logit of 0, only where it did for the teacher.
        null = _NEVER * (F.slice_axis(soft_targets, axis=2, begin=0, end=1) == 0)
        softened = F.concat(F.BlockGrad(null), logits / temperature, dim=2)
        ours = ops.masked_softmax(F, softened, lengths + 1, log=True)
        gaps = F.where(
            soft_targets > 0, F.log(soft_targets + 1e-30) - ours, F.zeros_like(soft_targets)
        )
        return temperature**2 * F.sum(F.BlockGrad(soft_targets) * gaps, axis=(1, 2))

    def _attention_penalty(self, F: Backend, weights: Tensor, lengths: Tensor) -> Tensor:
        """Penalize context words whose attention is too diffuse or too focused (R-NET, 6)."""
        norms = F.sqrt(F.sum(F.square(weights), axis=2) + 1e-12)  # (batch, n)
        low, high = self.config.attention_norm_min, self.config.attention_norm_max
        outside = ops.mask_steps(F, F.relu(low - norms) + F.relu(norms - high), lengths)
        return F.sum(outside, axis=1) / F.cast(lengths, dtype="float32")
