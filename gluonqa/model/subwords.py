"""Splitting text into a pretrained transformer's word pieces, with their character offsets.

The library `tokenizers` chooses the pieces. Its release 1.0 doesn't say where in the text they are,
so they are aligned with the text here.
"""

import functools
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import regex
lazy import tokenizers

from gluonqa.data.batches import Ids
from gluonqa.data.tokens import Tokens

_SURROGATE = re.compile("[\ud800-\udfff]")  # alone, it has no UTF-8
_CHUNK = re.compile(r"[^ \t\n\r]+")
_LONGEST_CACHED = 40  # characters of a chunk
_CACHED_CHUNKS = 30_000


class SubwordTokenizer(ABC):
    """One kind of tokenizer. A special token's name in a text, such as [SEP], is ordinary text.

    Args:
        definition: In the format of tokenizer.json, with no truncation, padding or template.
        pieces: In the order of their ids.
        options: What the subclass needs to know of the definition.
    """

    def __init__(self, definition: str, pieces: Sequence[str], options: dict[str, Any]) -> None:
        self._encode, self._pieces, self._options = _load_encoder(definition), pieces, options

    def __call__(self, text: str) -> tuple[Tokens, Ids]:
        """Give the text's pieces, and for each the index of its word, as the tokenizer counts."""
        return self._align(_SURROGATE.sub("\ufffd", text))

    def _split(self, text: str) -> list[str]:
        return [self._pieces[each] for each in self._encode(text)]

    @abstractmethod
    def _align(self, text: str) -> tuple[Tokens, Ids]: ...


class ByteLevelTokenizer(SubwordTokenizer):
    """RoBERTa's. Each character of a piece stands for a byte, and no byte is left out."""

    _SPACE = "Ġ"
    _WORD = regex.compile(
        r"'(?:[stmd]|re|ve|ll)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+"
    )

    def _align(self, text: str) -> tuple[Tokens, Ids]:
        prefix = " " if self._options["add_prefix_space"] and text[:1] not in ("", " ") else ""
        text = prefix + text
        pieces, added = self._split(text), self._options["added_sizes"]
        sizes = np.array([added.get(each) or len(each) for each in pieces], np.int32)
        spaces = np.array([len(each) - len(each.lstrip(self._SPACE)) for each in pieces], np.int32)
        is_first_byte = np.frombuffer(text.encode(), np.uint8) & 0xC0 != 0x80
        characters, stops = is_first_byte.cumsum(dtype=np.int32) - 1, sizes.cumsum()
        starts, ends = characters[stops - sizes], characters[stops - 1] + 1
        word_ends = np.fromiter(map(len, self._WORD.findall(text)), np.int32).cumsum()
        words = word_ends.searchsorted(starts, side="right").astype(np.int32)
        return Tokens(pieces, starts + spaces - len(prefix), ends - len(prefix)), words


class _Placed(NamedTuple):
    piece: str
    start: int
    end: int
    begins_word: bool


