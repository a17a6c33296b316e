import numpy as np
import pytest

from gluonqa.config import preset, with_overrides
from gluonqa.data.examples import Example, Gold
from gluonqa.data.teacher import (
    NULL_POSITION,
    TeacherLogits,
    question_key,
    read_teacher_logits,
    write_teacher_logits,
)
from gluonqa.errors import InputError
from gluonqa.training.corpus import Corpus
from gluonqa.training.items import NO_ANSWER, Item
from gluonqa.training.loss import SpanLoss


def example(context, answer, question="Which one?", document=""):
    start = context.find(answer)
    gold = Gold(answer, start, start + len(answer)) if start >= 0 else Gold(answer, None, None)
    return Example("id", question, context, (gold,) if answer else (), document)


def corpus_of(examples, name="rnet", logits_by_question=None, **settings):
    config = with_overrides(preset(name), settings)
    return Corpus(examples, config.training, config.model.null_answer, logits_by_question)


def text(corpus, ids):
    return " ".join(corpus.words[i] for i in ids)


def numbered(count, prefix="w"):
    return " ".join(f"{prefix}{i}" for i in range(count))


def test_an_epoch_has_every_item_once_in_batches_of_similar_length():
    corpus = corpus_of([example(numbered(n), "w0") for n in range(1, 101)], batch_size=8)
    lengths = [[len(item.context) for item in batch] for batch in corpus.epoch(0)]
    assert len(lengths) == corpus.steps_per_epoch == 13
    assert [n for batch in sorted(lengths) for n in batch] == list(range(1, 101))
    assert lengths != [[len(item.context) for item in batch] for batch in corpus.epoch(1)]


def test_a_long_context_is_cut_to_a_window_that_moves_around_the_answer():
    corpus = corpus_of([example(numbered(5000), "w4000 w4001")], max_context_tokens=50)
    items = [corpus.epoch(number)[0][0] for number in range(10)]
    assert {len(each.context) for each in items} == {50}
    assert {text(corpus, i.context[i.first : i.last + 1]) for i in items} == {"w4000 w4001"}
    assert len({each.first for each in items}) > 5


def test_only_the_short_epochs_have_the_narrower_windows():
    examples = [example(numbered(90), "w40")]
    corpus = corpus_of(examples, short_epochs=2, short_context_tokens=20)
    assert [len(corpus.epoch(number)[0][0].context) for number in range(4)] == [20, 20, 90, 90]
    assert corpus.summary.endswith("Epochs in windows of 20 tokens: 2 of 10.")
    corpus = corpus_of(examples, short_epochs=1, max_context_tokens=10)
    assert len(corpus.epoch(0)[0][0].context) == 10


def test_the_summary_counts_all_that_is_cut_or_left_out():
    examples = [
        example("a b c", "b", question=numbered(40)),
        example(numbered(500), "w7"),
        example("a b c", ""),
        example("a b c", "z"),
    ]
    assert corpus_of(examples).summary == (
        "Training on 2 questions; 1 in windows of 400 tokens; 1 with the question cut to 30 "
        "tokens; 1 more left out as unanswerable; 1 more left out with no answer in the context."
    )
    assert corpus_of(examples, "compact").items[1].first == NO_ANSWER
    with pytest.raises(InputError, match="No training question has an answer"):
        corpus_of(examples[2:], "compact")


def test_the_cap_covers_99_percent_of_the_answers():
    examples = [example(numbered(300), numbered(n)) for n in range(1, 201)]
    assert corpus_of(examples).max_answer_tokens == 198


def test_hard_negatives_come_from_the_same_document_and_lack_the_answer():
    examples = [
        example(f"{document} has {thing}", thing, f"{document} {thing}", document)
        for document in ("north", "south")
        for thing in numbered(8).split()
    ]
    corpus = corpus_of(examples, "compact", wrong_passages=2, other_cases=0)
    wrong = [i for batch in corpus.epoch(0) for i in batch if i.first == NO_ANSWER]
    assert len(wrong) == 32
    for item in wrong:
        assert item.question[0] in item.context
        assert item.question[1] not in item.context


def test_case_augmentation_rewrites_the_words_and_keeps_the_answer():
    examples = [example("Ada Lane", "Lane", "Which Street")] * 200
    corpus = corpus_of(examples, "compact", wrong_passages=0, other_cases=0.5)
    items = [item for batch in corpus.epoch(0) for item in batch]
    assert {(text(corpus, i.question), text(corpus, i.context[i.first :])) for i in items} == {
        ("Which Street", "Lane"),
        ("which street", "Lane"),
        ("which street", "lane"),
        ("WHICH STREET", "LANE"),
    }


def test_cropping_keeps_the_teacher_logits_inside_the_window():
    teacher_logits = TeacherLogits(
        np.array([[3, 41, 45], [43, 80, 44]]), np.zeros((2, 3), np.float16)
    )
    item = Item(np.arange(90), np.arange(2), 41, 43, teacher_logits)
    _, soft_targets = SpanLoss(None, preset("rnet").training, distill=True).targets(
        [item.crop(5, 0), item._replace(first=20, last=20).crop(5, 0)]
    )
    assert soft_targets[0].tolist() == [[0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 1]]  # null, 39 to 43
    assert not soft_targets[1].any()


@pytest.mark.parametrize(("null_answer", "expected"), [(True, [0.5, 0, 0.5]), (False, [0, 0, 1])])
def test_a_teachers_no_answer_counts_if_the_student_has_one(null_answer, expected):
    asked = example("one two", "two")
    recorded = TeacherLogits(np.int32([[4, NULL_POSITION]] * 2), np.zeros((2, 2), np.float16))
    config = preset("rnet").training
    corpus = Corpus([asked], config, null_answer, {question_key(asked): recorded})
    _, soft_targets = SpanLoss(None, config, distill=True).targets(corpus.items)
    assert soft_targets.tolist() == [[expected, expected]]


def test_teacher_logits_at_characters_become_probabilities_of_tokens(tmp_path):
    with_logits, without_logits = example("one two three", "two"), example("four five", "four")
    logits = np.array([[0, 0, 0, 0], [2 * np.log(3), 0, -np.inf, -np.inf]], np.float16)
    teacher_logits = TeacherLogits(np.array([[0, 4, 5, 8], [6, 12, 0, 0]], np.int32), logits)
    write_teacher_logits(tmp_path / "teacher", {question_key(with_logits): teacher_logits})
    corpus = corpus_of(
        [with_logits, without_logits], logits_by_question=read_teacher_logits(tmp_path / "teacher")
    )
    _, soft_targets = SpanLoss(None, preset("rnet").training, distill=True).targets(corpus.items)
    expected = [[[0, 0.25, 0.5, 0.25], [0, 0, 0.75, 0.25]], np.zeros((2, 4))]
    np.testing.assert_allclose(soft_targets, expected, atol=1e-3)
