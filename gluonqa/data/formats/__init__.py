"""Reading questions from SQuAD, flat-record and MRQA JSON, and from CSV and TSV."""

from collections.abc import Mapping
from pathlib import Path

from gluonqa.data.examples import Example
from gluonqa.data.formats.columns import Columns, parse_columns
from gluonqa.data.formats.dataset import Dataset, assemble
from gluonqa.data.formats.json_records import is_json, json_records
from gluonqa.data.formats.tables import table_records
from gluonqa.data.sources import read_text
from gluonqa.progress import say

__all__ = ["Dataset", "parse_columns", "read_data", "read_examples"]


def read_examples(
    path: Path, *, columns: Mapping[str, str] | None = None, need_answers: bool = True
) -> Dataset:
    """Read a file in any of the formats. `columns` maps our names to the file's own."""
    required = ("question", "context", "answer") if need_answers else ("question", "context")
    names = Columns(path, required, columns or {})
    text = read_text(path)
    records = json_records if is_json(path, text) else table_records
    return assemble(path, records(path, text, names), need_answers)


def read_data(
    path: Path, columns: Mapping[str, str] | None = None, need_answers: bool = True
) -> list[Example]:
    """For a command: the examples, after telling the user of any repairs."""
    dataset = read_examples(path, columns=columns, need_answers=need_answers)
    say(dataset.summary)
    return dataset.examples
