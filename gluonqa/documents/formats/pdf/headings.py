"""Telling which paragraphs are headings: by the outline, or else by their type."""

import re
from collections.abc import Iterator, Sequence

from gluonqa.documents.formats.pdf.extraction import Bookmark
from gluonqa.documents.formats.pdf.grids import Grid
from gluonqa.documents.formats.pdf.paragraphs import Paragraph
from gluonqa.documents.formats.pdf.spans import Face, Style

_SMALLER, _LARGER = 0.9, 1.15  # times the body's size
_MOST_LINES = 3
_LONGEST = 120  # characters
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d{1,2})*+(?=\.?\s)")
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_NO_HEADING = re.compile(r"^(?:Table|Figure|Fig\.) \d|[.,;:]$|@|\t.*\t")
_MOST_DEPTH = 10


def find_headings(
    layout: Sequence[list[Paragraph | Grid]], outline: Sequence[Bookmark], body: Style
) -> dict[Paragraph, int]:
    """The level of each heading."""
    bookmarks = {(each.page, _letters(each.title)): each.level + 1 for each in outline}
    candidates = list(_find_candidates(layout))
    levels = {
        paragraph: level
        for page, paragraph, text in candidates
        if (level := bookmarks.get((page, _letters(text))))
    }
    if levels:
        return levels
    titles = {
        paragraph: text
        for _, paragraph, text in candidates
        if _stands_out(paragraph, body) and not _NO_HEADING.search(text) and not text[0].islower()
    }
    sizes = sorted({paragraph.style.size for paragraph in titles}, reverse=True)
    return {
        paragraph: _MOST_DEPTH * sizes.index(paragraph.style.size) + _depth(text)
        for paragraph, text in titles.items()
    }


def _find_candidates(
    layout: Sequence[list[Paragraph | Grid]],
) -> Iterator[tuple[int, Paragraph, str]]:
    for page, parts in enumerate(layout):
        for part in parts:
            if isinstance(part, Paragraph) and len(part.lines) <= _MOST_LINES:
                text = " ".join(line.text for line in part.lines)
                if len(text) <= _LONGEST and len(_letters(text)) > 1:
                    yield page, part, text


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()


def _stands_out(paragraph: Paragraph, body: Style) -> bool:
    size, face = paragraph.style
    is_bolder = face is Face.BOLD and body.face is not Face.BOLD and size >= _SMALLER * body.size
    return (is_bolder or size >= _LARGER * body.size) and paragraph.lines[0].turns == 0


def _depth(text: str) -> int:
    """Headings of one size are told apart by their numbers: 2.1 is below 2."""
    number = _SECTION_NUMBER.match(text)
    return number[0].count(".") if number else 0
