import errno
import itertools
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gluonqa import Reader
from gluonqa.data.tensor_files import read_arrays, write_arrays
from gluonqa.errors import InputError
from gluonqa.evaluation.calibration import Calibration
from gluonqa.model import storage
from gluonqa.model.storage import MODEL_FILES, load_model, save_model
from gluonqa.networks.export import with_graph
from tests.disk import snapshot

FILES = ["model.json", "vocabulary.json", "vectors.safetensors", "weights.safetensors"]


@pytest.fixture(params=["format 1", "newly saved"])
def copy(request, tiny_model, tmp_path):
    if request.param == "format 1":
        return shutil.copytree(tiny_model, tmp_path / "model")
    save_model(with_graph(load_model(tiny_model)), tmp_path / "model")
    return tmp_path / "model"


def edit(path, change):
    values = json.loads(path.read_text())
    change(values)
    path.write_text(json.dumps(values))


def test_a_format_1_model_gives_the_answers_that_it_gave_when_it_was_saved(tiny_model):
    context = "The Kelvik lighthouse opened in 1874. It was designed by the Marholm Harbour Trust."
    answers = Reader.load(tiny_model).answer("When did the lighthouse open?", context, top_k=2)
    assert [each.answer for each in answers] == ["1874", "Kelvik"]
    assert [each.score for each in answers] == pytest.approx([0.999863, 5.3536e-12], rel=1e-3)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("kept", [0, 0.01, 0.9])
def test_a_truncated_file_is_named(copy, name, kept):
    content = (copy / name).read_bytes()
    (copy / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=f"{name} is truncated or damaged"):
        Reader.load(copy)


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(copy, name):
    (copy / name).unlink()
    with pytest.raises(InputError, match=name):
        Reader.load(copy)


def test_a_changed_number_is_noticed(copy):
    content = bytearray((copy / "weights.safetensors").read_bytes())
    content[-5] ^= 1
    (copy / "weights.safetensors").write_bytes(content)
    with pytest.raises(InputError, match="checksum"):
        Reader.load(copy)


def other_vectors(folder):
    table = read_arrays(folder / "vectors.safetensors")[0]["table"]
    write_arrays(folder / "vectors.safetensors", {"table": np.roll(table, 1, axis=0)})


@pytest.mark.parametrize(
    "mix_up",
    [
        other_vectors,
        lambda folder: edit(folder / "vocabulary.json", lambda lists: lists["words"].reverse()),
        lambda folder: edit(folder / "model.json", lambda it: it["model"].update(hidden_size=9)),
    ],
)
def test_files_of_different_models_are_refused(copy, mix_up):
    mix_up(copy)
    with pytest.raises(InputError, match="not of one model"):
        Reader.load(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    edit(copy / "model.json", lambda values: values.update(format=3, model="unlike today's"))
    with pytest.raises(InputError, match=r"has format 3.*Upgrade gluonqa"):
        Reader.load(copy)


@pytest.mark.parametrize("found", [0, "1", None, True])
def test_a_format_that_never_was_is_damage(copy, found):
    edit(copy / "model.json", lambda values: values.update(format=found))
    with pytest.raises(InputError, match=r"model\.json is damaged"):
        load_model(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda graph: graph["nodes"].pop(3), "graph.json is damaged, or was saved with another"),
        (lambda graph: graph["outputs"].reverse(), "graph.json is damaged, or was saved with"),
        (lambda graph: graph.update(opset=99), "Upgrade gluonqa"),
        (dict.clear, "graph.json is truncated or damaged"),
    ],
)
def test_a_changed_graph_is_refused(tiny_model, tmp_path, change, message):
    save_model(with_graph(load_model(tiny_model)), tmp_path)
    edit(tmp_path / "graph.json", change)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path)


def test_opening_a_model_writes_nothing(copy):
    before = snapshot(copy)
    Reader.load(copy)
    assert snapshot(copy) == before
    assert {path.name for path in before} | {"graph.json"} == set(MODEL_FILES)


@pytest.mark.parametrize(
    "change",
    [{"max_answer_tokens": 9}, {"calibration": {"slope": 1.0, "offset": 0.0}}, {"format": 1}],
)
def test_all_of_model_json_is_bound_to_the_weights(tiny_model, tmp_path, change):
    save_model(load_model(tiny_model), tmp_path)
    edit(tmp_path / "model.json", lambda values: values.update(change))
    with pytest.raises(InputError, match=r"not of one model.*model\.json"):
        load_model(tmp_path)


def test_a_changed_type_of_number_is_noticed(tiny_model, tmp_path):
    save_model(load_model(tiny_model), tmp_path)
    path = tmp_path / "weights.safetensors"
    path.write_bytes(path.read_bytes().replace(b'"F32"', b'"I32"', 1))
    with pytest.raises(InputError, match="header doesn't match"):
        load_model(tmp_path)


def another(model):
    """Every file of this one differs."""
    lists = model.vocabulary.lists | {"words": model.vocabulary.lists["words"][::-1]}
    vocabulary = model.vocabulary.restore(lists, {"table": -model.vocabulary.arrays["table"]})
    weights = {name: -each for name, each in model.weights.items()}
    return replace(model, vocabulary=vocabulary, weights=weights, calibration=Calibration(2.0, 0.0))


def test_a_save_that_stops_at_any_point_leaves_one_whole_model(copy, tmp_path, monkeypatch):
    old = load_model(copy)
    new, rename, found = another(old), Path.replace, []
    for failing in range(len([*copy.iterdir()]) + 3):  # each array file is renamed twice
        folder, renames = shutil.copytree(copy, tmp_path / str(failing)), itertools.count()

        def crash(path, target, renames=renames, failing=failing):
            if next(renames) == failing:
                raise OSError(errno.EIO, "Input/output error")
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", crash)
            with pytest.raises(OSError, match="Input/output"):
                save_model(new, folder)
        loaded = load_model(folder)
        found.append(loaded.calibration == new.calibration)
        np.testing.assert_equal(loaded.weights, (new if found[-1] else old).weights)
    assert set(found) == {False, True}


def test_a_model_that_is_replaced_while_it_is_read_still_opens(copy, monkeypatch):
    new = another(load_model(copy))

    def save_first(path, **options):
        monkeypatch.undo()
        save_model(new, copy)
        return read_arrays(path, **options)

    monkeypatch.setattr(storage, "read_arrays", save_first)
    assert load_model(copy).calibration == new.calibration
