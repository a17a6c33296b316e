"""Finding tables, from rows whose gaps line up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from gluonqa.documents.formats.pdf.spans import Span, group_rows
from gluonqa.documents.formats.tables import MOST_COLUMNS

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
    distance = _distance(above, row)
    if len(row) > 1:
        return distance <= _FARTHEST_ROW
    return distance <= _WRAPPED and not (
        first.left < divided[0].right and first.right > divided[1].left
    )


def _distance(above: Sequence[Span], below: Sequence[Span]) -> float:
    return (below[0].y - above[0].y) / below[0].size


def _read_grid(region: list[list[Span]]) -> Grid | None:
    divided = [row for row in region if len(row) > 1]
    if len(divided) < 2 or (len(divided) == 2 and not all(map(_has_plain_gaps, divided))):
        return None
    columns = _find_columns(divided)
    if not 2 <= len(columns) <= MOST_COLUMNS:
        return None
    if sum(_is_aligned(row, columns) for row in divided) < _ALIGNED * len(divided):
        return None
    rows: list[list[list[Span]]] = []
    drawn = -1  # the order of the last span so far
    for above, row in pairwise([region[0], *region]):
        places = [
            max(range(len(columns)), key=lambda n: _overlap(span, columns[n])) for span in row
        ]
        # A cell's second line is drawn before the next cell's first.
        goes_on = (
            places[0] > 0 or len(row) == 1 or (row[0].order < drawn and row[0].text[-1] != ":")
        )
        if not (rows and goes_on and _distance(above, row) <= _WRAPPED):
            rows.append([[] for _ in columns])
        for place, span in zip(places, row, strict=True):
            rows[-1][place].append(span)
        drawn = max(drawn, *(span.order for span in row))
    first = min(region[0], key=lambda span: span.order)
    return Grid(rows, first.y, first.order) if len(rows) > 1 else None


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
