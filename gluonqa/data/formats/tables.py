"""Records from rows of cells, whichever kind of file they came from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from gluonqa.data.formats.columns import Columns, Record

HEADER_ROWS = 30  # how far down the header may be

type Row = tuple[str, list[str]]  # its place, and its cells


class Header(NamedTuple):
    """The row of a table that names its columns."""

    number: int  # of its row, from 1
    names: list[str]


def find_headers(tables: Mapping[str, Iterable[list[str]]], columns: Columns) -> dict[str, Header]:
    """Find each table's header, and order the tables from the best match to the worst.

    A header is the first row that names the most of the required columns.
    """

    def rank(header: Header) -> tuple[int, bool, int, int]:
        width = len(header.names)
        return columns.count_missing(header.names), width == 1, header.number, -width

    headers = {}
    for name, rows in tables.items():
        top = enumerate(islice(rows, HEADER_ROWS), 1)
        if candidates := [Header(number, cells) for number, cells in top if not is_blank(cells)]:
            headers[name] = min(candidates, key=rank)
    return dict(sorted(headers.items(), key=lambda each: rank(each[1])))


def table_records(
    header: Header, rows: Iterable[Row], columns: Columns, from_csv: bool = False
) -> Iterator[Record]:
    """Yield a record for each row below the header, skipping any repeats of the header."""
    matched = columns.match(header.names, f"row {header.number}")
    names = _number_repeats(header.names)
    for place, row in rows:
        if row[: len(names)] != header.names:  # which recurs where two files were joined
            cells = dict(zip(names, row, strict=False))
            fields = {ours: cells[theirs] for ours, theirs in matched.items() if theirs in cells}
            yield Record(place, fields, cells, matched, from_csv)


def is_blank(cells: Sequence[str]) -> bool:
    """Return whether every cell is empty or white space."""
    return not any(map(str.strip, cells))


def _number_repeats(names: list[str]) -> list[str]:
    taken = set(names)
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return numbered
