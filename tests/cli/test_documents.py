import csv
import json
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from gluonqa.documents import extraction
from tests.checkpoints import write_checkpoint
from tests.documents.conftest import docs  # noqa: F401

pytestmark = pytest.mark.usefixtures("docs")
KEYWORDS = "--reranker", "none"
PLACES = {"source", "heading", "page", "line", "text", "score"}


def read_csv(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines(keepends=True)))


def test_index_then_search(gluonqa):
    printed = gluonqa("index", "docs", "--out", "i")
    assert (printed.out, printed.err[:30]) == ("", "i holds 4 passages of 3 files.")
    reranker = write_checkpoint("reranker", head="relevance")
    printed = gluonqa("search", "Baker", "--index", "i", "--json", "--reranker", reranker)
    (found,) = json.loads(printed.out)
    assert found.keys() >= PLACES
    assert (found["source"], found["line"], found["page"]) == ("docs/staff.csv", 2, None)
    assert gluonqa("search", "zebra", "--index", "i", *KEYWORDS).err.startswith("No passage")
    Path("docs/leave.md").write_text("Gone.")
    first, *rest = gluonqa("search", "parental", "--index", "i", *KEYWORDS).out.splitlines()
    assert first.startswith("docs/leave.md:7, Handbook > Parental leave; the file has changed")
    assert "    New parents get twelve weeks of leave, on full pay." in rest


def test_ask_cites_the_place_with_offsets_in_the_file(gluonqa):
    printed = gluonqa("ask", "How much holiday do I get?", "--file", "docs", "--json", *KEYWORDS)
    (found,) = json.loads(printed.out)
    assert found.keys() >= PLACES
    assert found["answer"].startswith("28 days")
    assert (found["line"], found["heading"]) == (5, "Handbook > Holidays")
    assert Path(found["source"]).read_text()[found["start"] : found["end"]] == found["answer"]
    assert found["text"][found["text_start"] : found["text_end"]] == found["answer"]


def test_with_no_answer_ask_points_to_the_closest_passage(gluonqa):
    arguments = "ask", "Who painted the mill?", "--file", "docs", "--min-score", 0.99, *KEYWORDS
    printed = gluonqa(*arguments)
    assert printed.out == ""
    assert "The closest passage:\n\ndocs/mill.txt:1" in printed.err
    assert json.loads(gluonqa(*arguments, "--json").out) == []


def test_predict_needs_no_contexts_and_never_reads_its_own_questions(gluonqa):
    Path("docs/q.csv").write_text("question,source\nWhen was the mill built?,mine\n")
    gluonqa("predict", "docs/q.csv", "--file", "docs", "--out", "docs/a.csv", *KEYWORDS)
    gluonqa("predict", "docs/q.csv", "--file", "docs", "--out", "docs/a.csv", *KEYWORDS)
    (row,) = read_csv("docs/a.csv")
    assert (row["answer"], row["source"], row["place"]) == ("1854", "docs/mill.txt", "line 3")
    assert row["text"][int(row["start"]) : int(row["end"])] == "1854"
    assert row["input_source"] == "mine"


@pytest.fixture
def extract(gluonqa):
    Path("mills").mkdir()
    Path("mills/a.txt").write_text("It is red. The mill was built in 1854. It makes paper.")
    Path("mills/b.txt").write_text("Bread rises because yeast gives off a gas.")
    Path("mills/c.md").write_text("# History\n\nThe mill was built in 1901.")
    Path("mills/d.pdf").write_bytes(b"%PDF")

    def run(out, *more, status=0):
        field = "--ask", "year=When was the mill built?"
        return gluonqa("extract", "mills", *field, "--out", out, *KEYWORDS, *more, status=status)

    return run


def test_extract_writes_a_row_for_each_file(extract):
    assert "Skipped mills/d.pdf" in extract("mills/sheet.csv").err
    extract("mills/sheet.csv")
    a, b, c = read_csv("mills/sheet.csv")
    assert list(a) == ["source", "year", "year_score", "year_place", "year_sentence"]
    assert (a["year"], a["year_sentence"]) == ("1854", "The mill was built in 1854.")
    assert list(b.values()) == ["mills/b.txt", "", "", "", ""]
    assert (c["year"], c["year_place"]) == ("1901", "line 3, History")


def test_extract_writes_workbooks_and_json_lines(extract):
    extract("sheet.xlsx"), extract("sheet.jsonl")
    rows = (
        CalamineWorkbook.from_path("sheet.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert [each[1] for each in rows] == ["year", "1854", "", "1901"]
    records = map(json.loads, Path("sheet.jsonl").read_text().splitlines())
    assert [each["year"] for each in records] == ["1854", None, "1901"]


def test_extract_goes_on_after_a_stop(extract, monkeypatch):
    names, read, stop_at = [], extraction.read_passages, ["c.md"]

    def read_or_stop(path):
        if path.name in stop_at:
            raise KeyboardInterrupt
        return names.append(path.name) or read(path)

    monkeypatch.setattr(extraction, "read_passages", read_or_stop)
    extract("sheet.csv", status=1)
    Path("mills/b.txt").write_text("The mill was built in 1777.")
    stop_at.clear()
    extract("sheet.csv")
    assert names == ["a.txt", "b.txt", "b.txt", "c.md", "d.pdf"]
    assert [each["year"] for each in read_csv("sheet.csv")] == ["1854", "1777", "1901"]
    assert not list(Path().glob(".*"))


def test_extract_keeps_a_sheet_that_was_edited(extract):
    extract("sheet.csv")
    Path("sheet.csv").write_text("corrected")
    assert "--overwrite" in extract("sheet.csv", status=2).err
    assert Path("sheet.csv").read_text() == "corrected"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("search mill", "--file PATH or --index FILE"),
        ("search mill --file docs --index i", "Choose one"),
        ("search mill --index docs", "is not a file"),
        ("search mill --index docs/mill.txt", "is not an index"),
        ("ask Who? --context text --reranker none", "Give one"),
        ("index docs --out docs", "a file's name"),
        ("index absent --out i", "No such file"),
        ("extract docs --out s.csv", "at least one field"),
        ("extract docs --ask Who? --out s.csv", "is not NAME=QUESTION"),
        ("extract docs --ask a=Who? --ask-all a_score=Why? --out s.csv", "named 'a_score'"),
        ("extract docs --ask a=Who? --out s.txt", "End its name"),
        ("extract docs/staff.csv --ask a=Who? --out docs/staff.csv --overwrite", "would replace"),
    ],
)
def test_a_mistake_is_one_message(gluonqa, command, message):
    assert message in gluonqa(*command.split(), status=2).err
    assert [each.name for each in Path().iterdir()] == ["docs"]
