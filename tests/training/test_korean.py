"""A Korean answer may end before its particle, except for a model that was saved otherwise."""

import shutil
from pathlib import Path

import pytest

from gluonqa import Reader, train
from gluonqa.config import PRESETS, preset
from gluonqa.data.formats import read_examples
from gluonqa.model.storage import load_model

KOREAN = Path(__file__).parents[1] / "data/cases/korean-answer-before-particle.csv"
FILES = {"train": KOREAN, "dev": KOREAN}


def answer_all(model):
    pairs = [(each.question, each.context) for each in read_examples(KOREAN).examples]
    return [each.answer for (each,) in Reader.load(model).answer_batch(pairs)]


def test_every_preset_splits_korean():
    assert all(preset(name).model.split_hangul for name in PRESETS)


def test_an_answer_before_a_particle_is_not_reported_as_inside_a_word():
    assert "inside" not in read_examples(KOREAN).summary


def test_a_new_model_learns_to_end_before_the_particle(sample, tmp_path):
    settings = {
        "hidden_size": 16,
        "epochs": 80,
        "dropout": 0,
        "optimizer": "adam",
        "learning_rate": 0.02,
    }
    result = train("rnet", out=tmp_path, vectors=sample["vectors"], settings=settings, **FILES)
    assert answer_all(result.model) == ["부산", "1962년", "우산"]


def test_so_does_an_english_model_that_is_fine_tuned(tmp_path):
    settings = {"epochs": 12, "learning_rate": 0.003, "wrong_passages": 0}
    result = train(init="bundled", fast=True, out=tmp_path, settings=settings, **FILES)
    assert answer_all(result.model) == ["부산", "1962년", "우산"]


def test_a_model_of_whole_korean_words_keeps_them_when_fine_tuned(run, sample, tmp_path):
    first = run(settings={"split_hangul": False}, **FILES)
    train(init=first.model, out=tmp_path / "tuned", settings={"epochs": 1}, **FILES)
    assert '"split_hangul": false' in (tmp_path / "tuned/config.json").read_text()


@pytest.mark.parametrize("name", ["tiny", "bundled"])
def test_a_model_saved_without_the_setting_keeps_its_tokens(tiny_model, name):
    reader = Reader.load(tiny_model if name == "tiny" else None, fast=True)
    tokens = reader.explain("어디에?", "부산에 있다").context
    assert [each.text for each in tokens] == ["부산에", "있다"]


def test_a_run_saved_without_the_setting_resumes_without_it(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format1_run"), tmp_path / "run")
    assert not load_model(train("rnet", out=folder, resume=True).model).config.split_hangul
