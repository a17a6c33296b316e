"""Fine-tuning a transformer's checkpoint."""

import json
import shutil

import numpy as np
import pytest

from gluonqa import Reader, train
from gluonqa.config import TrainingConfig
from gluonqa.config.presets import TRANSFORMER_TRAINING
from gluonqa.config.records import read_recipe
from gluonqa.data.demo import demo_sample
from gluonqa.data.formats import read_data
from gluonqa.data.teacher import TeacherLogits, question_key, write_teacher_logits
from gluonqa.errors import InputError
from gluonqa.model.checkpoint.sources import HubSource
from gluonqa.model.storage import load_model
from gluonqa.training.checkpoints import read_checkpoint
from gluonqa.training.corpus import Corpus
from gluonqa.training.items import NO_ANSWER
from tests.checkpoints import write_checkpoint
from tests.disk import snapshot
from tests.training.test_corpus import example, numbered, text


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """It has no answer head, and fewer positions than the sample's passages need."""
    folder = tmp_path_factory.mktemp("encoder")
    return write_checkpoint(folder, "roberta", head=False, max_position_embeddings=98)


@pytest.fixture
def tune(encoder, sample, tmp_path):
    def tune(name="run", settings=(), **options):
        options = {"init": encoder, "train": sample["train"], "dev": sample["dev"]} | options
        return train(out=tmp_path / name, settings={"max_steps": 2} | dict(settings), **options)

    return tune


def read_log(result):
    return [*map(json.loads, (result.model.parent / "metrics.jsonl").read_text().splitlines())]


def read_state(result):
    return read_checkpoint(result.model.parent / "checkpoint.safetensors").arrays


def corpus_of(examples, pair_tokens, **settings):
    config = TrainingConfig(**TRANSFORMER_TRAINING | settings)
    return Corpus(examples, config, null_answer=True, pair_tokens=pair_tokens)


def test_an_encoder_learns_part_of_the_demo_and_answers_on_the_engine(
    tune, sample, tmp_path, monkeypatch
):
    """Its questions share their passages, so they can't be answered unread."""
    words = {word.lower() for word in demo_sample().vectors.words if len(word) > 1}
    monkeypatch.setattr("tests.checkpoints.WORDS", sorted(words))
    encoder = write_checkpoint(tmp_path / "encoder", head=False)
    rows = [row | {"id": None} for row in json.loads(sample["dev"].read_text())]
    (data := tmp_path / "data.json").write_text(json.dumps(rows * 60))
    settings = {"learning_rate": 0.01, "dropout": 0, "epochs": 2, "max_steps": None}
    reader = Reader.load(tune(init=encoder, train=data, settings=settings).model)
    answers = reader.answer_batch([(row["question"], row["context"]) for row in rows])
    right = [[x.answer] == row["answers"]["text"] for row, (x,) in zip(rows, answers, strict=True)]
    assert sum(right) >= 18


def test_an_encoder_without_a_head_is_neither_scored_nor_kept(tune):
    result = tune()
    assert [line["step"] for line in read_log(result) if "f1" in line] == [result.step] == [2]
    assert load_model(result.model).has_answer_head


def test_the_new_head_follows_the_seed(tune):
    results = [tune(f"run{n}", {"seed": s, "learning_rate": 1e-9}) for n, s in enumerate([0, 0, 1])]
    a, b, c = (load_model(each.model).weights["pointers.weight"] for each in results)
    np.testing.assert_equal(a, b)
    assert np.abs(a - c).max() > 0.01


def test_a_reader_is_scored_first_and_a_tuned_one_can_be_tuned_again(tune, tmp_path):
    first = tune(init=write_checkpoint(tmp_path / "reader", "electra"))
    again = tune("again", init=first.model.parent)
    assert read_log(first)[0]["step"] == 0
    assert read_log(again)[0]["f1"] == first.f1


def test_no_answer_can_be_switched_on_and_learnt(tune, tmp_path):
    context = "the mill was built by the trust"
    known = {"question": "who built it", "context": context, "answers": ["the trust"]}
    unknown = {"question": "when", "context": context, "answers": [], "is_impossible": True}
    (data := tmp_path / "data.json").write_text(json.dumps([known, unknown] * 30))
    settings = {"null_answer": True, "epochs": 1, "max_steps": 40, "learning_rate": 0.01}
    settings |= {"dropout": 0, "warmup_steps": 0, "batch_size": 2}
    result = tune(train=data, dev=data, settings=settings)
    reader = Reader.load(result.model)
    assert result.f1 == 100
    assert reader.answer("who built it", context)[0].answer == "the trust"
    assert reader.answer("when", context) == []


