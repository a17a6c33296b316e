"""Reading questions from JSON in its several layouts, and from CSV, TSV, XLSX and Parquet."""

from collections.abc import Mapping
from pathlib import Path

from gluonqa.data.examples import Example
from gluonqa.data.formats.columns import Columns, parse_columns
from gluonqa.data.formats.dataset import Dataset, assemble
from gluonqa.data.formats.json_records import json_records
from gluonqa.data.formats.records import read_records
from gluonqa.data.sources import read_bytes
from gluonqa.progress import say

__all__ = ["Dataset", "parse_columns", "read_data", "read_examples"]


def read_examples(
    path: Path,
    *,
    columns: Mapping[str, str] | None = None,
    need_answers: bool = True,
    skip_blank: bool = False,
    need_contexts: bool = True,
) -> Dataset:
    """Read a file of questions in any of the formats.

    Args:
        path: The file, which may be gzipped.
        columns: The file's names for our columns, such as {"question": "Frage"}.
        need_answers: Whether the file must have a column of answers.
        skip_blank: Whether to leave out the questions whose answer is blank.
        need_contexts: Whether it must have contexts. Any that is missing is then empty.
    """
    required = ["question", *["context"] * need_contexts, *["answer"] * need_answers]
    names = Columns(path, required, columns or {})
    records = read_records(path, read_bytes(path), names, json_records)
    return assemble(path, records, need_answers, skip_blank, need_contexts)


def read_data(path: Path, columns: Mapping[str, str] | None = None) -> list[Example]:
    """Call `read_examples`, log its summary of any repairs, and return the examples alone."""
    dataset = read_examples(path, columns=columns)
    say(dataset.summary)
    return dataset.examples
