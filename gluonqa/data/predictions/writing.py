"""Writing a model's answers, as SQuAD's JSON or as a table."""

import gzip
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from gluonqa.data.examples import Example
from gluonqa.data.formats import Dataset
from gluonqa.data.formats.columns import (
    OUTPUT_COLUMNS,
    Record,
    is_prediction_column,
    normalize_name,
)
from gluonqa.data.predictions.receipts import hash_question, keep_receipt
from gluonqa.data.predictions.table_files import ENCODERS, XLSX_ROWS, Table
from gluonqa.data.sources import suffix
from gluonqa.errors import InputError
from gluonqa.files import atomic_write_bytes

type Columns = Mapping[str, Sequence[Any]]  # by name, with a cell for each example

_UNWRITTEN = (".xls", ".xlsb", ".xlsm", ".ods", ".arrow", ".feather")  # tables, but not ours


class Prediction(Protocol):
    """The fields of an answer that are written, as `gluonqa.Answer` has them."""

    @property
    def answer(self) -> str:
        """The answer's text, which is `context[start:end]`."""

    @property
    def start(self) -> int:
        """The offset of its first character in the context."""

    @property
    def end(self) -> int:
        """The offset after its last character."""

    @property
    def score(self) -> float:
        """The probability that it is correct."""


def check_format(path: Path, dataset: Dataset) -> None:
    """Refuse, before any work, a format that we don't write or that can't hold the answers."""
    if suffix(path) in _UNWRITTEN:
        raise InputError(f"Can't write {path}. End its name in .json, {', '.join(ENCODERS)}.")
    rows = max(len(dataset.examples), sum(map(len, dataset.rows.values())))
    if suffix(path) == ".xlsx" and rows >= XLSX_ROWS:
        raise InputError(f"{path} can't hold {rows:,} rows. End its name in .csv or .parquet.")


def write_predictions(
    path: Path,
    dataset: Dataset,
    answers: Sequence[Prediction | None],
    citations: Columns | None = None,
) -> None:
    """Write a table if the path's ending names one, and otherwise JSON. None is no answer.

    A table also gets any `citations`, and the other columns of the dataset's file.
    """
    examples = dataset.examples
    pairs = list(zip(examples, answers, strict=True))
    if encode := ENCODERS.get(suffix(path)):
        content = encode(_tabulate(pairs, dataset.rows, citations or {}))
        positional = frozenset[str]()  # a row has its question, and keeps it when it is edited
    else:
        texts = {example.id: found.answer if found else "" for example, found in pairs}
        indent = None if suffix(path) == ".jsonl" else 2
        content = f"{json.dumps(texts, indent=indent)}\n".encode()
        positional = dataset.positional_ids
    try:
        atomic_write_bytes(
            path, gzip.compress(content) if path.suffix.lower() == ".gz" else content
        )
    except OSError as error:
        raise InputError(
            f"Can't write {path}: {error.strerror or error}. Choose another place."
        ) from None
    hashes = {e.id: hash_question(e.question, e.context) for e in examples if e.id in positional}
    keep_receipt(path, content, hashes)


def _tabulate(
    pairs: list[tuple[Example, Prediction | None]],
    rows: dict[str, list[Record]],
    citations: Columns,
) -> Table:
    """Our columns, then the user's, with a row for each of theirs."""
    header = [*OUTPUT_COLUMNS, *citations]
    kept = _name_kept_columns([record for records in rows.values() for record in records], header)
    table: Table = [[*header, *kept.values()]]
    for number, (example, found) in enumerate(pairs):
        ours: list[Any] = [example.id, example.question, "", None, None, None]
        if found:
            ours[2:] = found.answer, float(found.score), int(found.start), int(found.end)
        ours += [column[number] for column in citations.values()]
        theirs = [record.cells for record in rows.get(example.id, ())] or [{}]
        table += ([*ours, *map(cells.get, kept)] for cells in theirs)
    return table


def _name_kept_columns(records: list[Record], header: list[str]) -> dict[str, str]:
    """The user's columns, each with a name that can't be taken for one of ours."""
    theirs = dict.fromkeys(name for record in records for name in record.cells)
    roles = {name: ours for record in records for ours, name in record.names.items()}
    kept: dict[str, str] = {}
    for name in theirs:
        if normalize_name(name) in ("id", "question") and roles.get(name) == normalize_name(name):
            continue
        if not name.strip() and not any(record.cells.get(name) for record in records):
            continue
        renamed = name
        if normalize_name(name) == "answer" and roles.get(name) == "answer":
            renamed = "gold_answer"
        elif normalize_name(name) in header or is_prediction_column(name):
            renamed = f"input_{name}"
        while renamed != name and (renamed in theirs or renamed in kept.values()):
            renamed = f"input_{renamed}"
        kept[name] = renamed
    return kept
