"""From a file's records to checked examples."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gluonqa.data.examples import Example, Gold
from gluonqa.data.formats.cells import TypedCell
from gluonqa.data.formats.columns import Record
from gluonqa.data.formats.markers import is_marker
from gluonqa.data.formats.offsets import OffsetConvention, infer_conventions, place_answer
from gluonqa.data.formats.questions import Question, make_ids_unique, merge_rows, parse_questions
from gluonqa.data.formats.ranges import are_ranges, parse_ranges
from gluonqa.data.formats.summary import Note, Summary
from gluonqa.errors import InputError


@dataclass(frozen=True, slots=True)
class Dataset:
    """A file's examples, with the original rows and a summary of what was repaired."""

    path: Path
    examples: list[Example]
    summary: str  # what was repaired, ambiguous or left out; empty for a clean file
    rows: dict[str, list[Record]]  # by id, if the file is a table or flat records
    positional_ids: frozenset[str]  # which change when the rows are sorted


def assemble(
    path: Path, records: Iterable[Record], need_answers: bool, skip_blank: bool, need_contexts: bool
) -> Dataset:
    """Merge a file's records into examples with unique ids, and locate their answers.

    Args:
        path: The file, for messages.
        records: Its questions, as it has them.
        need_answers: Whether to report problems with the answers, rather than ignore them.
        skip_blank: Whether to leave out the questions whose answer is blank.
        need_contexts: Whether to leave out those whose context is.
    """
    summary = Summary()
    questions = parse_questions(path, records, summary, need_contexts)
    if are_ranges((each.labels, each.context) for each in questions):
        for each in questions:
            if (ranges := parse_ranges(each.labels)) is not None:
                each.labels, each.note = ranges, None if ranges else Note.BLANK
    questions = merge_rows(questions, summary)
    positional_ids = make_ids_unique(questions, summary)
    conventions = infer_conventions([(a, each.context) for each in questions for a in each.labels])
    has_markers = any(each.note is Note.MARKER for each in questions)
    examples = []
    for each in questions:
        blank = each.note is Note.BLANK
        if blank and skip_blank:
            summary.add(Note.BLANK_SKIPPED, each.place)
            continue
        try:
            golds, notes = _place_answers(each, conventions)
        except InputError as error:
            if need_answers:
                raise InputError(f"{path}, {each.place}: {error}") from None
            golds, notes = (), set()
        if has_markers and any(a.start is None and is_marker(a.text, "") for a in each.labels):
            notes.add(Note.MAYBE_MARKER)
        for note in notes if need_answers else ():
            summary.add(note, each.place)
        examples.append(Example(each.id, each.text, each.context, golds, each.title, blank))
    if not examples:
        reasons = summary.describe(path, 0) or f"{path} holds no questions"
        wanted = "context and its answer" if questions else "context"
        raise InputError(f"{reasons}. Give at least one question with its {wanted}.")
    if need_answers and not any(each.labels for each in questions):
        for each in questions:
            summary.add(Note.NO_ANSWERS, each.place)
    rows = {each.id: each.records for each in questions if each.records}
    return Dataset(path, examples, summary.describe(path, len(examples)), rows, positional_ids)


def _place_answers(
    question: Question, conventions: list[OffsetConvention]
) -> tuple[tuple[Gold, ...], set[Note]]:
    golds = []
    notes = {question.note} if question.note else set()
    for label in question.labels:
        gold, note = place_answer(label, question.context, conventions)
        if isinstance(gold.text, TypedCell):
            gold = Gold(str(gold.text), gold.start, gold.end)
            note = Note.CONVERTED if note is Note.NOT_FOUND else note
        golds.append(gold)
        if note:
            notes.add(note)
    if notes and any(gold.start is not None for gold in golds):
        notes -= {Note.NOT_FOUND, Note.CONVERTED}  # these are other wordings that scoring accepts
    return tuple(golds), notes
