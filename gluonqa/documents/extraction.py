"""Asking the same questions of every file."""

import hashlib
import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from gluonqa.data.sentences import find_sentence_around
from gluonqa.documents.answers import HITS_READ, CitedAnswer, answer_from, list_all_answers
from gluonqa.documents.citations import describe_place
from gluonqa.documents.collection import Collection
from gluonqa.documents.extraction_journal import Journal
from gluonqa.documents.index_file import FileEntry, IndexFile
from gluonqa.documents.index_updates import hash_file
from gluonqa.documents.queries import check_query
from gluonqa.documents.reading import read_passages
from gluonqa.documents.reranking import Ranker
from gluonqa.documents.retrieval import retrieve
from gluonqa.errors import InputError
from gluonqa.model.storage import hash_weights
from gluonqa.progress import pluralize, progress_bar, say
from gluonqa.reader import Reader
from gluonqa.reader.arguments import Options

_LIKELY = 0.5  # a value's least score by default, as a sheet is often used unread


class Field(NamedTuple):
    """A column of the sheet."""

    name: str
    question: str
    takes_all: bool = False  # whether it may have several values


class Value(NamedTuple):
    """What a file says for a field."""

    text: str
    score: float
    place: str
    sentence: str


class Row(NamedTuple):
    """A file, with each field's values. A field that it doesn't give has none."""

    source: str
    values: list[list[Value]]


class Extractor:
    """Reads each file by itself, so that no value comes from another."""

    def __init__(
        self,
        fields: Sequence[Field],
        reader: Reader,
        ranker: Ranker,
        max_answer_tokens: int | None = None,
        min_score: float | None = None,
    ) -> None:
        for name, question, _ in fields:
            check_query(question, f"The question for {name}", reader.model)
        self._fields, self._reader, self._ranker = fields, reader, ranker
        least = _LIKELY if min_score is None else min_score
        self._options = Options.for_model(reader.model, 1, max_answer_tokens, least)

    def fingerprint(self) -> str:
        """Hash all that decides a file's values, besides the file."""
        models = [hash_weights(each.model) for each in (self._reader, self._ranker.load()) if each]
        settings = self._fields, repr(self._options), self._reader.precision, version("gluonqa")
        return hashlib.sha256(json.dumps([models, settings]).encode()).hexdigest()

    def read_files(self, collection: Collection, journal: Journal) -> list[Row]:
        """Make a row for each file that can be read, from the journal if it has the file."""
        rows, resumed = [], 0
        for path in progress_bar(
            iterable=collection.files, desc="Extracting", unit="file", delay=1
        ):
            try:
                key = f"{path.name} {hash_file(path)}" if path.is_file() else ""
                if (values := journal.find(key)) is None:
                    journal.add(key, values := self._read_file(path))
                else:
                    resumed += 1
            except InputError as error:
                collection.skip(path, error)
            else:
                rows.append(Row(str(path), [[*map(Value._make, each)] for each in values]))
        if not rows:
            raise collection.explain_emptiness()
        say("\n".join(collection.describe_skipped()))
        if resumed:
            say(f"Took {pluralize(resumed, 'file')} from the run that was stopped.")
        return rows

    def _read_file(self, path: Path) -> list[list[Value]]:
        index = IndexFile.edit(None)
        index.put_file(FileEntry(path, path, Path()), read_passages(path))
        return [[*map(_describe, self._ask(index, field))] for field in self._fields]

    def _ask(self, index: IndexFile, field: Field) -> list[CitedAnswer]:
        hits = retrieve(index, self._ranker, field.question, HITS_READ, needs_match=False)
        answer = list_all_answers if field.takes_all else answer_from
        return answer(hits, field.question, self._reader, self._options)


def _describe(answer: CitedAnswer) -> Value:
    before, after = find_sentence_around(answer.passage.text, answer.start, answer.end)
    text, sentence = (" ".join(x.split()) for x in (answer.answer, before + answer.answer + after))
    return Value(text, round(answer.score, 4), describe_place(answer), sentence)
