"""What the server asks of its reader."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gluonqa.reader import Reader
from gluonqa.reader.arguments import check_question
from gluonqa.reader.reader import select_answers
from gluonqa.server.messages import Asked, Found, OpenQuery, Query, Question, convert_explanation

_FIELDS = tuple(Found.model_fields)


@dataclass(frozen=True)
class Answerer:
    """Gives responses' JSON. Its options hold where a request has none of its own."""

    reader: Reader
    max_answer_tokens: int | None = None
    min_score: float | None = None

    def check(self, asked: Asked, name: str = "The question") -> None:
        """Refuse a question that is too long for the model, before it joins a batch."""
        check_question(asked.question, name, self.reader.model)

    def answer(self, queries: Sequence[Query]) -> list[str]:
        """Queries with any `top_k` and `min_score` share a batch: both only cut a ranking.

        Only those with no `min_score` at all go apart, as for them a model may abstain.
        """
        groups = defaultdict(list)
        for query in queries:
            groups[self._cap(query), None if self._min_score(query) is None else 0].append(query)
        responses = {}
        for (cap, least), group in groups.items():
            pairs = [(each.question, each.context) for each in group]
            found = self.reader.answer_batch(pairs, max(each.top_k for each in group), cap, least)
            for query, answers in zip(group, found, strict=True):
                kept = select_answers(answers, query.top_k, self._min_score(query))
                responses[query] = json.dumps([{f: getattr(a, f) for f in _FIELDS} for a in kept])
        return [responses[query] for query in queries]

    def explain(self, questions: Sequence[Question]) -> list[str]:
        """Give each question's attention maps, as JSON."""
        found = (self.reader.explain(q.question, q.context, self._cap(q), q.at) for q in questions)
        return [convert_explanation(each).model_dump_json() for each in found]

    def _min_score(self, query: OpenQuery) -> float | None:
        return self.min_score if query.min_score is None else query.min_score

    def _cap(self, asked: Asked) -> int | None:
        return asked.max_answer_tokens or self.max_answer_tokens
