import fnmatch
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest
from huggingface_hub import constants

from gluonqa.data import tensor_files
from gluonqa.errors import InputError
from gluonqa.model.storage import hash_weights, model_folder, open_model
from tests.checkpoints import write_checkpoint


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Stands in for the hub, with the repository ada/tiny. Gives the list of what is downloaded."""
    monkeypatch.setenv("GLUONQA_CACHE", str(tmp_path / "cache"))
    write_checkpoint(tmp_path / "ada/tiny/main")
    downloaded = []

    def download(repository, revision, allow_patterns):
        snapshot = tmp_path / "snapshots" / repository / (revision or "main")
        snapshot.mkdir(parents=True, exist_ok=True)
        for path in (tmp_path / repository / (revision or "main")).iterdir():
            if any(fnmatch.fnmatch(path.name, each) for each in allow_patterns):
                downloaded.append(shutil.copy(path, snapshot) and path.name)
        return str(snapshot)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return downloaded


def test_a_checkpoint_is_downloaded_once_and_without_its_code(hub, tmp_path):
    for name in "pytorch_model.bin", "modeling.py":
        (tmp_path / "ada/tiny/main" / name).touch()
    with ThreadPoolExecutor() as threads:
        assert len(set(threads.map(model_folder, ["hf:ada/tiny"] * 3))) == 1
    assert hub.count("model.safetensors") == 1
    assert not {"pytorch_model.bin", "modeling.py"} & set(hub)


def test_a_converted_model_answers_without_the_hubs_client_or_mxnet(hub):
    model_folder("hf:ada/tiny")
    program = """if True:
        import sys
        sys.modules.update(huggingface_hub=None, mxnet=None)
        from gluonqa import Reader
        assert Reader.load("hf:ada/tiny").answer("Who?", "Ada Moss", min_score=0)
    """
    subprocess.run([sys.executable, "-c", program], check=True)


def test_each_revision_has_its_own_conversion(hub, tmp_path):
    write_checkpoint(tmp_path / "ada/tiny/refs/pr/1", seed=1)
    names = "hf:ada/tiny", "hf:ada/tiny@refs/pr/1"
    assert len({hash_weights(open_model(name)) for name in names}) == 2


def test_the_weights_of_another_architecture_are_not_downloaded(hub, tmp_path):
    write_checkpoint(tmp_path / "ada/other/main", model_type="albert")
    with pytest.raises(InputError, match="hf:ada/other has the architecture albert"):
        open_model("hf:ada/other")
    assert hub == ["config.json"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hf:ada/absent", "Can't download hf:ada/absent: .*Check the name"),
        ("hf:", "Write hf:OWNER/NAME"),
        ("hf:../tiny", "Write hf:OWNER/NAME"),
        ("ada/tiny", "write hf:ada/tiny"),
        ("HF:ada/tiny", r"write hf:ada/tiny\.$"),
        ("https://huggingface.co/ada/tiny/tree/main", r"write hf:ada/tiny\.$"),
        ("my models/tiny", r"no model\.json\.$"),
    ],
)
def test_a_wrong_name_is_refused_with_the_cure(hub, name, message):
    with pytest.raises(InputError, match=message):
        open_model(name)


def test_a_folder_is_converted_again_only_when_it_changes(tmp_path):
    first = model_folder(write_checkpoint(tmp_path))
    before, written = hash_weights(open_model(tmp_path)), first.stat().st_mtime_ns
    assert model_folder(tmp_path).stat().st_mtime_ns == written
    assert hash_weights(open_model(write_checkpoint(tmp_path, seed=1))) != before
    assert not first.exists()


@pytest.mark.parametrize("old", [b"WordPiece", b"harbour", b"template"])
def test_damage_to_the_saved_tokenizer_is_found(hub, old):
    path = model_folder("hf:ada/tiny") / "vocabulary.json"
    path.write_bytes(path.read_bytes().replace(old, old.upper()))
    with pytest.raises(InputError, match=r"Delete .*vocabulary\.json"):
        open_model("hf:ada/tiny")


def test_damage_to_a_mapped_conversion_is_found_and_deleting_it_cures_that(hub, monkeypatch):
    monkeypatch.setattr(tensor_files, "_MAPPED_BYTES", 0)
    assert not open_model("hf:ada/tiny").weights["pointers.weight"].flags.writeable
    path = model_folder("hf:ada/tiny") / "weights.safetensors"
    path.write_bytes(path.read_bytes()[:-4] + b"oops")
    with pytest.raises(InputError, match=f"Delete {path.parent}, "):
        open_model("hf:ada/tiny")
    shutil.rmtree(path.parent)
    assert open_model("hf:ada/tiny").has_answer_head


def test_a_timeout_of_years_is_cut_to_one_that_a_socket_can_take(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    model_folder("hf:ada/tiny")
    assert 3600 < constants.HF_HUB_ETAG_TIMEOUT < 2**31 / 1000
