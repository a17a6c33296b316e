"""From words to the padded arrays that a network reads."""

import itertools
import operator
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gluonqa.config import RecurrentConfig
from gluonqa.data.tokens import ENCODED_LENGTH

Ids = NDArray[np.int32]
MATCH_FLAGS = 3  # the same word; the same in lower case; the same first five letters
SHAPE_FLAGS = 6
_LOOKUP_CHARACTERS = 8192  # at a time, as each may be a word piece with a vector of its own


class Text(NamedTuple):
    """One text of each example. The fields are NumPy arrays or MXNet tensors."""

    words: Any  # (batch, steps): rows of the batch's `vectors` and `char_ids`
    lengths: Any  # (batch)
    matches: Any  # (batch, steps, MATCH_FLAGS): whether the other text has the word; or None


class Batch(NamedTuple):
    """A network's input: the batch's distinct words, and each text as indices into those."""

    vectors: Any  # (distinct words, width), ending with SHAPE_FLAGS if the model has those
    char_ids: Any  # (distinct words, letters): character ids, with 1 as padding; or None
    context: Text
    question: Text

    def named(self) -> dict[str, Any]:
        """The arrays by the names in INPUTS, which are those that a saved graph reads."""
        arrays = self.vectors, self.char_ids, *self.context, *self.question
        return dict(zip(INPUTS, arrays, strict=True))

    @classmethod
    def from_named(cls, arrays: Mapping[str, Any]) -> Batch:
        """The inverse of `named`."""
        context, question = (Text(*(arrays[f"{t}_{f}"] for f in Text._fields)) for t in _TEXTS)
        return cls(arrays["vectors"], arrays["char_ids"], context, question)


_TEXTS = "context", "question"
INPUTS = "vectors", "char_ids", *(f"{text}_{field}" for text in _TEXTS for field in Text._fields)


class WordSource(Protocol):
    """What a collator needs of a model's vocabulary."""

    width: int  # of a word's vector

    def vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Look up each word's vector: (words, width)."""

    def char_ids(self, words: Sequence[str], letters: int) -> Ids:
        """Give the ids of each word's first characters: (words, letters)."""


class Lexicon:
    """Numbers the distinct words of some texts, so that each is looked up only once."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = defaultdict(itertools.count().__next__)

    @property
    def words(self) -> list[str]:
        """The distinct words so far, in the order of their ids."""
        return list(self._ids)

    def add(self, words: Iterable[str]) -> Ids:
        """Give each word's id, numbering those that are new."""
        return np.fromiter(map(self._ids.__getitem__, words), np.int32)


class Collator:
    """Makes batches of texts that are numbered by a lexicon with these words."""

    def __init__(self, words: Sequence[str], source: WordSource, config: RecurrentConfig) -> None:
        words = [word[:ENCODED_LENGTH] for word in words]
        self._vectors = _look_up_vectors(words, source, config.word_shapes)
        has_characters = config.characters != "none"
        self._char_ids = source.char_ids(words, config.word_characters) if has_characters else None
        self._match_keys = _match_keys(words) if config.exact_match else None

    def __call__(self, contexts: Sequence[Ids], questions: Sequence[Ids]) -> Batch:
        """Pad the examples' contexts and questions into one batch."""
        context, question = _padded(contexts), _padded(questions)
        is_used = np.zeros(len(self._vectors), bool)
        is_used[context] = is_used[question] = True
        (used,), rows = is_used.nonzero(), np.empty(len(is_used), np.int32)
        rows[used] = np.arange(len(used))
        in_question, in_context = self._matches(context, question)
        return Batch(
            self._vectors.take(used, 0),
            None if self._char_ids is None else self._char_ids.take(used, 0),
            Text(rows.take(context), _lengths(contexts), in_question),
            Text(rows.take(question), _lengths(questions), in_context),
        )

    def _matches(self, context: Ids, question: Ids) -> tuple[Any, Any]:
        if (keys := self._match_keys) is None:
            return None, None
        # (MATCH_FLAGS, batch, m, n)
        same = keys.take(context, 1)[:, :, None] == keys.take(question, 1)[..., None]

        def flags(axis: int) -> NDArray[np.float32]:
            return same.any(axis).transpose(1, 2, 0).astype(np.float32, order="C")

        return flags(2), flags(3)


def _look_up_vectors(
    words: Sequence[str], source: WordSource, with_shapes: bool
) -> NDArray[np.float32]:
    """A row for each word: its vector, or zeros if it was cut, and then any shape flags."""
    vectors = np.empty((len(words), source.width + SHAPE_FLAGS * with_shapes), np.float32)
    sizes = np.fromiter(map(len, words), np.int64, len(words))
    (edges,) = np.diff(sizes.cumsum() // _LOOKUP_CHARACTERS).nonzero()
    for start, stop in itertools.pairwise([0, *(edges + 1).tolist(), len(words)]):
        vectors[start:stop, : source.width] = source.vectors(words[start:stop])
    vectors[sizes == ENCODED_LENGTH] = 0  # encoded data reads as an unknown word
    if with_shapes:
        vectors[:, source.width :] = _shapes(words)
    return vectors


def _lengths(texts: Sequence[Ids]) -> Ids:
    return np.fromiter(map(len, texts), np.int32)


def _padded(texts: Sequence[Ids]) -> Ids:
    """Pads each text with its own last word, which adds no word to it and so no match."""
    padded = np.empty((len(texts), max(map(len, texts))), np.int32)
    for row, text in zip(padded, texts, strict=True):
        row[: len(text)], row[len(text) :] = text, text[-1]
    return padded


def _match_keys(words: Sequence[str]) -> Ids:
    """(MATCH_FLAGS, words): two words match in a way if they have the same key."""
    lower = [*map(str.lower, words)]
    keys = np.arange(len(words)), Lexicon().add(lower), Lexicon().add([w[:5] for w in lower])
    return np.array(keys, np.int32)


def _shapes(words: Sequence[str]) -> NDArray[np.bool_]:
    """(words, SHAPE_FLAGS): capitalized, upper case, lower case, a number, a year, punctuation."""
    firsts, rests = [word[0] for word in words], [word[1:] for word in words]
    numbers = [*map(str.isdigit, firsts)]
    flags = itertools.chain(
        map(str.isupper, firsts),
        map(str.isupper, rests),
        map(str.islower, words),
        numbers,
        [number and len(word) == 4 for number, word in zip(numbers, words, strict=True)],
        map(operator.not_, map(str.isalnum, words)),
    )
    return np.frombuffer(bytes(flags), bool).reshape(SHAPE_FLAGS, -1).T
