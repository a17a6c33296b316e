import pooch
import pytest

from gluonqa.data.cache import cache_folder
from gluonqa.data.downloads import glove, squad
from gluonqa.data.vectors import load_vectors
from gluonqa.errors import InputError
from tests.data.mirror import mirror, zipped  # noqa: F401

# ruff: noqa: F811
ARCHIVE = zipped({"glove.6B.50d.txt": "the 1\n", "glove.6B.100d.txt": "the 1 2\ncat 3 4\n"})


def cached():
    return sorted(
        path.name for path in cache_folder().rglob("*") if path.is_file() and path.suffix != ".lock"
    )


@pytest.fixture
def stocked(mirror):
    mirror.add("train-v1.1.json", b"the training set")
    mirror.add("dev-v1.1.json", b"the dev set")
    mirror.files["glove.6B.zip"] = ARCHIVE  # with no checksum, like the official one
    return mirror


def test_squad_is_downloaded_once_and_then_needs_no_server(stocked):
    train, dev = squad()
    assert (train.read_bytes(), dev.read_bytes()) == (b"the training set", b"the dev set")
    stocked.requests.clear()
    assert squad() == (train, dev)
    assert stocked.requests == []


def test_glove_gives_a_path_that_loads(stocked, capsys):
    assert load_vectors(glove("glove.6B.100d")).table.tolist() == [[1, 2], [3, 4]]
    printed = capsys.readouterr()
    assert "glove.6B.zip" in printed.err
    assert printed.out == ""


def test_a_mirror_without_checksums_is_held_to_the_official_ones(stocked):
    del stocked.files["SHA256SUMS"]
    with pytest.raises(InputError, match=r"expected 3527663986b8.*SHA256SUMS.*--train FILE"):
        squad()
    assert cached() == []


def test_a_file_that_differs_from_the_mirrors_checksum_is_refused(stocked):
    stocked.files["dev-v1.1.json"] = b"another dev set"
    with pytest.raises(InputError, match=r"SHA-256.*--dev FILE"):
        squad()
    assert cached() == ["train-v1.1.json"]


def test_a_dropped_connection_spoils_nothing(stocked):
    stocked.cut_short.add("glove.6B.zip")
    with pytest.raises(InputError, match="--vectors FILE"):
        glove("glove.6B.100d")
    assert cached() == []
    stocked.cut_short.clear()
    assert glove("glove.6B.100d").parent.read_bytes() == ARCHIVE


@pytest.mark.parametrize(
    "content",
    [ARCHIVE[:-30], ARCHIVE[:48] + b"?" + ARCHIVE[49:], b"<html>Sign in</html>", b""],
    ids=["truncated", "corrupted", "a web page", "empty"],
)
def test_a_bad_zip_is_refused_without_a_checksum(stocked, content):
    stocked.files["glove.6B.zip"] = content
    with pytest.raises(InputError, match="not a whole zip"):
        glove("glove.6B.100d")
    assert cached() == []


def test_ctrl_c_leaves_nothing_behind(stocked, monkeypatch):
    def interrupted(self, url, target, _):
        target.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        squad()
    assert cached() == []


def test_what_a_killed_download_left_is_cleared_away(stocked):
    train, _ = squad()
    train.rename(train.with_name(f".{train.name}.12345.partial"))
    assert squad()[0].read_bytes() == b"the training set"
    assert cached() == ["dev-v1.1.json", "train-v1.1.json"]


def test_one_mirrors_files_never_stand_in_for_anothers(stocked, monkeypatch):
    squad()
    monkeypatch.setenv("GLUONQA_MIRROR", f"{stocked.url}/other/")
    with pytest.raises(InputError, match=r"/other/train-v1\.1\.json: 404.*--train FILE"):
        squad()


def test_a_mirror_that_is_no_address_is_named(mirror, monkeypatch):
    monkeypatch.setenv("GLUONQA_MIRROR", "downloads")
    with pytest.raises(InputError, match=r"Can't download downloads/train.*GLUONQA_MIRROR"):
        squad()


def test_a_cache_that_cannot_be_written_names_the_setting(stocked, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GLUONQA_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="set GLUONQA_CACHE"):
        squad()
