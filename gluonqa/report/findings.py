"""Running a reader on labelled questions, to collect what the report shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gluonqa.data.examples import Example
from gluonqa.evaluation import Scores, score
from gluonqa.evaluation.breakdowns import Table, break_down
from gluonqa.evaluation.mistakes import Kind, Mistake, Span, group_mistakes
from gluonqa.reader import Explanation, Reader
from gluonqa.reader.datasets import answer_texts, predict_for_scoring
from gluonqa.report.basis import describe_basis


class Explained(NamedTuple):
    """A question whose attention is drawn."""

    example: Example
    best: Span | None  # the answer, or the best guess of a model that gave none
    is_withheld: bool
    explanation: Explanation

    @property
    def focus(self) -> int:
        """The number, in the explanation's context, of the token in the middle of `best`."""
        middle = sum(self.best or ()) / 2
        return sum(each.end <= middle for each in self.explanation.context)


@dataclass(frozen=True)
class Findings:
    """A reader's scores, mistakes and sample explanations on one file of questions."""

    basis: dict[str, str]  # the settings behind the scores, by label
    scores: Scores
    unanswerable: int  # questions
    unanswered: int
    would_withhold: float | None  # percent, where a model that abstains was made to answer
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
    answers, would_withhold = predict_for_scoring(reader, examples, max_answer_tokens, min_score)
    spans = [(found.start, found.end) if found else None for found in answers]
    mistakes = group_mistakes(examples, spans)

    by_id = {each.id: (each, span) for each, span in zip(examples, spans, strict=True)}
    texts = answer_texts(examples, answers)
    wrong = {each.example.id for group in mistakes.values() for each in group}
    chosen = (
        chosen or [i for i in by_id if i not in wrong][:1] + [i for i in by_id if i in wrong][:1]
    )
    return Findings(
        basis=describe_basis(reader, examples, max_answer_tokens, min_score),
        scores=score(examples, texts),
        unanswerable=sum(not each.answers for each in examples),
        unanswered=spans.count(None),
        would_withhold=would_withhold,
        breakdowns=break_down(examples, texts),
        mistakes=mistakes,
        explained=[_explain(reader, *by_id[i], max_answer_tokens) for i in chosen],
    )


def _explain(reader: Reader, example: Example, given: Span | None, cap: int | None) -> Explained:
    pair, best = (example.question, example.context), given
    if given is None and (guesses := reader.answer(*pair, max_answer_tokens=cap, min_score=0)):
        best = guesses[0].start, guesses[0].end
    return Explained(example, best, given is None, reader.explain(*pair, max_answer_tokens=cap))
