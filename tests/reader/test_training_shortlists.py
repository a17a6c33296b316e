"""Making a second stage's training set."""

import pytest

from gluonqa import Reader
from gluonqa.data.examples import Example, Gold
from gluonqa.data.formats import read_examples
from gluonqa.data.squad import write_squad
from gluonqa.reader.training_shortlists import Variations, shortlist_examples

BRIDGES = " ".join(f"The bridge {number} is red." for number in range(40))


def example(question, fact, answer):
    context = f"{BRIDGES} {fact} {BRIDGES.replace('red', 'old')}"
    start = context.index(answer)
    return Example(question, question, context, (Gold(answer, start, start + len(answer)),), "Town")


MILL = example("Who built the mill?", "The mill was built by Ada Moss.", "Ada Moss")
INN = example("When did the inn open?", "The inn opened in 1854.", "1854")


@pytest.fixture(scope="module")
def shortlist():
    reader = Reader.load(fast=True)
    return lambda *files, **options: shortlist_examples(reader, files, Variations(**options))


def test_answers_move_into_their_shortlists_which_an_ordinary_file_holds(shortlist, tmp_path):
    made = shortlist([MILL, INN], wrong_passages=1)
    assert [[each.context[a:b] for a, b in each.spans] for each in made] == [
        ["Ada Moss"],
        [],
        ["1854"],
        [],
    ]
    assert all(len(each.context) < len(MILL.context) / 2 for each in made)
    assert "Ada Moss" not in made[1].context
    write_squad(tmp_path / "out.json", made)
    assert set(read_examples(tmp_path / "out.json").examples) == set(made)


def test_a_wrong_passage_comes_from_the_questions_own_file(shortlist):
    assert all(each.answers for each in shortlist([MILL], [INN], wrong_passages=1))


def test_a_shortlist_without_the_answer_has_none_and_one_with_a_part_is_left_out(shortlist):
    far = example(MILL.question, "The mill was built by Ada Moss.", "25 is old")
    part = example(MILL.question, "The mill was built by Ada Moss.", f"{BRIDGES} The mill")
    assert [each.answers for each in shortlist([far, part])] == [()]


def test_questions_are_typed_hastily_and_sampled_by_context(shortlist):
    (made,) = shortlist([MILL, MILL, MILL], typed=1, per_context=1)
    assert made.question.startswith("who built")
    questions = {each.question for each in shortlist([INN] * 20, typed=1)}
    assert questions == {"when did the inn open", "when inn open"}


def test_sampled_sentences_follow_the_seed(shortlist):
    first, again, other = (shortlist([MILL], temperature=2, seed=seed) for seed in (0, 0, 1))
    assert first == again != other
