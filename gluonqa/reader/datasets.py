"""Answering all the questions of a data set."""

from collections.abc import Sequence

from tqdm import tqdm

from gluonqa.data.examples import Example
from gluonqa.evaluation import Scores, score
from gluonqa.model.model import Model
from gluonqa.reader.arguments import check_question
from gluonqa.reader.reader import Answer, Reader


def predict(
    reader: Reader,
    examples: Sequence[Example],
    max_answer_tokens: int | None = None,
    min_score: float | None = 0,
) -> list[Answer | None]:
    """Each example's best answer, if it has one. A `min_score` of None lets a model abstain."""
    check_questions(examples, reader.model)
    pairs = [(each.question, each.context) for each in examples]
    answers = reader.answer_each(pairs, 1, max_answer_tokens, min_score)
    progress = tqdm(answers, "Answering", len(pairs), leave=False, unit="question", disable=None)
    return [found[0] if found else None for found in progress]


def check_questions(examples: Sequence[Example], model: Model, name: str = "The question") -> None:
    """Refuse any that the model can't take, by its id. A reader would give only its index."""
    for each in examples:
        check_question(each.question, f"{name} {each.id!r}", model)


def min_score_for_scoring(examples: Sequence[Example], asked: float | None) -> float | None:
    """Where every question has an answer, the best span is scored by default, as in SQuAD 1.1."""
    return 0 if asked is None and all(each.answers for each in examples) else asked


def answer_texts(examples: Sequence[Example], answers: Sequence[Answer | None]) -> dict[str, str]:
    """By id, as scoring takes them. No answer is the empty text."""
    pairs = zip(examples, answers, strict=True)
    return {each.id: found.answer if found else "" for each, found in pairs}


def score_answers(examples: Sequence[Example], answers: Sequence[Answer | None]) -> Scores:
    """Compute exact match and F1 of the answers, which are in the examples' order."""
    return score(examples, answer_texts(examples, answers))