def test_too_long_a_question_is_cut_in_train_and_refused_at_once_in_dev(tune, tmp_path, caplog):
    caplog.set_level("INFO", "gluonqa")
    rows = [{"question": q, "context": "the mill", "answers": ["mill"]} for q in ("it", "it " * 99)]
    (data := tmp_path / "data.json").write_text(json.dumps(rows))
    tune(train=data)
    assert "1 with the question cut to 46 tokens" in caplog.text
    with pytest.raises(InputError, match=r"The dev question .* word pieces"):
        tune("refused", dev=data)
    assert not (tmp_path / "refused").exists()


def test_a_teachers_logits_add_to_the_loss(tune, sample, tmp_path):
    def agree(each):
        start, end = each.spans[0]
        return TeacherLogits(np.int32([[start], [end - 1]]), np.zeros((2, 1), np.float16))

    logits = {question_key(each): agree(each) for each in read_data(sample["train"])}
    write_teacher_logits(teacher := tmp_path / "teacher.safetensors", logits)
    settings = {"max_steps": 1, "teacher_temperature": 1}
    alone, taught = tune("alone", settings), tune("taught", settings, teacher=teacher)
    # A teacher that is sure of the right span says what the label says.
    assert read_log(taught)[0]["loss"] == pytest.approx(2 * read_log(alone)[0]["loss"], rel=1e-4)


@pytest.mark.parametrize("source", ["folder", "hub"])
def test_a_run_resumes_exactly_after_the_cache_is_cleared(
    source, tune, encoder, tmp_path, monkeypatch
):
    monkeypatch.setenv("GLUONQA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(HubSource, "fetch", lambda source: encoder)
    init = encoder if source == "folder" else "hf:owner/name"
    settings = {"decay_fraction": 0, "null_answer": True, "wrong_passages": 0.5}
    whole = tune("whole", settings | {"max_steps": 4}, init=init)
    tune("parts", settings, init=init)
    shutil.rmtree(tmp_path / "cache")
    parts = train(out=tmp_path / "parts", resume=True, settings={"max_steps": 4})
    np.testing.assert_equal(read_state(parts), read_state(whole))


def test_a_run_is_not_resumed_from_a_checkpoint_that_has_changed(tune, tmp_path):
    tune(init=write_checkpoint(tmp_path / "reader"))
    write_checkpoint(tmp_path / "reader", seed=1)
    with pytest.raises(InputError, match="--init changed"):
        train(out=tmp_path / "run", resume=True)


def test_a_record_without_its_init_is_refused(tune, tmp_path):
    record = json.loads((tune().model.parent / "config.json").read_text())
    (recipe := tmp_path / "recipe.json").write_text(json.dumps(record | {"sources": {}}))
    with pytest.raises(InputError, match="starts from a pretrained one"):
        train(out=tmp_path / "other", config=recipe)


def test_a_run_is_not_written_into_its_checkpoint(tune, tmp_path):
    before = snapshot(folder := write_checkpoint(tmp_path / "run"))
    with pytest.raises(InputError, match="Change --out"):
        tune(init=folder, overwrite=True)
    assert snapshot(folder) == before


def test_muon_keeps_a_rate_that_suits_pretrained_weights(tune):
    run = tune(settings={"optimizer": "muon"}).model.parent
    assert read_recipe(run / "config.json").training.learning_rate == 3e-5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "rnet"}, "The preset is rnet, but the model of --init is a transformer"),
        ({"settings": {"layers": 1}}, "layers can't be set"),
        ({"settings": {"cell": "gru"}}, "no setting 'cell'"),
        ({"settings": {"window_tokens": 97}}, "can't exceed max_positions, 96"),
        ({"settings": {"other_cases": 0.1}}, "other_cases can't be used with a transformer"),
    ],
)
def test_what_does_not_suit_a_transformer_is_refused(tune, options, message):
    with pytest.raises(InputError, match=message):
        tune(**options)


def test_a_window_holds_the_question_and_as_much_context_as_fits():
    examples = [
        example(numbered(200, prefix), f"{prefix}150", numbered(length, "q"))
        for prefix, length in {"a": 3, "b": 11, "c": 90}.items()
    ]
    corpus = corpus_of([*examples, example(numbered(200), "")], 40, wrong_passages=1)
    (items,) = corpus.epoch(0)
    assert {len(each.question) for each in items} == {3, 11, 20}
    assert [len(each.question) + len(each.context) for each in items] == [40] * 8
    answered = [each for each in items if each.first != NO_ANSWER]
    answers = [text(corpus, each.context[each.first : each.last + 1]) for each in answered]
    assert sorted(answers) == ["a150", "b150", "c150"]
    assert "4 in windows of 40 tokens; 1 with the question cut to 20 tokens" in corpus.summary


def test_a_question_is_left_out_if_its_answer_cannot_fit_or_a_text_has_no_tokens():
    examples = [example(numbered(50), numbered(size), "Why") for size in (19, 20)]
    corpus = corpus_of([*examples, example("\0", ""), example("a b", "a", "\0")], 20)
    assert [each.last for each in corpus.items] == [18]
    assert "3 more left out with no tokens, or an answer longer than a window" in corpus.summary
