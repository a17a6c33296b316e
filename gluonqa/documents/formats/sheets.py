"""Workbooks and CSV files. A row's number stands for its line."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from gluonqa.data.formats.delimited import delimited_rows
from gluonqa.data.formats.workbooks import is_workbook, read_sheets
from gluonqa.data.sources import decode, read_bytes
from gluonqa.documents.blocks import Block, Kind, Run
from gluonqa.documents.formats.packages import open_package
from gluonqa.documents.formats.tables import Row, sheet_blocks
from gluonqa.documents.passages import NO_OFFSET

_MOST_XML_MIB = 256
_UNNAMED_SHEET = re.compile(r"(?:Sheet|Tabelle|Feuil|Hoja|Foglio|Blad|Лист) ?\d*")
_SEPARATOR_HINT = re.compile(r'\A"?sep=."?(?=[\r\n])')  # for Excel


def read_workbook(path: Path) -> Iterator[Block]:
    """Read the visible sheets of a workbook. A sheet's name is its heading."""
    return _read_workbook(path, read_bytes(path))


def read_csv(path: Path) -> Iterator[Block]:
    """Read a file of values separated by commas, semicolons, tabs or bars."""
    content = read_bytes(path)
    if is_workbook(content):
        return _read_workbook(path, content)
    text = _SEPARATOR_HINT.sub("", decode(path, content))
    return _read_sheet(delimited_rows(text))


def _read_workbook(path: Path, content: bytes) -> Iterator[Block]:
    if content.startswith(b"PK"):
        open_package(path, content, _MOST_XML_MIB).close()
    for name, rows in read_sheets(path, content).items():
        for number, block in enumerate(_read_sheet(rows)):
            if not number and not _UNNAMED_SHEET.fullmatch(name):
                title = Run(name, NO_OFFSET, block.runs[0].line)
                yield Block(Kind.HEADING, [title], level=1, sheet=name)
            yield block._replace(sheet=name)


def _read_sheet(rows: Iterable[list[str]]) -> Iterator[Block]:
    """Read a sheet's tables. The first line above each is a heading for all its rows."""
    previous = None
    for block in sheet_blocks(_number_rows(rows)):
        is_first = previous is None and block.kind is not Kind.ROW
        is_title = is_first or (previous is Kind.ROW and block.kind is Kind.LABEL)
        yield block._replace(kind=Kind.HEADING, level=2) if is_title else block
        previous = block.kind


def _number_rows(rows: Iterable[list[str]]) -> Iterator[Row]:
    for number, cells in enumerate(rows, 1):
        yield [(Run(text, NO_OFFSET, number),) if text else () for text in map(str.strip, cells)]
