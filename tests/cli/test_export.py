"""`export`, and an installation without MXNet."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from gluonqa import Reader
from gluonqa.cli import main
from gluonqa.errors import InputError
from tests.checkpoints import write_checkpoint
from tests.disk import snapshot

QUESTION, CONTEXT = "When did the lighthouse open?", "The Kelvik lighthouse opened in 1874."


def export(model, out, *options):
    with pytest.raises(SystemExit) as end:
        main(["export", str(model), "--out", str(out), *options])
    return end.value.code


def without_mxnet(*arguments, cwd):
    code = (
        "import pathlib, sys; from gluonqa import cli, installation;"
        "installation.MXNET_FOLDER = pathlib.Path('absent'); sys.modules['gluonnlp'] = None;"
        "cli.main()"
    )
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_a_converted_model_gives_the_same_answers_without_mxnet(tiny_model, tmp_path):
    before = snapshot(tiny_model)
    assert export(tiny_model, tmp_path / "new") == 0
    assert snapshot(tiny_model) == before
    assert json.loads((tmp_path / "new/model.json").read_text())["format"] == 2
    (expected,) = Reader.load(tiny_model).answer(QUESTION, CONTEXT)
    asked = "ask", QUESTION, "--context", CONTEXT, "--json", "--model", "new"
    (found,) = json.loads(without_mxnet(*asked, cwd=tmp_path).stdout)
    assert (found["answer"], found["score"]) == (expected.answer, expected.score)


def test_two_stages_are_saved_as_one_model_and_taken_apart_again(tiny_model, tmp_path):
    def answer(model, **options):
        return Reader.load(model, **options).answer(QUESTION, CONTEXT, top_k=2)

    checkpoint, pair = write_checkpoint(tmp_path / "checkpoint"), tmp_path / "pair"
    assert export(checkpoint, pair, "--first-stage", str(tiny_model)) == 0
    assert answer(pair) == answer(checkpoint, first_stage=tiny_model) != answer(checkpoint)
    assert answer(checkpoint, first_stage=pair) == answer(pair)
    assert export(pair, tmp_path / "first", "--fast") == 0
    assert answer(pair, fast=True) == answer(tmp_path / "first") == answer(tiny_model)


def test_another_pairs_first_stage_is_refused(tmp_path):
    checkpoint = write_checkpoint(tmp_path / "checkpoint")
    export(checkpoint, tmp_path / "one", "--first-stage", "bundled")
    export(checkpoint, tmp_path / "other", "--first-stage", str(checkpoint))
    for path in (tmp_path / "other").glob("first_stage.*"):
        shutil.copy(path, tmp_path / "one")
    with pytest.raises(InputError, match="another first stage"):
        Reader.load(tmp_path / "one")


def test_a_transformer_in_int8_is_smaller_and_nearly_the_same(tmp_path):
    checkpoint = write_checkpoint(tmp_path / "checkpoint")
    full, small = tmp_path / "full", tmp_path / "small"
    assert export(checkpoint, full) == 0
    assert export(checkpoint, small, "--int8") == 0
    for path in full.glob("*.safetensors"):
        assert (small / path.name).stat().st_size < 0.4 * path.stat().st_size
    exact, rounded = (Reader.load(each).model for each in (full, small))
    restored = rounded.weights | rounded.vocabulary.arrays
    for name, array in (exact.weights | exact.vocabulary.arrays).items():
        assert np.abs(restored[name] - array).max() <= np.abs(array).max() / 250
    assert export("bundled", tmp_path / "compact", "--fast", "--int8") == 2


@pytest.mark.parametrize("out", [".", "notes.txt"])
def test_export_replaces_nothing(tiny_model, tmp_path, out, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    before = snapshot(tmp_path)
    assert export(tiny_model, tmp_path / out) == 2
    assert "Give --out a new name" in capsys.readouterr().err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["train", "rnet", "--demo", "--out", "run"], "copy its folder"),
        (["check"], "copy its folder"),
        (["ask", QUESTION, "--context", CONTEXT, "--model", "FORMAT 1"], "gluonqa export"),
        (["ask", QUESTION, "--context", CONTEXT, "--device", "gpu"], "use the device cpu"),
    ],
)
def test_what_needs_mxnet_says_why_and_what_to_do(arguments, advice, tiny_model, tmp_path):
    done = without_mxnet(*(tiny_model if x == "FORMAT 1" else x for x in arguments), cwd=tmp_path)
    assert done.returncode == 2
    (message,) = done.stderr.splitlines()
    assert "MXNet runs only on x86-64 Linux" in message
    assert advice in message
    assert not list(tmp_path.iterdir())
