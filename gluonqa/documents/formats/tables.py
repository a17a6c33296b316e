"""A table's rows as sentences, each with its column names: `Team: Flyers; Cups: 2.`"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise, zip_longest

from gluonqa.data.formats.tables import HEADER_ROWS
from gluonqa.documents.blocks import Block, Kind, Run, Runs, join_runs
from gluonqa.documents.passages import NO_OFFSET

type Row = Sequence[Runs]  # a blank cell has no runs; one that spans columns is in each of them

MOST_COLUMNS = 1000  # that a cell may span
_NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?\d[\d.,  ]*+[%$€£)]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_VALUE = re.compile(r"[\d@]|.{40}")  # which a column's name seldom has
_LABEL = re.compile(r"[^:]{1,30}:(?:$| .*\d)")  # of a form, alone or with a date or an amount
_LONGEST_NAME = 100
_LONGEST_FORM = 20  # rows


def table_blocks(rows: Iterable[Row], header_rows: int | None = None) -> Iterator[Block]:
    """Read one table. Unless the file says how many rows its header has, they are guessed."""
    filled = filter(any, rows)
    top = list(islice(filled, HEADER_ROWS))
    header = _find_header(top) if header_rows is None else _skip_titles(top, header_rows)
    yield from _read_table(top, header, filled)


def sheet_blocks(rows: Iterable[Row]) -> Iterator[Block]:
    """Read a sheet, on which blank rows may divide several tables, or mean nothing."""
    names: list[str] = []
    for is_filled, region in groupby(rows, key=any):
        if not is_filled:
            continue
        top = list(islice(region, HEADER_ROWS))
        header = _find_header(top)
        if names and not _starts_table(top, header, names):
            yield from _read_rows(chain(top, region), names)  # noqa: B031
        else:
            names = _name_columns(top[header])
            yield from _read_table(top, header, region)  # noqa: B031


def is_number(text: str) -> bool:
    """Whether a cell is a number, with any sign, currency or per cent."""
    return _NUMBER.fullmatch(text) is not None


def _read_table(top: list[Row], header: slice, rest: Iterable[Row]) -> Iterator[Block]:
    body = top[header.stop :]
    for block in _read_rows(top[: header.start if body else None], []):
        yield block._replace(kind=Kind.LABEL) if body else block
    yield from _read_rows(chain(body, rest), _name_columns(top[header]))


def _read_rows(rows: Iterable[Row], names: Sequence[str]) -> Iterator[Block]:
    for row in rows:
        fields = [
            (name or "", cell)
            for (name, cell), left in zip(zip_longest(names, row), chain([()], row), strict=False)
            if cell and cell is not left
        ]
        if len(fields) == 1 and (row[0] or not fields[0][0]):  # a note, or a title
            yield Block(Kind.PROSE, fields[0][1])
        elif any(name != join_runs(cell) for name, cell in fields):  # or the header has come again
            yield Block(Kind.ROW, _write_row(fields))


def _write_row(fields: Sequence[tuple[str, Runs]]) -> list[Run]:
    is_pair = len(fields) == 2 and not fields[1][0] and ": " not in fields[0][1][0].text
    line = next((cell[0].line for _, cell in fields), 0)
    runs: list[Run] = []
    for name, cell in fields:
        if not runs:
            joint = ""
        elif runs[-1].text.endswith(":"):
            joint = " "
        else:
            joint = ": " if is_pair else "; "
        if prefix := f"{joint}{name}: " if name else joint:
            runs.append(Run(prefix, NO_OFFSET, line))
        runs += cell
    return runs if runs[-1].text.endswith((".", "!", "?")) else [*runs, Run(".")]


def _name_columns(header: Sequence[Row]) -> list[str]:
    """Join the header's rows. A name in an upper row also covers the blanks to its right."""
    rows = [_texts(row) for row in header]
    for upper in rows[:-1]:
        for column in range(1, len(upper)):
            upper[column] = upper[column] or upper[column - 1]
    columns = zip_longest(*rows, fillvalue="")
    names = (" ".join(dict.fromkeys(filter(None, column))) for column in columns)
    return [" ".join(name.split()).removesuffix(":") for name in names]


def _texts(row: Row) -> list[str]:
    return [join_runs(cell) for cell in row]


def _count_cells(row: Row) -> int:
    return len({id(cell) for cell in row if cell})


def _skip_titles(top: Sequence[Row], header_rows: int) -> slice:
    """The rows that a file calls its header, without a title that spans them."""
    stop = min(header_rows, len(top))
    start = next((n for n in range(stop) if _count_cells(top[n]) > 1 or not top[n][0]), stop)
    return slice(start, stop)


def _find_header(top: Sequence[Row]) -> slice:
    """The rows that name the columns: the first that fills over half of them, unless it is data."""
    width = max(map(_count_cells, top), default=0)
    if width < 2:
        return slice(0, 0)
    start = next(n for n, row in enumerate(top) if 2 * _count_cells(row) > width)
    first, *below = map(_texts, top[start:])
    if start and _count_cells(top[start - 1]) > 1:
        above = _texts(top[start - 1])
        if _divides(above, first) and _share_corner(above, first):
            return slice(start - 1, start + 1)
    if _is_data(first) or (width == 2 and _is_form([first, *below])):
        return slice(start, start)
    if below and _divides(first, below[0]):
        has_amounts_below = len(below) > 1 and any(map(is_number, below[1]))
        if has_amounts_below or _share_corner(first, below[0]):
            return slice(start, start + 2)
    return slice(start, start + 1)


def _divides(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether `lower` has names where a cell of `upper` spans columns, as a year does quarters."""
    columns = zip(pairwise(upper), lower[1:], strict=False)
    is_spanned = any(name and left and over in ("", left) for (left, over), name in columns)
    return is_spanned and not _is_data(lower)


def _share_corner(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether two rows have only one name for their first column."""
    over, under = next(pair for pair in zip_longest(upper, lower) if any(pair))
    return over == under or not (over and under)


def _is_data(texts: Sequence[str]) -> bool:
    """Whether a row holds amounts, prose or a form's labels. Years and scales name columns."""
    numbers = [text for text in texts if is_number(text) and not _YEAR.fullmatch(text)]
    is_scale = len(numbers) > 2 and numbers == sorted({*numbers}, key=lambda n: (len(n), n))
    filled = [text for text in texts if text]
    return (
        (bool(numbers) and not is_scale)
        or any(len(text) > _LONGEST_NAME and not text.endswith("?") for text in filled)
        or (any(_LABEL.match(text) for text in filled) and not filled[-1].endswith(":"))
    )


def _is_form(rows: Sequence[Sequence[str]]) -> bool:
    """Whether two columns are labels and their values, which unlike a column's are of any kind."""
    first, *others = (bool(_VALUE.search([*filter(None, row)][-1])) for row in rows)
    return first or (len(rows) <= _LONGEST_FORM and len(set(others)) > 1)


def _starts_table(top: Sequence[Row], header: slice, names: Sequence[str]) -> bool:
    """Whether the rows after a blank one have a header of their own."""
    if header.start == header.stop or header.stop == len(top):
        return False
    new_names, first = _name_columns(top[header]), _texts(top[header.stop])
    return sum(map(bool, new_names)) > sum(map(bool, names)) or any(
        is_number(value) and name[:1].isalpha()
        for name, value in zip(new_names, first, strict=False)
    )
