"""Records from CSV and TSV."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from gluonqa.data.formats.columns import Columns, Record
from gluonqa.data.formats.tables import Header, Row, find_headers, is_blank, table_records
from gluonqa.data.sources import MAX_TEXT_BYTES
from gluonqa.errors import InputError

_SEPARATORS = ",\t;|"
_HEADER_CHARACTERS = 2**16
_SAMPLE_ROWS = 100
_LINE = re.compile(r"[^\r\n]+\r?\n?|\r\n?|\n")
_FIELD_LIMIT_LOCK = threading.Lock()


def delimited_records(path: Path, text: str, columns: Columns) -> Iterator[Record]:
    """Yield a record for each row of CSV or TSV text, detecting the separator and the header."""
    top = text[:_HEADER_CHARACTERS].replace("\0", " ")
    with _long_fields():
        headers = find_headers({each: _reader(top, each) for each in _SEPARATORS}, columns)
        if not headers:
            return
        separator, header = next(iter(headers.items()))
        columns.require(header.names)
        rows = _body(path, text, header, separator)
    for place, cells in rows:
        if not is_blank(cells[len(header.names) :]):
            raise InputError(
                f"{path}, {place} has {len(cells)} cells, but the header has {len(header.names)}. "
                f"Put double quotes around text that contains {separator!r}."
            )
    yield from table_records(header, rows, columns, from_csv=True)


def delimited_rows(text: str) -> Iterator[list[str]]:
    """Yield every row of CSV or TSV text whose columns aren't known, however ragged it is.

    The separator is the one that gives the most rows of one width.
    """

    def rank(dialect: tuple[str, int]) -> tuple[int, int]:
        rows = _reader(text[:_HEADER_CHARACTERS], dialect[0], quoting=dialect[1])
        widths = Counter(len(row) for row in islice(rows, _SAMPLE_ROWS) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    dialects = [*((each, csv.QUOTE_MINIMAL) for each in _SEPARATORS), ("\t", csv.QUOTE_NONE)]
    with _long_fields():
        separator, quoting = max(dialects, key=rank)
    reader = _reader(text, separator, quoting=quoting, skipinitialspace=True)
    while True:
        with _long_fields():
            rows = list(islice(reader, _SAMPLE_ROWS))
        if not rows:
            return
        yield from rows


@contextmanager
def _long_fields() -> Iterator[None]:
    """Lift the csv module's limit on a cell, which belongs to the whole process, for a while."""
    with _FIELD_LIMIT_LOCK:
        earlier = csv.field_size_limit(MAX_TEXT_BYTES)
        try:
            yield
        finally:
            csv.field_size_limit(earlier)


def _body(path: Path, text: str, header: Header, separator: str) -> list[Row]:
    """The rows below the header, with quotes read as the file means them.

    Many programs write TSV in which a quote is only a quote. That shows when every line is a whole
    row, while quoting would fail or would join some of them.
    """
    literal: list[Row] = []
    if separator == "\t":
        literal = _rows(path, text, header, separator, csv.QUOTE_NONE)
        if any(len(cells) != len(header.names) for _, cells in literal):
            literal = []
    try:
        quoted = _rows(path, text, header, separator, csv.QUOTE_MINIMAL)
    except InputError:
        if literal:
            return literal
        raise
    return literal if len(literal) > len(quoted) else quoted


def _rows(path: Path, text: str, header: Header, separator: str, quoting: int) -> list[Row]:
    # Leading spaces count towards offsets, unless the header shows them to be padding.
    padded = all(name.startswith(" ") for name in header.names[1:])
    reader = _reader(text, separator, quoting=quoting, skipinitialspace=padded, strict=True)
    rows, line = [], 1
    try:
        for number, cells in enumerate(reader, 1):
            if number > header.number and not is_blank(cells):
                place = f"row {number}" if line == number else f"row {number} on line {line}"
                rows.append((place, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: this row can't be split into cells ({error}). "
            'Close each quoted cell, and write a quote inside one as "".'
        ) from None
    return rows


def _reader(text: str, separator: str, **options: Any) -> Any:
    lines = (line[0] for line in _LINE.finditer(text))  # StringIO would copy, at 4 bytes a letter
    return csv.reader(lines, delimiter=separator, **options)
