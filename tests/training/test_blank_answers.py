"""Nobody trains on blank answers without saying what they mean."""

import json
import shutil
from dataclasses import replace

import pytest

from gluonqa import train
from gluonqa.data.formats import read_data
from gluonqa.errors import InputError
from tests.cli.conftest import gluonqa  # noqa: F401
from tests.training.test_format1 import STOPPED

SETTINGS = {"max_steps": 1, "null_answer": True}


@pytest.fixture(autouse=True)
def _every_fourth_answer_is_blank(monkeypatch, caplog):
    def read(path, columns):
        numbered = enumerate(read_data(path, columns))
        return [each if n % 4 else replace(each, answers=(), blank=True) for n, each in numbered]

    monkeypatch.setattr("gluonqa.training.inputs.read_data", read)
    caplog.set_level("INFO", "gluonqa")


def test_without_a_choice_the_counts_and_both_choices_are_given(run, tmp_path):
    message = r"25 of 100 in .*train\.json and 5 of 20 in .*dev\.json.* skip .* unanswerable"
    with pytest.raises(InputError, match=message):
        run()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("choice", "count"), [("skip", 75), ("unanswerable", 100)])
def test_the_choice_is_followed_and_remembered(run, tmp_path, caplog, choice, count):
    run(settings=SETTINGS, blank_answers=choice)
    train(out=tmp_path / "run", resume=True, settings={"max_steps": 2})
    train(out=tmp_path / "again", config=tmp_path / "run/config.json")
    assert caplog.text.count(f"Training on {count} questions") == 3
    assert caplog.text.count("25 of 100") == 3


def test_a_run_cannot_change_its_choice(run):
    run(settings=SETTINGS, blank_answers="skip")
    with pytest.raises(InputError, match="--blank-answers was skip, and is now unanswerable"):
        run(settings=SETTINGS, blank_answers="unanswerable", resume=True)


def test_a_refusal_follows_no_claim_about_the_blanks(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("question,context,answer\nWho?,Ada,\nWhere?,Orm,Orm")
    with pytest.raises(InputError, match="--blank-answers"):
        train("rnet", train=tmp_path / "a.csv", out=tmp_path / "run")
    assert "1 with a blank answer" in caplog.text
    assert "unanswerable" not in caplog.text


def test_an_unknown_choice_is_refused(run):
    with pytest.raises(InputError, match="'unanswerable' or 'skip'"):
        run(blank_answers="drop")


def test_a_format_1_run_goes_on_as_it_began(tmp_path):
    folder = shutil.copytree(STOPPED, tmp_path / "run")
    train(out=folder, resume=True)
    record = json.loads((folder / "config.json").read_text())
    assert record["sources"]["blank_answers"] == "unanswerable"


def test_the_command_takes_the_choice(gluonqa, sample, tiny_model):  # noqa: F811
    options = "--init", tiny_model, "--train", sample["train"], "--out", "run", "--max-steps", 1
    assert "They are left out." in gluonqa("train", *options, "--blank-answers", "skip").err
