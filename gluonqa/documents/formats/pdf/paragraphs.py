"""Gathering lines into paragraphs, by their spacing, their style and how they end."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from gluonqa.documents.blocks import LIST_MARKER
from gluonqa.documents.formats.pdf.grids import Grid
from gluonqa.documents.formats.pdf.hyphens import Dehyphenator, is_split
from gluonqa.documents.formats.pdf.spans import Span, Style, find_body_style, merge_spans, share_row

_USUAL_LEADING = 1.3  # between baselines, as a multiple of the font's size
_SPACED = 1.25  # times the leading, between paragraphs
_OTHER_SIZE = 1.12
_INDENT = 0.8  # times the font's size
_LETTER_WIDTH = 0.6  # the same, for a wide letter
_SHORTEST_FULL_LINE = 30  # characters
_MOST_NOTES = 10  # paragraphs in small type, between the halves of one
_SENTENCE_END = re.compile(r"""[.!?:。！？]["'”’)\]]*+$""")
_FIELD = re.compile(r"[A-Z][\w.]*+(?: [\w.#]++){0,2}:\s")


@dataclass(eq=False, slots=True)
class Paragraph:
    """Lines that are read as one text."""

    lines: list[Span]

    @property
    def style(self) -> Style:
        """The style of most of its text."""
        return find_body_style(self.lines)


def find_paragraphs(pages: Sequence[list[Span | Grid]]) -> list[list[Paragraph | Grid]]:
    """Gather the spans of each page, which are in reading order, into paragraphs."""
    lines = [list(_gather_lines(page)) for page in pages]
    leading = _measure_leading(lines)
    layout = [_gather_paragraphs(page, leading) for page in lines]
    for page, following in pairwise(layout):
        _mend_last_word(page, following)
    return layout


def join_lines(paragraph: Paragraph, hyphens: Dehyphenator) -> str:
    """A paragraph's text. The line ends that its author typed, as in an address, are kept."""
    lines = paragraph.lines
    width = max(line.right - line.left for line in lines)
    typed = [[lines[0].text]]
    for above, line in pairwise(lines):
        is_full = len(above.text) >= _SHORTEST_FULL_LINE and not _has_room(above, line, width)
        if not (_goes_on(above, line) or (is_full and not _FIELD.match(line.text))):
            typed.append([])
        typed[-1].append(line.text)
    return "\n".join(map(hyphens.join, typed))


def _gather_lines(parts: Iterable[Span | Grid]) -> Iterator[Span | Grid]:
    line: list[Span] = []
    for part in parts:
        if line and not (
            isinstance(part, Span) and share_row(line[-1], part) and part.left > line[0].left
        ):
            yield merge_spans(line)
            line = []
        if isinstance(part, Span):
            line.append(part)
        else:
            yield part
    if line:
        yield merge_spans(line)


def _measure_leading(pages: Iterable[list[Span | Grid]]) -> float:
    distances = [
        (line.y - above.y) / line.size
        for page in pages
        for above, line in pairwise(each for each in page if isinstance(each, Span))
        if line.y > above.y and _goes_on(above, line)
    ]
    return min(median(distances), 2.5) if distances else _USUAL_LEADING


def _gather_paragraphs(lines: Iterable[Span | Grid], leading: float) -> list[Paragraph | Grid]:
    parts: list[Paragraph | Grid] = []
    last = None
    for line in lines:
        if isinstance(line, Grid):
            parts.append(line)
            last = None
            continue
        if not last or _starts_paragraph(last.lines, line, leading):
            last = _find_unfinished(parts, line)
        if not last:
            parts.append(last := Paragraph([]))
        last.lines.append(line)
    return parts


def _starts_paragraph(lines: Sequence[Span], line: Span, leading: float) -> bool:
    above = lines[-1]
    if not 0 < line.y - above.y <= _SPACED * leading * line.size or line.turns != above.turns:
        return True
    if _goes_on(above, line):
        return False
    if not _are_same_size(above, line) or above.face is not line.face:
        return True
    width = max(each.right - each.left for each in (*lines[-2:], line))
    is_closed, is_short = _SENTENCE_END.search(above.text), _has_room(above, line, width)
    if LIST_MARKER.match(line.text):
        return bool(is_closed or is_short or LIST_MARKER.match(lines[0].text))
    is_indented = line.left - above.left > _INDENT * line.size and len(lines) > 1
    return bool(is_closed) and above.text[-1] != ":" and (is_short or is_indented)


def _find_unfinished(parts: Sequence[Paragraph | Grid], line: Span) -> Paragraph | None:
    """The paragraph that a line goes on with, in another column or past some footnotes."""
    for part in reversed(parts[-_MOST_NOTES:]):
        if isinstance(part, Grid):
            return None
        above = part.lines[-1]
        if _are_same_size(above, line):
            is_open = len(above.text) >= _SHORTEST_FULL_LINE and above.face is line.face
            is_open &= not _SENTENCE_END.search(above.text)
            return part if (is_open or is_split(above.text)) and _goes_on(above, line) else None
        if above.size > line.size:
            return None
    return None


def _mend_last_word(page: list[Paragraph | Grid], following: list[Paragraph | Grid]) -> None:
    """Move the rest of a word that is split between two pages to the first of them."""
    if following and isinstance(first := following[0], Paragraph):
        line = first.lines[0]
        last = _find_unfinished(page, line)
        word, _, rest = line.text.partition(" ")
        if last and is_split(last.lines[-1].text):
            last.lines.append(line._replace(text=word))
            first.lines[:1] = [line._replace(text=rest)] if rest else []
            following[:1] = [first] if first.lines else []


def _goes_on(above: Span, line: Span) -> bool:
    return (is_split(above.text) or line.text[0].islower()) and not LIST_MARKER.match(line.text)


def _are_same_size(first: Span, second: Span) -> bool:
    return max(first.size, second.size) < _OTHER_SIZE * min(first.size, second.size)


def _has_room(above: Span, line: Span, width: float) -> bool:
    """Whether the line's first word would have fitted on the line above, with some to spare."""
    needed = (len(line.text.partition(" ")[0]) + 4) * _LETTER_WIDTH * line.size
    return above.right - above.left + needed < width
