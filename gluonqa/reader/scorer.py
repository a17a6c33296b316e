"""Start and end logits for every token of a context of any length."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gluonqa.data.batches import Ids
from gluonqa.data.windows import Window, reading_windows
from gluonqa.engine import Binder, Precision
from gluonqa.engine.threads import run_in_threads
from gluonqa.kernels import native
from gluonqa.model.model import Model
from gluonqa.model.outputs import Map
from gluonqa.reader.forward import Device, Forward, choose_precision, ensure_graph, make_forward

# Tokens times weights. Below this, passing arrays between cores can cost more than it saves.
_WORTH_SHARING = 300_000_000
_MOST_PADDING = 120  # tokens, which cost about what another batch does

Logits = NDArray[np.float32]  # (2, tokens): as a start, and as an end


class _Job(NamedTuple):
    window: Window
    context: Ids  # the whole of it
    question: Ids
    logits: Logits  # of the whole context, to be filled in

    @property
    def length(self) -> int:
        return self.window.stop - self.window.start


class Scorer:
    """Runs a model on a device, in windows and batches, on up to `threads` of the CPU's cores."""

    def __init__(
        self,
        model: Model,
        device: Device = "cpu",
        threads: int | None = None,
        precision: Precision | None = "float32",
    ) -> None:
        self.model = ensure_graph(model) if device == "cpu" else model
        self.device, self.threads = device, threads
        self.precision = choose_precision(self.model, device, precision)
        self._binder = Binder(self.precision)
        self._forward = self._make_forward(self.model)
        self._weight_count = sum(each.size for each in (model.weights or {}).values())

    def __reduce__(self) -> tuple[Any, ...]:
        """The packed weights suit one processor, so a pickle holds the model alone."""
        return Scorer, (self.model, self.device, self.threads, self.precision)

    def __call__(
        self, words: Sequence[str], pairs: Sequence[tuple[Ids, Ids]], whole: bool = False
    ) -> list[Logits]:
        """Score (question, context) pairs, whose ids number `words`.

        Neighbours with the same context share the work on it. With `whole`, the caller has cut the
        windows, each pair is one, and a transformer's logits are relative to "no answer".
        """
        collator, room = self.model.collator(words), self.model.context_room
        forward = self._forward_with_null_answer if whole else self._forward

        def score(group: list[_Job]) -> None:
            contexts = [each.context[each.window.start : each.window.stop] for each in group]
            reading = forward(collator(contexts, [each.question for each in group]))
            found = np.stack([reading.start, reading.end], axis=1)
            for ((start, first, last, _), *_, logits), row in zip(group, found, strict=True):
                logits[:, first:last] = row[:, first - start : last - start]

        logits = [np.empty((2, len(context)), np.float32) for _, context in pairs]
        jobs = [
            _Job(window, context, question, own)
            for (question, context), own in zip(pairs, logits, strict=True)
            for window in reading_windows(
                len(context), len(context) if whole else room(len(question))
            )
        ]
        tokens = sum(each.length + len(each.question) for each in jobs)
        threads = (self.threads or native.module.threads()) if self._forward.is_concurrent else 1
        limit = min(self._forward.batch_tokens, tokens / threads)  # so that each has a batch
        with self._sharing_operators(tokens):
            run_in_threads(threads, score, list(_similar_lengths(jobs, limit)))
        return logits

    def attention(self, words: Sequence[str], question: Ids, window: Ids) -> list[Map]:
        """The weights, as arrays, with which one window of a context is read."""
        batch = self.model.collator(words)([window], [question])
        with self._sharing_operators(len(window) + len(question)):
            return self._forward_with_attention(batch).attention

    def _sharing_operators(self, tokens: int) -> AbstractContextManager[None]:
        is_small = tokens * self._weight_count < _WORTH_SHARING
        return native.using_threads(1 if is_small else self.threads)

    @functools.cached_property
    def _forward_with_attention(self) -> Forward:
        return self._make_forward(self.model, with_attention=True)

    @functools.cached_property
    def _forward_with_null_answer(self) -> Forward:
        if self.model.config.null_answer or not self.model.is_transformer:
            return self._forward
        return self._make_forward(self.model.with_null_answer(True))

    def _make_forward(self, model: Model, with_attention: bool = False) -> Forward:
        with native.using_threads(self.threads):
            return make_forward(model, self.device, self._binder, with_attention)


def _similar_lengths(jobs: list[_Job], limit: float) -> Iterator[list[_Job]]:
    """Groups of about `limit` tokens. The longest come first, so that the cores finish together."""
    group: list[_Job] = []
    longest_question = padding = 0
    for job in sorted(jobs, key=lambda each: (-each.length, each.window)):
        steps = (group[0] if group else job).length
        longest_question = max(longest_question, len(job.question))
        padding += steps - job.length
        size = (len(group) + 0.5) * (steps + longest_question)
        if group and (size > limit or padding > _MOST_PADDING):
            yield group
            group, longest_question, padding = [], len(job.question), 0
        group.append(job)
    if group:
        yield group
