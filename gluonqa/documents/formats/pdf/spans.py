"""Text with a position on a page, and the rows in which it stands."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

_SAME_ROW = 0.45  # of the font's size, between two baselines
_TAB = 2  # times the font's size


class Face(Enum):
    """As much of a font as tells what its text is for."""

    REGULAR = auto()
    BOLD = auto()
    MONOSPACED = auto()


class Style(NamedTuple):
    """A font's size in points, to the nearest half, and its face."""

    size: float
    face: Face


class Span(NamedTuple):
    """Words on one baseline, with no wide gap. Positions are in points, as the text is read."""

    text: str
    left: float
    right: float
    y: float  # of the baseline, growing downwards
    size: float
    face: Face
    turns: int  # quarter turns against the page
    order: int  # in which the page draws its text


class Page(NamedTuple):
    """A page's text, and the range of `y` for text in its main direction."""

    spans: list[Span]
    turns: int
    top: float
    bottom: float


def find_body_style(spans: Iterable[Span]) -> Style:
    """The style that most of the text has."""
    characters: Counter[Style] = Counter()
    for span in spans:
        characters[Style(span.size, span.face)] += len(span.text)
    return characters.most_common(1)[0][0]


def share_row(first: Span, second: Span) -> bool:
    """Whether two spans have about the same baseline."""
    return abs(first.y - second.y) <= _SAME_ROW * max(first.size, second.size)


def group_rows(spans: Iterable[Span]) -> list[list[Span]]:
    """Group spans by their baselines, from the top down and from left to right."""
    rows: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.y):
        if rows and share_row(rows[-1][0], span):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [sorted(row, key=lambda span: span.left) for row in rows]


def merge_spans(spans: Sequence[Span]) -> Span:
    """Join the spans of one line, with a tab for a wide gap. It takes the longest one's style."""
    text = spans[0].text + "".join(
        ("\t" if span.left - before.right > _TAB * span.size else " ") + span.text
        for before, span in pairwise(spans)
    )
    longest = max(spans, key=lambda span: len(span.text))
    first, last = spans[0], spans[-1]
    return longest._replace(text=text, left=first.left, right=last.right, order=first.order)
