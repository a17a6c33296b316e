"""From a file's records to its questions, each once and with an id of its own."""

import reprlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gluonqa.data.formats.answers import Label, parse_answers
from gluonqa.data.formats.columns import Record
from gluonqa.data.formats.markers import strip_marker
from gluonqa.data.formats.summary import Note, Summary
from gluonqa.data.tokens import has_tokens
from gluonqa.errors import InputError

MAX_CHARACTERS = 1_000_000  # in a context, or any other field


@dataclass(slots=True)
class Question:
    """A question whose answers aren't yet placed in its context."""

    id: str
    text: str
    context: str
    title: str
    labels: list[Label]
    note: Note | None  # why it has no labels
    number: int  # its row's position in the file, from 1
    place: str
    records: list[Record]  # the rows that give it, if the file is flat


def parse_questions(
    path: Path, records: Iterable[Record], summary: Summary, need_contexts: bool
) -> list[Question]:
    """Parse each record. Those that lack a question or a needed context are only noted."""
    questions = []
    contexts: dict[str, str] = {}
    for number, record in enumerate(records, 1):
        place, fields = record.place, record.fields
        try:
            if name := _read_field(fields, "id").strip():
                place += f" (id {name[:40]!r})"
            text, written = _read_field(fields, "question"), _read_field(fields, "context")
            if (context := contexts.get(written)) is None:
                context = strip_marker(written)
                context = contexts[written] = context if has_tokens(context) else ""
            if (need_contexts and not context) or not has_tokens(text):
                summary.add(Note.NO_CONTEXT if has_tokens(text) else Note.NO_QUESTION, place)
                continue
            title = _read_field(fields, "title").strip()
            labels, note = parse_answers(fields, context)
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}") from None
        rows = [record] if record.cells else []
        questions.append(
            Question(name, text.strip(), context, title, labels, note, number, place, rows)
        )
    return questions


def _read_field(fields: dict[str, Any], column: str) -> str:
    value = fields.get(column, "")
    if type(value) is str and len(value) <= MAX_CHARACTERS:
        return value
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InputError(
            f"the {column} is {reprlib.repr(value)[:80]}, not text. "
            f"Give each question a record of its own, with the {column} as one string."
        )
    if len(value) > MAX_CHARACTERS:
        raise InputError(
            f"the {column} has {len(value):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it."
        )
    return str(value)


def merge_rows(questions: list[Question], summary: Summary) -> list[Question]:
    """Join the rows of a file that has one for each gold answer.

    Without ids, a row that is repeated may be only that, so they are joined if any answers differ.
    """
    if len({each.id for each in questions}) == len(questions):
        return questions
    firsts: dict[tuple[str, str, str], Question] = {}
    pairs = [(firsts.setdefault((q.id, q.text, q.context), q), q) for q in questions]
    flattened = any(first.labels != each.labels for first, each in pairs)
    kept = []
    for first, each in pairs:
        if first is each or not (each.id or flattened):
            kept.append(each)
            continue
        summary.add(Note.MERGED, each.place)
        first.labels += each.labels
        first.records += each.records
        if first.labels or first.note is Note.BLANK:
            first.note = None if first.labels else each.note
    return kept


def make_ids_unique(questions: list[Question], summary: Summary) -> frozenset[str]:
    """Name every question, and return the ids that depend on the order of the rows.

    The first holder of an id keeps it, and no new id is one that the file uses.
    """
    holders = {each.id: each for each in reversed(questions)}
    file_has_ids = any(holders)
    copies: Counter[str] = Counter()
    positional = set()
    for each in questions:
        if each.id and holders[each.id] is each:
            continue
        if file_has_ids:
            summary.add(Note.REPEATED_ID if each.id else Note.NO_ID, each.place)
        stem = name = each.id or f"question-{each.number}"
        while name in holders:
            copies[stem] += 1
            name = f"{stem}#{copies[stem] + 1}"
        positional |= {each.id or name, name}
        each.id = name
    return frozenset(positional)
