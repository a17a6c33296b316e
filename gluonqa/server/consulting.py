"""What the server asks of a collection of documents."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from fastapi import HTTPException

from gluonqa.errors import InputError
from gluonqa.server.answering import Answerer
from gluonqa.server.messages import OpenQuery, Query, Search
lazy from gluonqa.documents.answers import CitedAnswer
lazy from gluonqa.documents.citations import describe_place, list_fields
lazy from gluonqa.documents.index import Index
lazy from gluonqa.documents.passages import Passage

_logger = logging.getLogger("gluonqa")


@dataclass(frozen=True)
class CollectionAnswerer(Answerer):
    """Also searches an index, and asks it the questions that come without a context."""

    index: Index = field(kw_only=True)

    def answer(self, queries: Sequence[OpenQuery]) -> list[str]:
        """Queries with a context share a batch, and the others go one by one."""
        from_texts = iter(super().answer([Query(**dict(q)) for q in queries if q.context]))
        return [next(from_texts) if q.context else self._consult(q) for q in queries]

    def search(self, searches: Sequence[Search]) -> list[str]:
        """Give each search's passages, as JSON."""
        with _hiding_paths():
            return [_cite(self.index.search(each.query, each.top_k)) for each in searches]

    def _consult(self, query: OpenQuery) -> str:
        options = query.top_k, self._cap(query), self._min_score(query)
        with _hiding_paths():
            return _cite(self.index.answer(query.question, self.reader, *options))


def _cite(found: Iterable[Passage | CitedAnswer]) -> str:
    return json.dumps([list_fields(each) | {"place": describe_place(each)} for each in found])


@contextmanager
def _hiding_paths() -> Iterator[None]:
    """Requests are checked beforehand, so the fault is the index's. Its message names the file."""
    try:
        yield
    except InputError as error:
        _logger.error("%s", error)
        raise HTTPException(500, "The server can't read its index. Its log says why.") from None