class _NormalizingTokenizer(SubwordTokenizer):
    """Its pieces spell a normalized text, without the spaces, and may be unknown."""

    _WORD: regex.Pattern[str]  # in normalized text

    def __init__(self, definition: str, pieces: Sequence[str], options: dict[str, Any]) -> None:
        super().__init__(definition, pieces, options)
        cached = functools.lru_cache(_CACHED_CHUNKS)
        self._normalize = cached(_load_normalizer(options["normalizer"]))
        self._place_cached = cached(lambda chunk: tuple(self._place(chunk)))

    @abstractmethod
    def _parse(self, piece: str) -> tuple[str, bool]:
        """The characters that a piece spells, and whether it begins a word."""

    def _align(self, text: str) -> tuple[Tokens, Ids]:
        pieces: list[str] = []
        rows: list[int] = []
        for match in _CHUNK.finditer(text):  # No piece crosses a space.
            chunk, at = match[0], match.start()
            place = self._place if len(chunk) > _LONGEST_CACHED else self._place_cached
            for piece, start, end, begins_word in place(chunk):
                pieces.append(piece)
                rows += at + start, at + end, begins_word
        starts, ends, begins = np.array(rows, np.int32).reshape(-1, 3).T.copy()
        return Tokens(pieces, starts, ends), begins.cumsum(dtype=np.int32) - 1

    def _place(self, chunk: str) -> Iterator[_Placed]:
        """Find each piece in the normalized chunk, and trace that place back to the chunk."""
        normalized, origins = self._trace(chunk)
        pieces, at = self._split(chunk), 0
        for number, piece in enumerate(pieces):
            spelling, begins_word = self._parse(piece)
            while normalized[at : at + 1].isspace():
                at += 1
            if piece == self._options["unknown"]:
                stop = self._skip_unknown(normalized, at, pieces[number + 1 : number + 2])
            else:
                stop = at + len(spelling)
            first, last = (min(each, len(origins) - 1) for each in (at, max(stop - 1, at)))
            yield _Placed(piece, origins[first][0], origins[last][1], begins_word or number == 0)
            at = stop

    def _skip_unknown(self, normalized: str, at: int, following: list[str]) -> int:
        """An unknown piece reaches to the next piece of its word, or to that word's end."""
        for spelling, begins_word in map(self._parse, following):
            if not begins_word and (found := normalized.find(spelling, at + 1)) >= 0:
                return found
        word = self._WORD.match(normalized, at)
        return word.end() if word else at

    def _trace(self, chunk: str) -> tuple[str, list[tuple[int, int]]]:
        """The normalized chunk, and the offsets that each of its characters comes from."""
        parts, origins, start = [], [], 0
        for cluster in regex.findall(r"\X", chunk):
            is_separable = self._normalize(cluster) == "".join(map(self._normalize, cluster))
            for source in cluster if is_separable else [cluster]:
                parts.append(self._normalize(source))
                origins += [(start, start + len(source))] * len(parts[-1])
                start += len(source)
        return "".join(parts), origins or [(0, len(chunk))]


class WordPieceTokenizer(_NormalizingTokenizer):
    """BERT's. A piece that continues a word begins with ##, and each mark is a word."""

    _WORD = regex.compile(r"[^\s\p{P}!-/:-@\[-`{-~]+|\S")

    def _parse(self, piece: str) -> tuple[str, bool]:
        return piece.removeprefix("##"), not piece.startswith("##")


class UnigramTokenizer(_NormalizingTokenizer):
    """XLM-R's, from SentencePiece. A piece that begins a word begins with ▁."""

    _WORD = regex.compile(r"\S+")

    def _parse(self, piece: str) -> tuple[str, bool]:
        return piece.removeprefix("▁"), piece.startswith("▁")


_TOKENIZERS: dict[str, type[SubwordTokenizer]] = {  # by tokenizer.json's name for the model
    "BPE": ByteLevelTokenizer,
    "Unigram": UnigramTokenizer,
    "WordPiece": WordPieceTokenizer,
}


def load_tokenizer(lists: dict[str, Any]) -> SubwordTokenizer:
    """Build the tokenizer that a `SubwordVocabulary` saves in its `lists`."""
    saved = lists["tokenizer"]
    return _TOKENIZERS[saved["kind"]](saved["definition"], lists["subwords"], saved["options"])


def _load_encoder(definition: str) -> Callable[[str], list[int]]:
    try:
        tokenizer: Any = tokenizers.Tokenizer.from_str(definition)
    except Exception as error:  # before release 1.0 it has no narrower type
        raise ValueError(error) from None
    if hasattr(tokenizer, "compile"):
        encode = functools.partial(tokenizer.compile().encode, encode_special_tokens=True)
    else:  # transformers holds its users to a release before 1.0
        tokenizer.encode_special_tokens, encode = True, tokenizer.encode
    return lambda text: encode(text).ids


def _load_normalizer(normalizer: dict[str, Any] | None) -> Callable[[str], str]:
    """A normalizer can't be called by itself, so it gets a tokenizer whose ids are bytes."""
    vocab = {f"<0x{byte:02X}>": byte for byte in range(256)}
    model = {"type": "BPE", "vocab": vocab, "merges": [], "byte_fallback": True}
    encode = _load_encoder(json.dumps({"version": "1.0", "normalizer": normalizer, "model": model}))
    return lambda text: bytes(encode(text)).decode()
