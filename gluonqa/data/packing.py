"""From word pieces to the arrays that a transformer reads: windows end to end, with no padding."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gluonqa.config import TransformerConfig
from gluonqa.data.batches import Batch, Ids


class PairTemplate(NamedTuple):
    """The special pieces of a window, which is before + question + between + context + after."""

    before: list[str]  # its first piece stands for "no answer"
    between: list[str]
    after: list[str]

    @property
    def size(self) -> int:
        """The number of special pieces in a window."""
        return sum(map(len, self))


class Stretch(NamedTuple):
    """Where one run of each window's tokens lies among the batch's."""

    rows: Any  # (batch, steps): indices into the tokens, padded with the run's last
    lengths: Any  # (batch)


class PackedBatch(NamedTuple):
    """A transformer's input. The fields are NumPy arrays or MXNet tensors."""

    vectors: Any  # (tokens, embedding_size): from the frozen table of word pieces
    positions: Any  # (tokens): from 0 in each window
    segments: Any  # (tokens)
    slots: Any  # (tokens): each one's index in `window.rows`, flattened
    window: Stretch
    context: Stretch
    question: Stretch

    def named(self) -> dict[str, Any]:
        """The arrays by the names in PACKED_INPUTS, which are those that a saved graph reads."""
        of_tokens = self.vectors, self.positions, self.segments, self.slots
        arrays = *of_tokens, *self.window, *self.context, *self.question
        return dict(zip(PACKED_INPUTS, arrays, strict=True))

    @classmethod
    def from_named(cls, arrays: Mapping[str, Any]) -> PackedBatch:
        """The inverse of `named`."""
        stretches = [Stretch(*(arrays[f"{s}_{f}"] for f in Stretch._fields)) for s in _STRETCHES]
        return cls._make([*(arrays[name] for name in _OF_TOKENS), *stretches])


type AnyBatch = Batch | PackedBatch

_OF_TOKENS = "vectors", "positions", "segments", "slots"
_STRETCHES = "window", "context", "question"
PACKED_INPUTS = (
    *_OF_TOKENS,
    *(f"{each}_{field}" for each in _STRETCHES for field in Stretch._fields),
)


class PieceSource(Protocol):
    """What a packed collator needs of a model's vocabulary."""

    @property
    def template(self) -> PairTemplate:
        """The special pieces around a question and its context."""

    def vectors(self, pieces: Sequence[str], /) -> NDArray[np.float32]:
        """Look up each piece's vector: (pieces, embedding_size)."""


class PackedCollator:
    """Makes packed batches of texts that are numbered by a lexicon with these word pieces."""

    def __init__(
        self, words: Sequence[str], source: PieceSource, config: TransformerConfig
    ) -> None:
        before, between, after = source.template
        self._vectors = source.vectors([*words, *before, *between, *after])
        specials = np.arange(len(words), len(self._vectors), dtype=np.int32)
        edges = len(before), len(before) + len(between)
        self._before, self._between, self._after = np.split(specials, edges)
        self._context_segment = np.int32(min(1, config.segments - 1))
        self._max_positions = config.max_positions

    def __call__(self, contexts: Sequence[Ids], questions: Sequence[Ids]) -> PackedBatch:
        """Join each question to its context, and lay the windows end to end.

        Raises:
            ValueError: A window has more pieces than the model has positions.
        """
        pieces = [
            part
            for question, context in zip(questions, contexts, strict=True)
            for part in (self._before, question, self._between, context, self._after)
        ]
        sizes = np.fromiter(map(len, pieces), np.int32).reshape(len(contexts), -1)
        starts = sizes.cumsum(dtype=np.int32).reshape(sizes.shape) - sizes
        window = _stretch(starts[:, 0], sizes.sum(axis=1, dtype=np.int32))
        question, context = (_stretch(starts[:, part], sizes[:, part].copy()) for part in (1, 3))
        if (steps := window.rows.shape[1]) > self._max_positions:
            raise ValueError(f"a window has {steps} pieces, for {self._max_positions} positions")

        owners = np.arange(len(contexts), dtype=np.int32).repeat(window.lengths)
        rows = np.arange(len(owners), dtype=np.int32)
        positions = rows - starts[owners, 0]
        segments = (rows >= starts[owners, 3]) * self._context_segment
        vectors = self._vectors.take(np.concatenate(pieces), 0)
        slots = owners * steps + positions
        return PackedBatch(vectors, positions, segments, slots, window, context, question)


def _stretch(starts: Ids, lengths: Ids) -> Stretch:
    steps = np.arange(lengths.max(), dtype=np.int32)
    return Stretch(starts[:, None] + np.minimum(steps, lengths[:, None] - 1), lengths)
