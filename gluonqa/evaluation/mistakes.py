"""Wrong answers, by how they relate to the gold span."""

import bisect
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

from gluonqa.data.examples import Example, Gold
from gluonqa.data.sentences import sentence_starts
from gluonqa.evaluation.scores import score

Span = tuple[int, int]  # in characters, with the end exclusive


class Kind(Enum):
    """The kinds of wrong answer, from the nearest miss to those with no two spans to compare."""

    TOO_LONG = "The prediction holds the gold answer, and more."
    TOO_SHORT = "The prediction is a part of the gold answer."
    OVERLAPPING = "The two share some words, and each has others."
    SAME_SENTENCE = "The two are apart, in one sentence."
    ELSEWHERE = "The prediction is in another sentence."
    NO_ANSWER_GIVEN = "The question has an answer, and the model gave none."
    UNANSWERABLE = "The question has no answer, and the model gave one."
    GOLD_NOT_IN_PASSAGE = "No gold answer is a span of the passage."


class Mistake(NamedTuple):
    """A wrongly answered question, with the predicted and the gold span in characters."""

    example: Example
    predicted: Span | None
    gold: Span | None  # of several, the one against which the prediction has the highest F1


def group_mistakes(
    examples: Sequence[Example], predictions: Sequence[Span | None]
) -> dict[Kind, list[Mistake]]:
    """Group the predictions that aren't an exact match by kind. Empty groups are left out."""
    groups: dict[Kind, list[Mistake]] = {kind: [] for kind in Kind}
    for example, predicted in zip(examples, predictions, strict=True):
        answer = example.context[slice(*predicted)] if predicted else ""
        if not score([example], {example.id: answer}).exact_match:
            kind, gold = _find_nearest(example, predicted)
            groups[kind].append(Mistake(example, predicted, gold))
    return {kind: mistakes for kind, mistakes in groups.items() if mistakes}


def _find_nearest(example: Example, predicted: Span | None) -> tuple[Kind, Span | None]:
    """Rank the gold spans by F1, then by the kind of miss, then by how far away they start."""
    golds, context = example.spans, example.context
    if not golds:
        return Kind.GOLD_NOT_IN_PASSAGE if example.answers else Kind.UNANSWERABLE, None
    if predicted is None:
        return Kind.NO_ANSWER_GIVEN, golds[0]
    sentences = sentence_starts(context)
    kinds = {gold: _relate(predicted, gold, sentences) for gold in golds}

    def rank(gold: Span) -> tuple[float, int, int]:
        alone = replace(example, answers=(Gold(context[slice(*gold)], *gold),))
        f1 = score([alone], {example.id: context[slice(*predicted)]}).f1
        return -f1, list(Kind).index(kinds[gold]), abs(gold[0] - predicted[0])

    nearest = min(golds, key=rank)
    return kinds[nearest], nearest


def _relate(predicted: Span, gold: Span, sentences: Sequence[int]) -> Kind:
    if predicted[0] <= gold[0] and gold[1] <= predicted[1]:
        return Kind.TOO_LONG
    if gold[0] <= predicted[0] and predicted[1] <= gold[1]:
        return Kind.TOO_SHORT
    (_, first_end), (second_start, _) = sorted([predicted, gold])
    if second_start < first_end:
        return Kind.OVERLAPPING
    together = bisect.bisect(sentences, first_end - 1) == bisect.bisect(sentences, second_start)
    return Kind.SAME_SENTENCE if together else Kind.ELSEWHERE
