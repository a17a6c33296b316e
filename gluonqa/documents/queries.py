"""From what a user typed to the phrases that are looked up. Nothing in it is an operator."""

import re
import string
from collections.abc import Callable, Sequence
from itertools import pairwise

import regex

from gluonqa.documents.index_file import make_searchable
from gluonqa.errors import InputError
from gluonqa.model.model import Model
from gluonqa.reader.arguments import check_question, check_text
from gluonqa.reader.filler import is_filler

MAX_QUERY_CHARACTERS = 2000
_MOST_PHRASES = 48  # each of which costs a pass over the passages that have it
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
# Of a word in lower case, which is no part of a name such as pipx_home, --dry-run or a.txt.
_MAY_BE_MISTYPED = re.compile(r"(?<!\S)[a-z]{4,24}(?=[.,?!]*(?!\S))")


def check_query(query: str, name: str, model: Model | None = None) -> None:
    """Refuse anything but a line or two of text, or a question that the model can't take."""
    check_text(query, name)
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(
            f"{name} has {len(query):,} characters, and the limit is {MAX_QUERY_CHARACTERS:,}. "
            "Shorten it."
        )
    if model:
        check_question(query, name, model)


def list_phrases(query: str) -> list[str]:
    """Give its words without function words, and then its pairs of neighbours, as in SDM.

    That is the sequential dependence model of Metzler and Croft (2005).
    """
    words = _WORD.findall(make_searchable(query))
    telling = [each for each in words if not is_filler(each)]
    pairs = [f"{a} {b}" for a, b in pairwise(words) if a in telling and b in telling]
    return list(dict.fromkeys(each.lower() for each in [*(telling or words), *pairs]))[
        :_MOST_PHRASES
    ]


def correct_spelling(
    query: str,
    count_words: Callable[[Sequence[str]], dict[str, int]],
    is_english: Callable[[str], bool],
) -> str:
    """Replace each word that is unknown by the collection's commonest word one edit away.

    Args:
        query: As it was typed.
        count_words: Gives the number of passages with each of some words, if there are any.
        is_english: Whether a word is right, although the collection doesn't have it.
    """

    def correct(found: re.Match[str]) -> str:
        if count_words([word := found[0]]) or is_english(word):
            return word
        counts = count_words(_list_edits(word))
        return max(counts, key=counts.__getitem__, default=word)

    return _MAY_BE_MISTYPED.sub(correct, query)


def _list_edits(word: str) -> list[str]:
    """The words with one letter more, fewer or other, or two swapped. The first is seldom wrong."""
    edits = set()
    for head, tail in ((word[:at], word[at:]) for at in range(1, len(word) + 1)):
        edits |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        edits |= {head + new + rest for new in string.ascii_lowercase for rest in (tail, tail[1:])}
    return sorted(edits)
