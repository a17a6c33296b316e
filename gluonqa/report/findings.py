"""Running a reader on labelled questions, to collect what the report shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gluonqa.data.examples import Example
from gluonqa.evaluation import Scores, score
from gluonqa.evaluation.breakdowns import Table, break_down
from gluonqa.evaluation.mistakes import Kind, Mistake, Span, group_mistakes
from gluonqa.reader import Explanation, Reader
from gluonqa.reader.datasets import answer_texts, min_score_for_scoring, predict


class Explained(NamedTuple):
    """A question whose attention is drawn, with its predicted span."""

    example: Example
    predicted: Span | None
    explanation: Explanation


@dataclass(frozen=True)
class Findings:
    """A reader's scores, mistakes and sample explanations on one file of questions."""

    scores: Scores
    breakdowns: dict[str, Table]
    mistakes: dict[Kind, list[Mistake]]
    explained: list[Explained]


def analyze_reader(
    reader: Reader,
    examples: Sequence[Example],
    chosen: Sequence[str] = (),
    max_answer_tokens: int | None = None,
    min_score: float | None = None,
) -> Findings:
    """Answer the questions, score the answers, group the mistakes and explain a few.

    Args:
        reader: The reader to analyze.
        examples: The questions, with their gold answers.
        chosen: The ids to explain. The default is the first right and the first wrong answer.
        max_answer_tokens: A cap on an answer's length, in place of the model's own.
        min_score: The score below which no answer is given. See `min_score_for_scoring`.
    """
    answers = predict(
        reader, examples, max_answer_tokens, min_score_for_scoring(examples, min_score)
    )
    spans = [(found.start, found.end) if found else None for found in answers]
    mistakes = group_mistakes(examples, spans)

    by_id = {each.id: (each, span) for each, span in zip(examples, spans, strict=True)}
    texts = answer_texts(examples, answers)
    wrong = {each.example.id for group in mistakes.values() for each in group}
    chosen = (
        chosen or [i for i in by_id if i not in wrong][:1] + [i for i in by_id if i in wrong][:1]
    )
    explained = [
        Explained(each, span, reader.explain(each.question, each.context, max_answer_tokens))
        for each, span in (by_id[i] for i in chosen)
    ]
    return Findings(score(examples, texts), break_down(examples, texts), mistakes, explained)
