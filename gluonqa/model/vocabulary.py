"""What a model knows of words: their frozen vectors, whole or in pieces, and their characters."""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import tokenizers

from gluonqa.data.batches import Ids
from gluonqa.data.packing import PairTemplate
from gluonqa.data.tensor_files import Arrays
from gluonqa.data.tokens import Tokens
lazy from gluonqa.model.subwords import load_tokenizer

RESERVED = UNKNOWN, PADDING = "<unk>", "<pad>"  # ids 0 and 1; the tokenizer would split both
_LONGEST_WORD = 200  # characters; a longer one is unknown


class Vocabulary(ABC):
    """Looks up words' frozen vectors and character ids.

    Attributes:
        lists: The characters, and the words or word pieces, in the order of their ids. For a
            transformer, also its tokenizer and its template. Saved.
        arrays: The table of vectors, with any scales. Saved.
        width: Of a word's vector.
        alphabet: The number of character ids.
    """

    def __init__(self, lists: dict[str, Any], arrays: Arrays) -> None:
        self.lists, self.arrays = lists, arrays
        self.width: int = arrays["table"].shape[1]
        self.alphabet = len(RESERVED) + len(lists["characters"])
        self._character_ids = _number(lists["characters"])

    @staticmethod
    def restore(lists: dict[str, Any], arrays: Arrays) -> Vocabulary:
        """Rebuild the vocabulary that was saved as these lists and arrays."""
        if "subwords" in lists:
            return SubwordVocabulary(lists, arrays)
        return (PieceVocabulary if "pieces" in lists else WordVocabulary)(lists, arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.lists, self.arrays)

    @abstractmethod
    def vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Look up each word's vector: (words, width)."""

    def char_ids(self, words: Sequence[str], letters: int) -> Ids:
        """Give the ids of each word's first characters, and then padding: (words, letters)."""
        char_ids = np.full((len(words), letters), self._character_ids[PADDING], np.int32)
        sizes = np.fromiter(map(len, words), np.int64)
        characters = "".join([word[:letters] for word in words])
        char_ids[np.arange(letters) < sizes[:, None]] = _ids_in(self._character_ids, characters)
        return char_ids


class WordVocabulary(Vocabulary):
    """A vector for each known word, and zeros for the rest."""

    def __init__(self, lists: dict[str, list[str]], arrays: Arrays) -> None:
        super().__init__(lists, arrays)
        self._ids = _number(lists["words"])

    def knows(self, word: str) -> bool:
        """Whether the word has a vector, in any letter case."""
        return find_known_form(word, self._ids) != UNKNOWN

    def vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Look up each word, in another letter case if need be: (words, width)."""
        forms = [find_known_form(word, self._ids) for word in words]
        return self.arrays["table"].take(_ids_in(self._ids, forms), 0)


class PieceVocabulary(Vocabulary):
    """A word is the sum of its pieces over the root of their count, so no name is unknown."""

    def __init__(self, lists: dict[str, list[str]], arrays: Arrays) -> None:
        super().__init__(lists, arrays)
        self._ids = _number(lists["pieces"])

    def vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Split each word into pieces, and combine their vectors: (words, width)."""
        forms = [*map(str.lower, map(str.upper, words))]  # the same for "ß" and "SS"
        rows = _ids_in(self._ids, forms)
        vectors = self._piece_vectors(rows)
        (split,) = (rows < len(RESERVED)).nonzero()
        if len(split):
            pieces = [self._split(forms[each]) for each in split]
            parts = self._piece_vectors(np.fromiter(itertools.chain(*pieces), np.int32))
            stops = itertools.accumulate(map(len, pieces))
            for word, count, stop in zip(split, map(len, pieces), stops, strict=True):
                vectors[word] = parts[stop - count : stop].sum(axis=0) * count**-0.5
        return vectors

    def _split(self, form: str) -> list[int]:
        return self._tokenizer.encode(form.encode(errors="replace").decode()).ids or [0]

    @functools.cached_property
    def _tokenizer(self) -> Any:
        """BERT's, which also strips accents."""
        tokenizer = tokenizers.Tokenizer(
            tokenizers.models.WordPiece(
                self._ids, unk_token=UNKNOWN, max_input_chars_per_word=_LONGEST_WORD
            )
        )
        tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        # transformers holds its users to tokenizers 0.23, which has no such step.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def _piece_vectors(self, ids: Ids) -> NDArray[np.float32]:
        rows = ids - len(RESERVED)
        vectors = self.arrays["table"].take(rows, 0).astype(np.float32)
        vectors *= self.arrays["scales"].take(rows, 0) * (rows >= 0)[:, None]
        return vectors


class SubwordVocabulary(Vocabulary):
    """A transformer's own word pieces, each of which is a token with a vector.

    Attributes:
        template: The special pieces around a question and its context.
    """

    def __init__(self, lists: dict[str, Any], arrays: Arrays) -> None:
        super().__init__(lists, arrays)
        self.template = PairTemplate(**lists["template"])
        self._ids = dict(zip(lists["subwords"], itertools.count()))
        self._tokenizer = load_tokenizer(lists)

    def vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Look up pieces that `tokenize` gave, or the template's: (pieces, width)."""
        return self.arrays["table"].take([self._ids[piece] for piece in words], 0)

    def tokenize(self, text: str) -> Tokens:
        """Split all of a text into pieces, with no special ones.

        Offsets leave out the spaces before a piece, so one of spaces alone has no width. Several
        pieces may share a character.
        """
        return self._tokenizer(text)[0]

    def tokenize_with_words(self, text: str) -> tuple[Tokens, Ids]:
        """As `tokenize`, with the index of each piece's word, as the tokenizer divides words."""
        return self._tokenizer(text)


def _ids_in(ids: dict[str, int], tokens: Iterable[str]) -> Ids:
    return np.fromiter(map(ids.get, tokens, itertools.repeat(0)), np.int32)


def find_known_form(word: str, known: Container[str]) -> str:
    """The word as it is written, or else in another letter case."""
    if word in known:
        return word
    others = word.lower(), word.title(), word.upper()
    return next((form for form in others if form in known), UNKNOWN)


def _number(tokens: list[str]) -> dict[str, int]:
    return dict(zip(itertools.chain(RESERVED, tokens), itertools.count()))
