"""Writing what was extracted: a row for each file, and four columns for each field."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gluonqa.data.predictions.receipts import keep_receipt
from gluonqa.data.predictions.table_files import ENCODERS
from gluonqa.documents.extraction import Field, Row, Value
from gluonqa.errors import InputError
from gluonqa.files import atomic_write_bytes

_ENDINGS = "", "_score", "_place", "_sentence"  # of a field's columns, in the order of a `Value`
_FORMATS = ".csv", ".tsv", ".xlsx", ".jsonl"
_BETWEEN_VALUES = " | "


def check_sheet(out: Path, fields: Sequence[Field]) -> None:
    """Refuse, before any work, a format that isn't written or columns of the same name."""
    if not fields:
        raise InputError('Name at least one field, as in --ask rent="How much is the rent?"')
    if out.suffix.lower() not in _FORMATS:
        raise InputError(f"Can't write {out}. End its name in {', '.join(_FORMATS)}.")
    ((name, count),) = Counter(_name_columns(fields)).most_common(1)
    if count > 1:
        raise InputError(f"Two columns would be named {name!r}. Give a field another name.")


def write_sheet(out: Path, fields: Sequence[Field], rows: Sequence[Row]) -> None:
    """Write the rows. Several values share a cell, or in JSON Lines make a list."""
    header, as_json = _name_columns(fields), out.suffix.lower() == ".jsonl"
    table: list[list[Any]] = [[row.source] for row in rows]
    for cells, row in zip(table, rows, strict=True):
        for field, values in zip(fields, row.values, strict=True):
            cells += _make_cells(values, as_lists=as_json and field.takes_all)
    if as_json:
        lines = (json.dumps(dict(zip(header, cells, strict=True))) for cells in table)
        content = "".join(f"{line}\n" for line in lines).encode()
    else:
        content = ENCODERS[out.suffix.lower()]([header, *table])
    atomic_write_bytes(out, content)
    keep_receipt(out, content, {})


def _name_columns(fields: Sequence[Field]) -> list[str]:
    return ["source", *(field.name + ending for field in fields for ending in _ENDINGS)]


def _make_cells(values: list[Value], as_lists: bool) -> list[Any]:
    columns = [[value[number] for value in values] for number in range(len(_ENDINGS))]
    if as_lists:
        return columns
    if len(values) > 1:
        return [_BETWEEN_VALUES.join(map(str, each)) for each in columns]
    return [each[0] if each else None for each in columns]
