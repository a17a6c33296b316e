"""Records from Excel's workbooks."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

lazy import python_calamine

from gluonqa.data.formats.cells import stringify
from gluonqa.data.formats.columns import Columns, Record
from gluonqa.data.formats.tables import find_headers, is_blank, table_records
from gluonqa.data.sources import check_size, report_read_errors
from gluonqa.errors import InputError

_ZIP = b"PK\x03\x04"
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # an .xls, or an .xlsx with a password


def is_workbook(content: bytes) -> bool:
    """Return whether the content begins as an .xlsx or an .xls file does."""
    return content.startswith((_ZIP, COMPOUND_FILE))


def workbook_records(path: Path, content: bytes, columns: Columns) -> Iterator[Record]:
    """Yield the records of the one visible sheet that has the required columns."""
    sheets = read_sheets(path, content)
    headers = find_headers(sheets, columns)
    if not headers:
        return
    name, header = next(iter(headers.items()))
    columns.require(header.names)
    rivals = [sheet for sheet, each in headers.items() if not columns.count_missing(each.names)]
    if len(rivals) > 1:
        raise InputError(
            f"{path}: both the sheets {rivals[0]!r} and {rivals[1]!r} could be meant. "
            "Hide the others, or save that one as a file of its own."
        )
    body = enumerate(sheets[name][header.number :], header.number + 1)
    rows = ((f"row {number}", cells) for number, cells in body if not is_blank(cells))
    yield from table_records(header, rows, columns)


def read_sheets(path: Path, content: bytes) -> dict[str, list[list[str]]]:
    """Read the rows of each visible sheet, from its first row and column."""
    try:
        if content.startswith(_ZIP):
            _check_archive(path, content)
        with python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            return {
                sheet.name: _read_rows(book, sheet.name)
                for sheet in book.sheets_metadata
                if sheet.typ == python_calamine.SheetTypeEnum.WorkSheet
                and sheet.visible == python_calamine.SheetVisibleEnum.Visible
            }
    except (python_calamine.CalamineError, RuntimeError) as error:  # zipfile's, for a password
        raise InputError(
            f"{path} can't be read as a workbook ({error}). "
            "Save it as .xlsx without a password, or as CSV."
        ) from None


def _check_archive(path: Path, content: bytes) -> None:
    with report_read_errors(path), zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()))
        if damaged := archive.testzip():  # as is one that is larger than it says
            raise zipfile.BadZipFile(f"in {damaged}")


def _read_rows(book: python_calamine.CalamineWorkbook, name: str) -> list[list[str]]:
    """Read a sheet's cells as text, repeating a vertically merged cell in each of its rows."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows = [
        [stringify(cell) or "" for cell in row] for row in sheet.to_python(skip_empty_area=False)
    ]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
