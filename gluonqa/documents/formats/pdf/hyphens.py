"""Joining lines, and the words that are split between them."""

import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"\w++(?:-\w++)*+")
_LONGEST_WORD = 60
_SHORTEST_HALF = 3  # letters; "in" and "to" are words, and also start many
_HYPHENATED_FIRST = {
    "cross",
    "full",
    "half",
    "high",
    "long",
    "non",
    "self",
    "short",
    "third",
    "well",
}
_HYPHENATED_LAST = {"based", "free", "known", "party", "related", "specific", "term", "time"}


class Dehyphenator:
    """Tells a typesetter's hyphen from an author's, by how the document spells its other words."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: set[str] = set()
        follows_hyphen = False
        for line in lines:
            ends_in_hyphen = line.endswith("-")
            words = _WORD.findall(line.lower())
            self._words.update(words[follows_hyphen : len(words) - ends_in_hyphen])
            follows_hyphen = ends_in_hyphen

    def join(self, lines: Iterable[str]) -> str:
        """Join lines as running text."""
        parts: list[str] = []
        for line in lines:
            if parts:
                parts[-1] = self._end_line(parts[-1], line)
            parts.append(line)
        return "".join(parts)

    def _end_line(self, line: str, following: str) -> str:
        if is_split(line):
            first, second = _WORD.findall(line[-_LONGEST_WORD:])[-1], _WORD.match(following)
            return line[:-1] if second and self._is_one_word(first, second[0]) else line
        is_unspaced = all(unicodedata.east_asian_width(c) in "WF" for c in line[-1] + following[0])
        return line if is_unspaced and not "가" <= line[-1] <= "힣" else f"{line} "

    def _is_one_word(self, first: str, second: str) -> bool:
        left, right = first.lower().rpartition("-")[2], second.lower().partition("-")[0]
        if f"{first}-{second}".lower() in self._words or not (left + right).isalpha():
            return False
        if left + right in self._words or (first + second).lower() in self._words:
            return True
        are_words = all(
            len(half) >= _SHORTEST_HALF and half in self._words for half in (left, right)
        )
        return not (
            are_words
            or len(left) == 1
            or "-" in first + second
            or (second[0].isupper() and not first.isupper())
            or left in _HYPHENATED_FIRST
            or right in _HYPHENATED_LAST
        )


def is_split(line: str) -> bool:
    """Whether the line ends inside a word, or between the parts of a compound."""
    return line.endswith("-") and line[-2:-1].isalnum()
