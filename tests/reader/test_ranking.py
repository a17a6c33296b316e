"""Copies and unrelated texts move no answer and no score, and filler is no answer."""

import pytest

QUESTION = "When was the mill built?"
MILL = "The mill was built in 1854."
BRIDGE = "The bridge near the mill was built in 1901."


def ask_across(reader, question, texts, top_k=1):
    named = {str(n): text for n, text in enumerate(texts)}
    answers = reader.answer_across(question, named, top_k, min_score=0)
    return [(each.answer, pytest.approx(each.score, rel=1e-4)) for each in answers]


@pytest.mark.parametrize("question", [QUESTION, "When did the queen die?"])
@pytest.mark.parametrize("copies", [100, 1000])
def test_copies_of_a_text_leave_its_score_alone(bundled, question, copies):
    (once,) = bundled.answer(question, MILL, min_score=0)
    assert ask_across(bundled, question, [MILL] * copies) == [("1854", once.score)]


@pytest.mark.parametrize(
    "others",
    [
        [BRIDGE] * 10,
        [f"{BRIDGE} It has {n} arches." for n in range(10)],
        [f"Note {n}: the ferry first sailed in {1700 + n}." for n in range(200)],
    ],
    ids=["copies", "near copies", "unrelated"],
)
def test_other_texts_neither_outvote_an_answer_nor_take_from_its_score(bundled, others):
    (alone,) = bundled.answer(QUESTION, MILL)
    assert ask_across(bundled, QUESTION, [MILL, *others]) == [("1854", alone.score)]
    assert ask_across(bundled, QUESTION, [*others, MILL]) == [("1854", alone.score)]


@pytest.mark.parametrize("separator", [" ", "\n", "\r\n\r\n"])
@pytest.mark.parametrize(
    ("once", "repeated"),
    [
        ([MILL], [MILL] * 1000),
        ([MILL, BRIDGE], [MILL] + [BRIDGE] * 10),
        ([BRIDGE, MILL], [BRIDGE] * 10 + [MILL]),
        ([MILL, BRIDGE], [MILL, BRIDGE] * 50),
    ],
)
def test_repeats_inside_a_text_change_nothing(bundled, separator, once, repeated):
    (expected,) = bundled.answer(QUESTION, " ".join(once))
    context = separator.join(repeated)
    (found,) = bundled.answer(QUESTION, context)
    assert found.answer == context[found.start : found.end] == "1854"
    assert found.score == pytest.approx(expected.score, rel=1e-4)


def test_a_short_repeat_about_something_else_is_still_read(bundled):
    same = "It was built by Ada Moss."
    context = f"The mill is red. {same} The pier is long. The tower is tall. {same}"
    (found,) = bundled.answer("Who built the tower?", context)
    assert found.start == context.rindex("Ada Moss")


def test_an_answer_does_not_run_from_one_mention_to_the_next(bundled):
    context = " ".join(f"Note {n}. {MILL}" for n in range(100))
    assert all(each.answer.count("1854") < 2 for each in bundled.answer(QUESTION, context, 20))


def test_no_entry_is_a_function_word_or_punctuation(bundled):
    context = "It was in 1854, and by then the mill, which is red, was built of stone."
    answers = [each.answer for each in bundled.answer(QUESTION, context, 50, max_answer_tokens=1)]
    assert answers[0] == "1854"
    assert sorted(answers) == ["1854", "built", "mill", "red", "stone"]


def test_a_text_of_nothing_but_filler_adds_no_entry(bundled):
    found = ask_across(bundled, QUESTION, ["* * *", "1854", "The."], top_k=5)
    assert [answer for answer, _ in found] == ["1854"]
