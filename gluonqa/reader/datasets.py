"""Answering all the questions of a data set."""

from collections.abc import Iterable, Sequence

from tqdm import tqdm

from gluonqa.data.examples import Example
from gluonqa.evaluation import Scores, score
from gluonqa.evaluation.abstention import measure_withheld
from gluonqa.model.model import Model
from gluonqa.reader.arguments import Pair, check_question
from gluonqa.reader.reader import Answer, Guess, Reader


def predict(
    reader: Reader,
    examples: Sequence[Example],
    max_answer_tokens: int | None = None,
    min_score: float | None = 0,
) -> list[Answer | None]:
    """Each example's best answer, if it has one. A `min_score` of None lets a model abstain."""
    check_questions(examples, reader.model)
    answers = reader.answer_each(list_pairs(examples), 1, max_answer_tokens, min_score)
    return [found[0] if found else None for found in show_progress(answers, len(examples))]


def guess(
    reader: Reader, examples: Sequence[Example], max_answer_tokens: int | None = None
) -> list[Guess]:
    """Each example's best answer, even where the model would abstain."""
    check_questions(examples, reader.model)
    guesses = reader.guess_each(list_pairs(examples), max_answer_tokens)
    return list(show_progress(guesses, len(examples)))


def predict_for_scoring(
    reader: Reader,
    examples: Sequence[Example],
    max_answer_tokens: int | None = None,
    min_score: float | None = None,
) -> tuple[list[Answer | None], float | None]:
    """Answer under `min_score_for_scoring`.

    Where that overrules a model's abstention, also give the percentage that it would withhold.
    """
    least = min_score_for_scoring(examples, min_score)
    if least == min_score or not reader.model.abstains:
        return predict(reader, examples, max_answer_tokens, least), None
    guesses = guess(reader, examples, max_answer_tokens)
    withheld = measure_withheld([each.margin for each in guesses], reader.model.null_threshold)
    return [each.answer for each in guesses], withheld


def list_pairs(examples: Iterable[Example]) -> list[Pair]:
    """Each example's question and context."""
    return [(each.question, each.context) for each in examples]


def show_progress[T](results: Iterable[T], total: int) -> Iterable[T]:
    """Pass on a result for each question, with a progress bar if there is a terminal."""
    return tqdm(results, "Answering", total, leave=False, unit="question", disable=None)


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


def score_guesses(examples: Sequence[Example], guesses: Sequence[Guess], model: Model) -> Scores:
    """Score the guesses as `evaluate` would score that model, which may withhold some."""
    abstains = model.abstains and min_score_for_scoring(examples, None) is None
    given = [None if abstains and x.margin < model.null_threshold else x.answer for x in guesses]
    return score_answers(examples, given)


def score_answers(examples: Sequence[Example], answers: Sequence[Answer | None]) -> Scores:
    """Compute exact match and F1 of the answers, which are in the examples' order."""
    return score(examples, answer_texts(examples, answers))
