"""Recognizing spans that say nothing by themselves, such as `the` or `.`."""

import re

from gluonqa.data.tokens import ENCODED_LENGTH

FUNCTION_WORDS = frozenset(
    """
    a an the this that these those it its he his him she her they their them we our us you your
    i my me there which who whom whose what when where why how
    about after against among around as at before between by during for from in into of on onto
    over since through to under until upon with within near than
    also and because but however if nor or so then though although while such very
    am are be been being did do does had has have is was were would could should s
    """.split()  # noqa: SIM905 (a literal would take a line a word)
)
_ACRONYMS = frozenset({"US", "IT", "WHO"})
_ENCODED = re.compile(rf"(?<![!-~])[!-~]{{{ENCODED_LENGTH}}}")
_WORD = re.compile(r"[^\W_]+")


def has_encoded_data(answer: str) -> bool:
    """Such as an image in base64."""
    return _ENCODED.search(answer) is not None


def is_filler(answer: str) -> bool:
    """Whether it has nothing but punctuation and English function words."""
    words = _WORD.findall(answer)
    return all(word.lower() in FUNCTION_WORDS and word not in _ACRONYMS for word in words)
