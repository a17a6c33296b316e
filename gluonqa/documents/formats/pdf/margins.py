"""Removing running headers, running footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from gluonqa.documents.formats.pdf.spans import Page, Span, Style, group_rows, merge_spans

_MARGIN = 0.18  # of the page's height
_MOST_ROWS = 3
_APART = 1.6  # times the font's size, between the baselines of a running line and the body
_LARGEST = 1.15  # times the body's size; a larger line is a title
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*+(?:(?i:page|p\.) ?)?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4})?[-–—\]) ]*+"
)
_NUMBER = re.compile(r"(?<![\w.,/-])\d{1,4}(?![\w,-]|\.\d)")
_NUMBERED = re.compile(r"(?i)(?:article|chapter|invoice|no\.|order|part|section|step|#) ?$")
_MOST_UNNUMBERED = 40  # pages before page 1, or before the first in the file

type _Key = tuple[str, int]


def remove_running_lines(pages: Sequence[Page], body: Style) -> list[list[Span]]:
    """Each page's spans, without the rows in its margins that are numbers or that recur."""
    margins = [list(_find_marginal_rows(page, body)) for page in pages]
    counts = Counter(
        key
        for number, rows in enumerate(margins, 1)
        for key in {key for row in rows for key in _list_keys(row, number)}
    )
    fewest = 2 if len(pages) <= 4 else 3
    kept = []
    for number, (page, rows) in enumerate(zip(pages, margins, strict=True), 1):
        running = {
            span
            for row in rows
            if _PAGE_NUMBER.fullmatch(merge_spans(row).text)
            or any(counts[key] >= fewest for key in _list_keys(row, number))
            for span in row
        }
        kept.append([span for span in page.spans if span not in running])
    return kept if any(kept) else [page.spans for page in pages]


def _find_marginal_rows(page: Page, body: Style) -> Iterator[list[Span]]:
    """The few rows at the top and the bottom that a gap sets apart from the rest."""
    rows = group_rows(span for span in page.spans if span.turns == page.turns)
    margin = _MARGIN * (page.bottom - page.top)
    for edge, inwards in ((page.top, rows), (page.bottom, rows[::-1])):
        waiting = []
        for row, following in pairwise(inwards[: _MOST_ROWS + 1]):
            size = max(span.size for span in row)
            if abs(row[0].y - edge) > margin or size > _LARGEST * body.size:
                break
            waiting.append(row)
            if abs(following[0].y - row[0].y) > _APART * size:
                yield from waiting
                break


def _list_keys(row: list[Span], page: int) -> Iterator[_Key]:
    """What a row has in common with its like on other pages: all, or all but the page's number."""
    text = " ".join(span.text for span in row)
    yield text, 0
    for number in _NUMBER.finditer(text):
        offset = int(number[0]) - page
        before, after = text[: number.start()], text[number.end() :]
        if number[0] in (row[0].text, row[-1].text):  # in a corner, beside any chapter's title
            yield "", offset
        elif abs(offset) <= _MOST_UNNUMBERED and not _NUMBERED.search(before):
            yield f"{before}\0{after}", offset
