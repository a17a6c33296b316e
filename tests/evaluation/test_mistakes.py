import pytest

from gluonqa.data.examples import Example, Gold
from gluonqa.evaluation.mistakes import Kind, group_mistakes

TEXT = "🙂 Rain fell. The old stone mill opened in 1854, near J. Street. It closed later."


def span(words, text=TEXT):
    return words and (text.index(words), text.index(words) + len(words))


def grouped(predicted, *golds, text=TEXT):
    answers = (Gold(each, *(span(each, text) if each in text else (None, None))) for each in golds)
    return group_mistakes([Example("1", "What?", text, tuple(answers))], [span(predicted, text)])


@pytest.mark.parametrize(
    ("predicted", "golds", "kind"),
    [
        ("stone mill opened", ["stone mill"], Kind.TOO_LONG),
        ("mill", ["stone mill"], Kind.TOO_SHORT),
        ("old stone", ["stone mill"], Kind.OVERLAPPING),
        (",", ["1854"], Kind.SAME_SENTENCE),
        ("old", ["Street"], Kind.SAME_SENTENCE),
        ("It", ["Street."], Kind.ELSEWHERE),
        ("Rain", ["stone mill"], Kind.ELSEWHERE),
        (None, ["mill"], Kind.NO_ANSWER_GIVEN),
        ("mill", [], Kind.UNANSWERABLE),
        ("mill", ["a factory"], Kind.GOLD_NOT_IN_PASSAGE),
    ],
)
def test_a_mistake_is_named_by_how_its_spans_relate(predicted, golds, kind):
    assert list(grouped(predicted, *golds)) == [kind]


@pytest.mark.parametrize(
    ("predicted", "nearest", "other", "kind"),
    [
        ("mill", "stone mill", "later", Kind.TOO_SHORT),
        ("stone mill opened in", "old stone mill opened in", "stone mill", Kind.TOO_SHORT),
        ("stone mill opened in", "mill opened in 1854", "mill", Kind.OVERLAPPING),
        ("stone mill opened", "stone mill", "mill", Kind.TOO_LONG),
        ("old", "Street", "fell", Kind.SAME_SENTENCE),
        ("Rain", "old", "later", Kind.ELSEWHERE),
    ],
)
def test_the_nearest_gold_has_the_best_f1_or_else_the_nearest_place(
    predicted, nearest, other, kind
):
    for golds in (nearest, other), (other, nearest):
        (mistake,) = grouped(predicted, *golds)[kind]
        assert mistake.gold == span(nearest)


@pytest.mark.parametrize(
    ("between", "kind"),
    [
        (" left. then came ", Kind.ELSEWHERE),
        (" left in 1854.[2] Then came ", Kind.ELSEWHERE),
        ("。", Kind.ELSEWHERE),
        (" left St. Louis with ", Kind.SAME_SENTENCE),
        (" and others" * 40 + " met ", Kind.SAME_SENTENCE),
    ],
)
def test_two_spans_share_a_sentence_unless_one_starts_between_them(between, kind):
    text = f"ada{between}moss"
    assert list(grouped("ada", "moss", text=text)) == [kind]
    assert list(grouped("moss", "ada", text=text)) == [kind]


def test_what_scoring_accepts_is_no_mistake():
    assert grouped("The old stone mill", "old stone mill") == grouped(None) == {}
