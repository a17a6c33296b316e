"""Finding tables, from rows whose gaps line up."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from gluonqa.documents.formats.pdf.spans import Span, group_rows
from gluonqa.documents.formats.tables import MOST_COLUMNS, is_number

# Distances, as multiples of the font's size.
_WRAPPED = 1.5  # between the baselines in a cell
_FARTHEST_ROW = 3.5
_PLAIN_GAP = 1.5  # which is wider than a space in justified text
_ALIGNED = 0.75  # of the rows

type _Column = tuple[float, float]


class Grid(NamedTuple):
    """A table. Each cell is a list of its lines."""

    rows: list[list[list[Span]]]
    y: float  # of its first row
    order: int


def find_grids(spans: list[Span]) -> Iterator[Span | Grid]:
    """Yield the tables in a column of a page, and the spans that are in none."""
    for region in _find_regions(group_rows(spans)):
        if grid := _read_grid(region):
            yield grid
        else:
            yield from (span for row in region for span in row)


def _find_regions(rows: Sequence[list[Span]]) -> Iterator[list[list[Span]]]:
    """Gather the rows that have gaps, with the wrapped lines of their cells."""
    region: list[list[Span]] = []
    divided: list[Span] = []  # the last row that had a gap
    for row in rows:
        if region and not (divided and _continues(row, region[-1], divided)):
            yield region
            region, divided = [], []
        region.append(row)
        divided = row if len(row) > 1 else divided
    if region:
        yield region


def _continues(row: list[Span], above: list[Span], divided: list[Span]) -> bool:
    first = row[0]
    if len(row) > 1 or any(abs(first.left - span.left) < first.size for span in divided[1:]):
        return _distance(above[0], first) <= _FARTHEST_ROW
    bridges_gap = first.left < divided[0].right and first.right > divided[1].left
    return _distance(above[0], first) <= _WRAPPED and not bridges_gap


def _distance(above: Span, below: Span) -> float:
    return (below.y - above.y) / below.size


def _read_grid(region: list[list[Span]]) -> Grid | None:
    divided = [row for row in region if len(row) > 1]
    if len(divided) < 2 or (len(divided) == 2 and not all(map(_has_plain_gaps, divided))):
        return None
    columns = _find_columns(divided)
    if not 2 <= len(columns) <= MOST_COLUMNS:
        return None
    if sum(_is_aligned(row, columns) for row in divided) < _ALIGNED * len(divided):
        return None
    places = {
        span: max(range(len(columns)), key=lambda n: _overlap(span, columns[n]))
        for row in region
        for span in row
    }
    drawn = sorted(places, key=lambda span: span.order)
    if any(places[span] > places[following] for span, following in pairwise(drawn)):
        rows = list(_join_wrapped(_follow_drawing(drawn, places), places))
    elif _has_values(divided):
        rows = region
    else:
        return None  # two texts side by side
    cells: list[list[list[Span]]] = [[[] for _ in columns] for _ in rows]
    for row, spans in zip(cells, rows, strict=True):
        for span in spans:
            row[places[span]].append(span)
    return Grid(cells, region[0][0].y, drawn[0].order) if len(rows) > 1 else None


def _follow_drawing(drawn: Sequence[Span], places: Mapping[Span, int]) -> Iterator[list[Span]]:
    """Find the rows of a table that is drawn cell by cell, wherever in its cell a text sits."""
    row, lowest = [drawn[0]], drawn[0]
    for before, span in pairwise(drawn):
        if places[span] < places[before] or _distance(lowest, span) > _WRAPPED:
            yield row
            row, lowest = [], span
        row.append(span)
        lowest = max(lowest, span, key=lambda each: each.y)
    yield row


def _join_wrapped(rows: Iterable[list[Span]], places: Mapping[Span, int]) -> Iterator[list[Span]]:
    """Join to a row the lines that go on with its cells, if it is drawn line by line."""
    joined: list[Span] = []
    for row in sorted(rows, key=lambda row: row[0].y):
        is_close = joined and _distance(joined[-1], row[0]) <= _WRAPPED
        is_rest = (places[row[0]] > 0 or len(row) == 1) and not _has_values([row])
        if joined and not (is_close and is_rest):
            yield joined
            joined = []
        joined += row
    yield joined


def _has_values(rows: Sequence[list[Span]]) -> bool:
    """Whether most rows have a label or a number."""
    valued = sum(
        row[0].text.endswith(":") or any(is_number(span.text) for span in row) for row in rows
    )
    return 2 * valued > len(rows)


def _has_plain_gaps(row: Sequence[Span]) -> bool:
    return all(span.left - before.right > _PLAIN_GAP * span.size for before, span in pairwise(row))


def _find_columns(rows: Sequence[list[Span]]) -> list[_Column]:
    """The ranges that the usual rows cover, and those where only other rows have a cell."""
    counts = Counter(map(len, rows))
    usual = max(counts, key=lambda cells: cells * counts[cells])
    spans = [span for row in rows if len(row) == usual for span in row]
    columns = _merge_ranges(spans)[: MOST_COLUMNS + 1]
    others = (span for row in rows if len(row) != usual for span in row)
    spans += [span for span in others if all(_overlap(span, each) < 0 for each in columns)]
    return _merge_ranges(spans)


def _merge_ranges(spans: Sequence[Span]) -> list[_Column]:
    columns: list[_Column] = []
    for left, right in sorted((span.left, span.right) for span in spans):
        if columns and left <= columns[-1][1]:
            columns[-1] = columns[-1][0], max(right, columns[-1][1])
        else:
            columns.append((left, right))
    return columns


def _overlap(span: Span, column: _Column) -> float:
    """The width that they share, or minus their distance."""
    return min(span.right, column[1]) - max(span.left, column[0])


def _is_aligned(row: Sequence[Span], columns: Sequence[_Column]) -> bool:
    """Whether each span has a column to itself."""
    touched = [n for span in row for n, column in enumerate(columns) if _overlap(span, column) > 0]
    return len(touched) == len(set(touched)) <= len(row)
