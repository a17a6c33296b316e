"""The four kinds of table in reStructuredText."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from gluonqa.data.formats.delimited import delimited_rows
from gluonqa.documents.blocks import Block, Run, Runs, join_runs
from gluonqa.documents.formats.tables import Row, table_blocks
from gluonqa.documents.formats.verbatim import Aligner, Line, SourceText

_GRID_BORDER = re.compile(r"\+(?:[-=]++\+)++")
_SIMPLE_BORDER = re.compile(r"=++(?: ++=++)++")
_SPAN_UNDERLINE = re.compile(r"[- ]++")
_BULLET = re.compile(r"[-*+](?: ++|$)")
_COLUMN = re.compile(r"=++")


def read_drawn_table(source: SourceText, first: Line) -> tuple[Iterable[Block], int] | None:
    """Read the grid or simple table that starts on this line, if one does, and find its end."""
    if _GRID_BORDER.fullmatch(source.text, first.start, first.end):
        return _read_grid(source, first)
    if _SIMPLE_BORDER.fullmatch(source.text, first.start, first.end):
        return _read_simple(source, first)
    return None


def read_list_table(
    source: SourceText, body: Sequence[Line], options: Mapping[str, Runs]
) -> Iterator[Block]:
    """Read a list of rows, each of which is a list of cells."""
    rows: list[list[tuple[int, int]]] = [[]]  # the range of each cell
    cell_indent = None
    for line in body:
        start, end = line.start, line.end
        if line.indent == body[0].indent and (bullet := _BULLET.match(source.text, start, end)):
            rows.append([])
            start, cell_indent = bullet.end(), None
        indent = line.indent + start - line.start
        if cell_indent in (None, indent) and (bullet := _BULLET.match(source.text, start, end)):
            rows[-1].append((bullet.end(), end))
            cell_indent = indent
        elif start < end:
            rows[-1].append((rows[-1].pop()[0] if rows[-1] else start, end))
    cells = ([source.quote(*cell) for cell in row] for row in rows)
    return table_blocks(cells, _count_header_rows(options))


def read_csv_table(
    source: SourceText, start: int, end: int, options: Mapping[str, Runs]
) -> Iterator[Block]:
    """Read a table of comma-separated values."""
    aligner = Aligner(source, start, end)
    header = " ".join(join_runs(options.get("header", [])).split())
    names = next(delimited_rows(header), [])
    rows: list[Row] = [[[Run(name)] if name else [] for name in names]]
    for row in delimited_rows(source.text[start:end]):
        rows.append([aligner.align(" ".join(cell.split())) for cell in row])
    return table_blocks(rows, (_count_header_rows(options) or 0) + bool(names) or None)


def _count_header_rows(options: Mapping[str, Runs]) -> int | None:
    value = join_runs(options.get("header-rows", []))
    return int(value) if value.isdecimal() else None


def _read_grid(source: SourceText, first: Line) -> tuple[Iterable[Block], int]:
    rows: list[list[Line]] = [[]]
    edges = _find_all(source, first, "+")
    header_rows, end = None, first.end
    for line in source.lines(first.end):
        if line.follows_blank or source.text[line.start] not in "+|":
            break
        if _GRID_BORDER.fullmatch(source.text, line.start, line.end):
            header_rows = len(rows) if source.text[line.start + 1] == "=" else header_rows
            edges = sorted({*edges, *_find_all(source, line, "+")})
            rows.append([])
        else:
            rows[-1].append(line)
        end = line.end
    return table_blocks((_split_grid_row(source, row, edges) for row in rows), header_rows), end


def _find_all(source: SourceText, line: Line, marks: str) -> list[int]:
    return [at for at, mark in enumerate(source.text[line.start : line.end]) if mark in marks]


def _split_grid_row(source: SourceText, lines: Sequence[Line], edges: Sequence[int]) -> Row:
    cells: list[list[Runs]] = [[] for _ in edges]
    for line in lines:
        bars = _find_all(source, line, "|")
        if len(bars) == len(edges) and bars[-1] != edges[-1]:  # wide characters have shifted them
            walls = list(enumerate(bars))
        else:
            marks = {*_find_all(source, line, "|+")}
            walls = [(column, at) for column, at in enumerate(edges[:-1]) if at in marks]
            walls.append((len(edges), line.end - line.start - 1))
        for (column, left), (_, right) in pairwise(walls):
            start, end = line.start + left + 1, line.start + right
            if not (end - start > 2 and source.text[start:end] == "-" * (end - start)):
                cells[column].append(source.quote(start, end))
    return [_join_lines(cell) for cell in cells]


def _read_simple(source: SourceText, first: Line) -> tuple[Iterable[Block], int]:
    border = source.text[first.start : first.end]
    starts = [each.start() for each in _COLUMN.finditer(border)]
    rows: list[list[list[Runs]]] = []
    header_rows, end, is_closed = None, first.end, False
    for line in source.lines(first.end):
        margin = line.start - (line.indent - first.indent)
        wall = source.text[margin + starts[1] - 1 : min(margin + starts[1], line.end)]
        if line.follows_blank and (is_closed or wall.strip()):  # the text after an unclosed table
            break
        header_rows = len(rows) if is_closed else header_rows
        is_closed = bool(_SIMPLE_BORDER.fullmatch(source.text, line.start, line.end))
        if not is_closed and not _SPAN_UNDERLINE.fullmatch(source.text, line.start, line.end):
            if line.start < margin + starts[1] or not rows:  # or else the row above goes on
                rows.append([[] for _ in starts])
            edges = [line.start, *(max(margin + at, line.start) for at in starts[1:]), line.end]
            for cell, (left, right) in zip(rows[-1], pairwise(edges), strict=True):
                cell.append(source.quote(left, min(right, line.end)))
        end = line.end
    return table_blocks(([_join_lines(c) for c in row] for row in rows), header_rows), end


def _join_lines(lines: Iterable[Runs]) -> Runs:
    return [run for line in lines if line for run in (Run(" "), *line)][1:]
