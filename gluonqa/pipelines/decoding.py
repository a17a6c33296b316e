"""From windows' logits to answers, with the scores that transformers gave.

A span's score is p(start) · p(end), each a softmax over one window's context and its null answer.
Each window puts its best spans forward, and those with the same text add up.
"""

from typing import NamedTuple, TypedDict

import numpy as np

from gluonqa.data.batches import Ids
from gluonqa.data.tokens import Tokens
from gluonqa.kernels import best_spans
from gluonqa.pipelines.options import PipelineOptions
from gluonqa.reader.scorer import Logits


class Prediction(TypedDict):
    """`context[start:end] == answer`. The null answer is empty, and lies at 0."""

    score: float
    start: int
    end: int
    answer: str


class Context(NamedTuple):
    """A text with its word pieces."""

    text: str
    pieces: Tokens
    words: Ids  # for each piece, the index of its word


class Candidates:
    """One question's answers, as they are gathered from the windows of its context."""

    def __init__(self, options: PipelineOptions) -> None:
        self._options = options
        self._by_text: dict[str, Prediction] = {}
        self._null_score = 1.0  # the lowest of any window

    def add(self, context: Context, window: slice, logits: Logits) -> None:
        """Take in the next window. Its null answer's logits are 0."""
        log_null = -np.logaddexp.reduce(logits, axis=1, initial=0, dtype=np.float64).sum()
        self._null_score = min(self._null_score, float(np.exp(log_null)))

        firsts, lasts, sums = self._best_spans(logits)
        if self._options.align_to_words:  # as far as the window holds them
            words = context.words[window]
            firsts = words.searchsorted(words[firsts])
            lasts = words.searchsorted(words[lasts], side="right") - 1
        starts, ends = context.pieces.starts[window][firsts], context.pieces.ends[window][lasts]
        scores = np.exp(sums + log_null)
        for start, end, score in zip(starts.tolist(), ends.tolist(), scores.tolist(), strict=True):
            found = Prediction(score=0.0, start=start, end=end, answer=context.text[start:end])
            self._by_text.setdefault(found["answer"].lower(), found)["score"] += score

    def best(self) -> list[Prediction]:
        """Give up to `top_k` answers, best first. There is always one."""
        found = list(self._by_text.values())
        if self._options.handle_impossible_answer:
            found.append(_null_answer(self._null_score))
        found.sort(key=lambda each: -each["score"])
        return found[: self._options.top_k] or [_null_answer(0.0)]

    def _best_spans(self, logits: Logits) -> list[np.ndarray]:
        """Their first pieces, last pieces and summed logits."""
        options, length = self._options, logits.shape[1]
        count = 2 * options.top_k + 10 if options.align_to_words else options.top_k
        longest = min(options.max_answer_len, length)
        spans = best_spans(logits[:1], logits[1:], None, longest, min(count, length * longest))
        return [each[spans[0] >= 0] for each in spans]


def _null_answer(score: float) -> Prediction:
    return Prediction(score=score, start=0, end=0, answer="")
