"""Saying where a passage or an answer is, in words and as JSON's fields."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gluonqa.data.sources import suffix
from gluonqa.documents.answers import CitedAnswer
from gluonqa.documents.passages import Passage

_HAVE_ROWS = ".csv", ".tsv"


def describe_place(found: Passage | CitedAnswer, with_source: bool = False) -> str:
    """Word a place, such as "page 3, Terms > Notice" or "staff.xlsx, sheet Leeds, row 12"."""
    passage, line = _unpack(found)
    source = passage.source if with_source else None
    if passage.sheet or suffix(Path(passage.source)) in _HAVE_ROWS:
        parts = [source, passage.sheet and f"sheet {passage.sheet}", line and f"row {line}"]
    elif line:
        parts = [f"{source}:{line}" if source else f"line {line}"]
    else:
        parts = [source, passage.page and f"page {passage.page}"]
    place = ", ".join(str(each) for each in [*parts, passage.heading] if each)
    return place + "; the file has changed since it was indexed" * passage.stale


def list_fields(found: Passage | CitedAnswer) -> dict[str, Any]:
    """Give a result's fields. A place that its format lacks is None."""
    passage, line = _unpack(found)
    fields = {
        "text": passage.text,
        "source": passage.source,
        "heading": passage.heading,
        "page": passage.page,
        "line": line,
        "sheet": passage.sheet,
        "stale": passage.stale,
        "score": found.score,
    }
    if isinstance(found, Passage):
        return fields
    _, start, end = found.location
    in_text = {"text_start": found.start, "text_end": found.end}
    return {"answer": found.answer, "start": start, "end": end} | fields | in_text


def tabulate_citations(answers: Sequence[CitedAnswer | None]) -> dict[str, list[str | None]]:
    """Make the columns that say where each answer of a table comes from."""
    return {
        "source": [each.source if each else None for each in answers],
        "place": [describe_place(each) if each else None for each in answers],
        "text": [each.passage.text if each else None for each in answers],
    }


def _unpack(found: Passage | CitedAnswer) -> tuple[Passage, int | None]:
    if isinstance(found, Passage):
        return found, found.line
    return found.passage, found.location.line
