"""Words with their character offsets, split as GloVe's corpus was but also at hyphens."""

import functools
import unicodedata
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

ENCODED_LENGTH = 1000  # characters; a word as long is encoded data, such as base64
# Scripts written without spaces get one character a token.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ"
_LETTER = rf"[[\p{{L}}\p{{Nd}}]--[{UNSPACED}]]"
_JOINER = r"[\p{M}\u00ad\u200c\u200d]"  # accents, the soft hyphen and the zero-width joiners
_APOSTROPHE = "['’]"
_INSIDE_WORD = regex.compile(rf"(?<={_LETTER}|{_JOINER}){_LETTER}|{_JOINER}", regex.VERSION1)
_SYLLABLE_START = regex.compile(r"[\uac00-\ud7a3\u1100-\u115f]")  # composed or not
_PLAIN = str.maketrans("‘’‚´“”„‐‑−", "''''\"\"\"---", "\u00ad")
_LONGEST_NORMALIZED = 100  # Unicode normalization is quadratic in a run of accents


@dataclass(frozen=True, slots=True, eq=False)
class Tokens:
    """`words[i]` is `text[starts[i]:ends[i]]`, in its plain spelling."""

    words: list[str]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.words)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The first and last token that `text[start:end]` touches; a neighbour if it is blank."""
        if not self.words:
            raise ValueError("a text without tokens has no spans")
        first = min(int(self.ends.searchsorted(start, side="right")), len(self) - 1)
        return first, max(int(self.starts.searchsorted(end)) - 1, first)


@functools.cache
def _compile_token_pattern(split_hangul: bool) -> regex.Pattern[str]:
    letter = rf"[{_LETTER}--\p{{Hangul}}]" if split_hangul else _LETTER
    some = "{1,1000}+"  # The engine holds memory for each turn of a group, until the group ends.
    return regex.compile(
        rf"""(?=\S)(                                           # so that a space fails at once
            [A-Za-z]++(?=[ ,])                                 # most words, at twice the speed
          | [A-Za-z0-9+/=_.%\-]{{{ENCODED_LENGTH},}}+          # encoded data
          | (?:[A-Za-z]\.){{2,}}+                              # U.S.
          | [nN]{_APOSTROPHE}[tT]\b
          | (?:\d++(?:(?:[.,]\d++){some})++|{letter})          # 1,000.5
            {letter}*(?!(?<=[nN]){_APOSTROPHE}[tT]\b)          # the "do" of "don't"
            (?:(?:{_JOINER}++{letter}*+){some})*+
          | (?<={letter}|{_JOINER}|\.){_APOSTROPHE}(?i:s|re|ve|ll|d|m)\b
          | \.\.\.
          | \p{{Regional_Indicator}}{{2}}                      # a flag
          | (?=[\p{{Hangul}}&&\p{{L}}])\X                      # a syllable, composed or not
          | [^\s\p{{Cc}}\p{{Cf}}]                              # any other visible character
            (?:(?:[\p{{M}}\p{{Emoji_Modifier}}\U000e0020-\U000e007f]
              |\u200d\p{{Extended_Pictographic}}){some})*+
        )""",
        regex.VERBOSE | regex.VERSION1,
    )


def tokenize(text: str, split_hangul: bool = False) -> Tokens:
    """Split text in any script. Only white space and invisible characters belong to no token.

    Korean joins its particles to the word before. With `split_hangul` each syllable is a token,
    so that an answer can end before one.
    """
    # Gap, token, gap, ..., gap. Letting go of the GIL for each token would take a fifth longer.
    pieces = _compile_token_pattern(split_hangul).split(text, concurrent=False)
    edges = np.fromiter(map(len, pieces), np.int32, len(pieces)).cumsum(dtype=np.int32)
    words = pieces[1::2]
    if not text.isascii():
        words = [word if word.isascii() else plain_spelling(word) for word in words]
    return Tokens(words, edges[:-1:2], edges[1::2])


def plain_spelling(word: str) -> str:
    """One spelling for the ways to type a word: straight quotes, composed accents, no ligatures."""
    if len(word) > _LONGEST_NORMALIZED:
        return word
    return unicodedata.normalize("NFKC", word.translate(_PLAIN)).replace(" ", "")


def splits_word(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` starts or ends inside a word. A Korean particle may follow."""
    return bool(
        _INSIDE_WORD.match(text, start)
        or (_INSIDE_WORD.match(text, end) and not _SYLLABLE_START.match(text, end))
    )


def is_hangul(character: str) -> bool:
    """Whether it is a Korean syllable, or the first letter of one."""
    return _SYLLABLE_START.match(character) is not None


def has_tokens(text: str) -> bool:
    """Whether the text has anything visible."""
    return _compile_token_pattern(False).search(text) is not None
