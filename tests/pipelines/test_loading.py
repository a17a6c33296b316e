import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest

from gluonqa import Reader, pipeline
from gluonqa.errors import InputError
from gluonqa.model.storage import save_model

TASK, ASKED = "question-answering", {"question": "Who?", "context": "The trust built the mill."}


@pytest.fixture
def loads(qa, monkeypatch):
    """The arguments of each `Reader.load`, which reaches for no hub and finds only GPU 0."""
    calls = []

    def load(name, device, threads, precision):
        calls.append({"name": name, "device": device, "threads": threads, "precision": precision})
        if device not in ("cpu", "gpu", "gpu:0"):
            raise InputError(f"There is no {device}.")
        return qa.reader

    monkeypatch.setattr(Reader, "load", load)
    return calls


@pytest.mark.parametrize(
    ("given", "loaded"),
    [
        ({}, {"name": "hf:distilbert/distilbert-base-cased-distilled-squad", "device": "cpu"}),
        ({"model": "owner/name"}, {"name": "hf:owner/name", "precision": None}),
        ({"model": "hf:owner/name", "revision": "main"}, {"name": "hf:owner/name"}),
        ({"model": "owner/name", "revision": "v2"}, {"name": "hf:owner/name@v2"}),
        ({"model": "bert-large-squad"}, {"name": "hf:google-bert/bert-large-squad"}),
        ({"model": "./absent"}, {"name": str(Path("absent").absolute())}),
        ({"model": Path("owner/name")}, {"name": str(Path("owner/name").absolute())}),
        ({"device": -1}, {"device": "cpu"}),
        ({"device": 0}, {"device": "gpu:0"}),
        ({"device": "cuda:0"}, {"device": "gpu:0"}),
        ({"threads": 1, "precision": "int8"}, {"threads": 1, "precision": "int8"}),
        ({"torch_dtype": "torch.float32"}, {"precision": "float32"}),
        ({"model_kwargs": {"dtype": "float32"}}, {"precision": "float32"}),
        ({"dtype": "auto"}, {"precision": None}),
    ],
)
def test_arguments_are_translated_for_the_reader(loads, given, loaded):
    pipeline(TASK, **given)
    assert loaded.items() <= loads[0].items()


def test_harmless_arguments_are_taken_in_silence(loads):
    same = {"config": "owner/name", "tokenizer": SimpleNamespace(name_or_path="owner/name")}
    others = {"framework": "pt", "use_fast": True, "device_map": "auto", "processor": None}
    with warnings.catch_warnings(action="error"):
        assert pipeline(TASK, "owner/name", batch_size=8, token=False, **same, **others)(ASKED)


def test_model_kwargs_set_no_option_of_the_pipeline(loads):
    with pytest.warns(UserWarning, match="ignores 'top_k' in model_kwargs"):
        qa = pipeline(TASK, model_kwargs={"top_k": 3})
    assert isinstance(qa(ASKED), dict)


def test_only_a_gpus_bare_number_falls_back_to_the_cpu(loads):
    with pytest.warns(UserWarning, match="runs on the CPU. There is no gpu:1"):
        pipeline(TASK, device=1)
    assert loads[-1]["device"] == "cpu"
    with pytest.raises(InputError, match="There is no gpu:1"):
        pipeline(TASK, device="cuda:1")


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"task": "summarization"}, InputError, "only task is 'question-answering'"),
        ({"model": "a/b", "tokenizer": "c/d"}, InputError, "tokenizer .* can't be 'c/d'"),
        ({"model": "a/b", "config": {"layers": 2}}, InputError, "Leave config= out"),
        ({"model": SimpleNamespace(name_or_path="a/b")}, TypeError, "such as 'a/b'"),
        ({"pipeline_class": dict}, InputError, "can't use a pipeline_class"),
    ],
)
def test_what_would_change_the_answers_is_refused_before_loading(loads, given, error, message):
    with pytest.raises(error, match=message):
        pipeline(**given)
    assert not loads


def test_a_folder_comes_before_a_model_on_the_hub(qa, tmp_path, monkeypatch):
    save_model(qa.reader.model, tmp_path / "runs" / "tuned")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.snapshot_download", None)
    assert pipeline(TASK, "runs/tuned", precision="float32")(ASKED) == qa(ASKED)


def test_it_answers_in_int8_without_mxnet_or_torch(folder_of):
    code = f"""if True:
        import sys, gluonqa.pipelines
        qa = gluonqa.pipeline({TASK!r}, model={str(folder_of("bert"))!r})
        assert qa({ASKED})["answer"] and qa.reader.precision == "int8"
        assert not {{"mxnet", "torch", "transformers"}} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", code], check=True)
