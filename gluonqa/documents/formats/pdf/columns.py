"""Finding a page's columns, and telling them from a table's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from gluonqa.documents.formats.pdf.spans import Span, group_rows

_SHORTEST_LINE = 16  # characters of a line of running text
_CANDIDATES = 8  # of the commonest left edges
_SLACK = 5  # points by which a line may jut into the gutter, as a hanging quotation mark does
_IN_LINES = 0.6  # of a column's characters
_RUNNING = 0.4  # of its lines, which go on with a sentence or end one
_LINES_IN_CELL = 1.5  # on average, in a table whose cells look like prose
_NARROWEST = 0.6  # of the other column's width


def split_columns(spans: list[Span]) -> Iterator[list[Span]]:
    """Divide a page into columns and the full-width parts between them, in reading order."""
    rows = group_rows(spans)
    edges = Counter(round(span.left) - _SLACK for span in _lines(spans)).most_common(_CANDIDATES)
    gutter = max((x for x, _ in edges), key=lambda x: _count_parted(rows, x), default=0)
    full_width: list[Span] = []
    for is_crossed, band in groupby(rows, key=lambda row: _crosses(row, gutter)):
        members = [span for row in band for span in row]
        left, right = _part(members, gutter)
        if is_crossed or not _are_columns(left, right):
            full_width += members
            continue
        yield full_width
        yield from split_columns(left)
        yield from split_columns(right)
        full_width = []
    yield full_width


def _lines(spans: Sequence[Span]) -> list[Span]:
    return [span for span in spans if len(span.text) >= _SHORTEST_LINE]


def _crosses(row: Sequence[Span], x: float) -> bool:
    return any(span.left + _SLACK < x < span.right - _SLACK for span in row)


def _part(spans: Sequence[Span], x: float) -> tuple[list[Span], list[Span]]:
    sides: tuple[list[Span], list[Span]] = [], []
    for span in spans:
        sides[span.left + span.right > 2 * x].append(span)
    return sides


def _count_parted(rows: Sequence[list[Span]], x: float) -> int:
    """How many lines a gutter here would have on its emptier side."""
    lines = _lines([span for row in rows if not _crosses(row, x) for span in row])
    return min(map(len, _part(lines, x)))


def _are_columns(left: Sequence[Span], right: Sequence[Span]) -> bool:
    """Both sides are prose of like width; or one is prose, and the left was drawn first."""
    if not left or not right:
        return False
    if _is_prose(left) and _is_prose(right):
        narrow, wide = sorted(max(s.right - s.left for s in side) for side in (left, right))
        if narrow >= _NARROWEST * wide and not _is_drawn_by_cell(left, right):
            return True
    is_left_first = max(span.order for span in left) < min(span.order for span in right)
    return is_left_first and (_is_prose(left) or _is_prose(right))


def _is_prose(spans: Sequence[Span]) -> bool:
    lines = [span.text for span in _lines(spans)]
    running = sum(
        (line[0].isalpha() and not line[0].isupper()) or line.endswith((".", ",", "-"))
        for line in lines
    )
    return (
        len(lines) > 1
        and sum(map(len, lines)) >= _IN_LINES * sum(len(span.text) for span in spans)
        and running >= _RUNNING * len(lines)
    )


def _is_drawn_by_cell(left: Sequence[Span], right: Sequence[Span]) -> bool:
    """Whether the drawing keeps going back to the left, each time for a new row of a table."""
    drawn = sorted([*left, *right], key=lambda span: span.order)
    cells = [list(cell) for _, cell in groupby(drawn, key=set(left).__contains__)]
    is_line_by_line = len(drawn) < _LINES_IN_CELL * len(cells)
    return not (len(cells) <= 4 or is_line_by_line or any(c[0].text[0].islower() for c in cells))
