import errno
import os
from pathlib import Path

import pytest

from gluonqa.documents.collection import find_files
from gluonqa.documents.index_updates import index_in_memory
from gluonqa.errors import InputError


def read_documents(paths):
    """Gives each file's text by its name, and the lines about what was skipped."""
    index = index_in_memory(collection := find_files(paths))
    passages = map(index.read_passage, index.list_ids(100))
    return {each.source: each.text for each in passages}, collection.describe_skipped()


def test_a_folder_gives_its_text_files_once_and_names_the_rest(tmp_path):
    for name in ("a.txt", "deep/B.MD", "photo.png", ".git/notes.txt", "log"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    texts, skipped = read_documents([tmp_path, tmp_path / "deep/../a.txt"])
    assert texts == {str(tmp_path / name): name for name in ("a.txt", "deep/B.MD")}
    assert skipped == [
        f"Skipped, as hidden: {tmp_path / '.git'}",
        f"Skipped, as not named as a document: {tmp_path / 'log'}, {tmp_path / 'photo.png'}",
    ]
    assert list(read_documents([tmp_path / "log"])[0].values()) == ["log"]


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """A folder with one text file, beside another folder."""
    monkeypatch.chdir(tmp_path)
    for name in ("notes/a.txt", "elsewhere/b.txt", "elsewhere/deep/c.md"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(name)
    return Path("notes")


def test_links_to_files_and_folders_are_followed(notes):
    (notes / "file").symlink_to("../elsewhere/b.txt")
    (notes / "folder").symlink_to("../elsewhere/deep")
    texts, skipped = read_documents([notes])
    assert list(texts) == ["notes/a.txt", "notes/file", "notes/folder/c.md"]
    assert skipped == []


def test_a_file_with_several_ways_to_it_is_read_once_by_its_own_name(notes):
    (notes / "0.txt").symlink_to("a.txt")
    (notes / "again").symlink_to(".")
    assert read_documents([notes, notes]) == ({"notes/a.txt": "notes/a.txt"}, [])


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: path.symlink_to("gone.txt"), "a link to gone.txt, which doesn't exist"),
        (lambda path: path.symlink_to(path.name), "Too many levels of symbolic links"),
        (lambda path: path.symlink_to(".."), "a link to a folder above notes"),
        (os.mkfifo, "a pipe"),
        (lambda path: path.write_bytes(b"\x1f\x8b\x08"), "damaged or cut short"),
        (lambda path: path.write_text(" \n"), "blank"),
    ],
)
def test_an_entry_that_cannot_be_read_is_named_with_its_cause(notes, make, reason):
    make(notes / "odd.txt")
    texts, skipped = read_documents([notes])
    (line,) = skipped
    assert line.startswith("Skipped notes/odd.txt: ")
    assert reason in line
    assert list(texts) == ["notes/a.txt"]


@pytest.mark.parametrize(("method", "name"), [("open", "b.txt"), ("iterdir", "deep")])
def test_an_entry_without_permission_is_named(notes, monkeypatch, method, name):
    allowed = getattr(Path, method)

    def refuse(path, *arguments):  # as root would be let in
        if path.name == name:
            raise PermissionError(errno.EACCES, "Permission denied")
        return allowed(path, *arguments)

    monkeypatch.setattr(Path, method, refuse)
    texts, skipped = read_documents([Path("elsewhere")])
    (line,) = skipped
    assert line.startswith(f"Skipped elsewhere/{name}: Permission denied")
    assert len(texts) == 1
    with pytest.raises(InputError, match="Permission denied"):
        read_documents([Path("elsewhere", name)])


def test_many_files_of_other_kinds_take_one_line(notes):
    for number in range(25):
        (notes / f"{number}.png").touch()
    (line,) = read_documents([notes])[1]
    assert line.startswith("Skipped, as not named as a document: notes/0.png, ")
    assert line.endswith(" and 5 more")


def test_a_folder_without_text_files_is_an_error(tmp_path):
    with pytest.raises(InputError, match="its files that end in"):
        read_documents([tmp_path])


def test_a_named_file_that_cannot_be_read_stops_nothing_but_a_missing_one_does(notes):
    Path("scan.pdf").write_bytes(b"%PDF-1.4")
    texts, (line,) = read_documents([notes, "scan.pdf"])
    assert list(texts) == ["notes/a.txt"]
    assert line.startswith("Skipped scan.pdf: it ")
    with pytest.raises(InputError, match="No such file"):
        find_files([notes, "absent.txt"])
