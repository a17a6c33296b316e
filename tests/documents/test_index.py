import logging
import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gluonqa import Index, Reader
from gluonqa.data.tokens import has_tokens
from gluonqa.documents import index_updates
from gluonqa.errors import InputError

OUT = Path("docs.index")
RELEASED = Path(__file__).with_name("format1.index")  # of the files of `docs`; never regenerated


def build(paths=("docs",), out=OUT):
    return Index.build(paths, out, reranker=None)


def find(index, query):
    return [each.source for each in index.search(query)]


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that are read."""
    names, read = [], index_updates.read_passages
    monkeypatch.setattr(index_updates, "read_passages", lambda p: names.append(p.name) or read(p))
    return names


@pytest.mark.parametrize("out", [OUT, None])
def test_a_passage_knows_its_place(docs, out):
    best = build(out=out).search("How long is parental leave?")[0]
    assert (best.source, best.heading, best.line) == (
        "docs/leave.md",
        "Handbook > Parental leave",
        7,
    )
    assert "twelve weeks" in best.text
    assert (best.page, best.sheet, best.stale) == (None, None, False)


def test_an_answer_has_its_passage_and_its_offsets_in_the_file(docs):
    (found,) = build().answer("When was the mill built?", Reader.load())
    assert found.answer == found.passage.text[found.start : found.end] == "1854"
    line, start, end = found.location
    assert (found.source, line) == ("docs/mill.txt", 3)
    assert (docs / "mill.txt").read_bytes()[start:end] == b"1854"


def test_an_index_is_one_private_file(docs):
    build()
    assert sorted(os.listdir()) == ["docs", "docs.index"]  # noqa: PTH208
    assert OUT.stat().st_mode & 0o777 == 0o600
    OUT.chmod(0o644)
    (docs / "new.txt").write_text("New.")
    build()
    assert OUT.stat().st_mode & 0o777 == 0o644


def test_only_what_changed_is_read_again(docs, reads):
    build()
    before, reads[:] = OUT.stat(), []
    build()
    assert OUT.stat().st_ino == before.st_ino
    (docs / "leave.md").touch()
    times = (mill := docs / "mill.txt").stat()
    mill.write_bytes(mill.read_bytes().replace(b"Kelvik", b"Orsund"))
    os.utime(mill, ns=(times.st_atime_ns, times.st_mtime_ns))
    index = build()
    assert reads == ["mill.txt"]
    assert (find(index, "Kelvik"), find(index, "Orsund")) == ([], ["docs/mill.txt"])
    assert find(index, "parents") == ["docs/leave.md"]


def test_nothing_is_left_of_a_file_that_is_gone(docs):
    build()
    assert b"kelvik" in OUT.read_bytes().lower()
    (docs / "mill.txt").unlink()
    assert find(build(), "Kelvik") == []
    assert b"elvik" not in OUT.read_bytes().lower()


def test_the_last_file_can_go_too(docs):
    build()
    for each in docs.iterdir():
        each.unlink()
    assert build().answer("When was the mill built?", Reader.load(fast=True), min_score=0) == []


def test_an_unreadable_file_is_named_at_each_run_but_read_once(docs, reads, caplog):
    (docs / "scan.pdf").write_bytes(b"%PDF-1.4")
    with caplog.at_level(logging.INFO, "gluonqa"):
        build(), build()
    assert caplog.text.count("Skipped docs/scan.pdf: ") == 2
    assert reads.count("scan.pdf") == 1


def test_searches_go_on_during_an_update_and_a_crash_leaves_the_index_whole(docs, monkeypatch):
    index, before, seen = build(), OUT.read_bytes(), []
    (docs / "mill.txt").unlink()
    (docs / "new.txt").write_text("The Orsund ferry.")

    def crash(_):
        seen.append(find(Index.open(OUT, reranker=None), "Kelvik"))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(index_updates, "read_passages", crash)
        build()
    assert seen == [["docs/mill.txt"]]
    assert OUT.read_bytes() == before
    build()
    assert find(index, "Orsund") == ["docs/new.txt"]


def test_a_result_says_whether_its_file_has_changed(docs):
    index, mill = build(), docs / "mill.txt"
    stale = []
    for change in mill.touch, lambda: mill.write_text("Other."), mill.unlink:
        change()
        stale.append(index.search("Kelvik")[0].stale)
    assert stale == [False, True, True]


def test_files_are_found_from_another_folder_and_after_a_move(docs, tmp_path, monkeypatch):
    build()
    Path("moved").mkdir()
    shutil.copy(OUT, "moved")
    monkeypatch.chdir("moved")
    (found,) = Index.open(OUT, reranker=None).search("Kelvik")
    assert (found.source, found.stale) == (str(tmp_path.resolve() / "docs/mill.txt"), False)
    shutil.move(tmp_path / "docs", "docs")
    (found,) = Index.open(OUT, reranker=None).search("Kelvik")
    assert (found.source, found.stale) == ("docs/mill.txt", False)


def test_names_and_texts_may_hold_anything(docs):
    name = os.fsdecode(b"docs/a?b#c %20\xff.txt")
    Path(name).write_text("Die Straße zur ﬁnalen Mühle. 東京の橋は赤い。\0")
    index = build(out=Path("odd ?#%.index"))
    assert [find(index, each) for each in ("finalen", "MUHLE", "橋")] == [[name]] * 3


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"\"'*^():-+{}\0\ud800 ", "NEAR", "NOT ", "AND ", "title:"])))
def test_a_query_is_plain_text(docs, parts):
    index = build()
    assert find(index, "".join(parts) + " Kelvik") == ["docs/mill.txt"]
    if has_tokens(query := "".join(parts)):
        assert isinstance(index.search(query), list)


def test_threads_may_search_at_once(docs):
    index = build()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(find, [index] * 40, ["Kelvik"] * 40)) == [["docs/mill.txt"]] * 40


@pytest.mark.parametrize(
    ("query", "top_k", "message"), [(" ", 1, "blank"), ("a " * 1001, 1, "limit"), ("a", 0, "top_k")]
)
def test_a_bad_query_is_refused(docs, query, top_k, message):
    with pytest.raises(InputError, match=message):
        build().search(query, top_k)


def test_another_file_is_never_replaced(docs):
    with closing(sqlite3.connect("mine.db")) as database:
        database.execute("CREATE TABLE files (name)")
    for path in Path("mine.db"), docs / "leave.md":
        before = path.read_bytes()
        with pytest.raises(InputError, match="is not an index"):
            build(out=path)
        assert path.read_bytes() == before


def test_a_damaged_or_later_index_is_refused(docs):
    build()
    whole = OUT.read_bytes()
    OUT.write_bytes(whole[:5000])
    for use in build, lambda: Index.open(OUT, reranker=None).search("mill"):
        with pytest.raises(InputError, match="is damaged"):
            use()
    OUT.write_bytes(whole[:63] + b"\2" + whole[64:])
    with pytest.raises(InputError, match="Upgrade gluonqa"):
        Index.open(OUT)


def test_format_1_opens_and_takes_updates(docs, reads):
    shutil.copy(RELEASED, OUT)
    (found,) = Index.open(OUT, reranker=None).search("Kelvik")
    assert (found.source, found.stale, found.locate(11, 17)) == (
        "docs/mill.txt",
        False,
        (3, 13, 19),
    )
    (docs / "mill.txt").unlink()
    assert find(build(), "Kelvik") == reads == []
