import csv
import gzip
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gluonqa.documents.reading import SUFFIXES, read_passages
from gluonqa.documents.splitting import LIMIT
from gluonqa.errors import InputError

PIECES = [
    *("\n", "\n\n", "\r\n", "\r", "   ", "\t", "é水😀 ", "It opened. ", "word " * 250, "# ", "- "),
    *("Title\n=====\n", "```\n", "| a | b |\n|---|---|\n", "| c |", "> ", "<!-- ", "-->", "<td>"),
    *("<table>", "</table>", ".. note:: ", "::\n\n  ", ".. list-table::\n\n * - ", "+--+--+\n"),
    *("==  ==\n", ".. csv-table::\n\n ", "data:a/b;base64,AAAA", ",", '"', "---\n", "title: "),
]


@settings(max_examples=60)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=25))
@pytest.mark.parametrize("suffix", [".txt", ".md", ".rst", ".csv", ".html"])
def test_any_text_is_read_and_its_offsets_and_lines_are_true(tmp_path_factory, suffix, pieces):
    path, text = tmp_path_factory.getbasetemp() / f"any{suffix}", "Start\n\n" + "".join(pieces)
    path.write_bytes(text.encode())
    passages = read_passages(path)
    assert passages[0].text.startswith("Start")
    for passage in passages:
        assert len(passage.text) <= LIMIT
        for word in list(re.finditer(r"\w+", passage.text))[::-7]:
            line, start, end = passage.locate(*word.span())
            assert start is not None or suffix != ".txt" or "data:" in text
            if start is not None:
                assert text[start:end] == word[0]
                assert line == 1 + len(re.findall(r"\r\n?|\n", text[:start]))


def test_text_suffixes_are_read():
    assert {".txt", ".text", ".md", ".markdown", ".rst"} <= set(SUFFIXES)


def test_the_format_comes_from_the_name_or_from_a_links_target(tmp_path):
    (tmp_path / "a.CSV.gz").write_bytes(gzip.compress(b"Team,City\nBlues,STL"))
    (tmp_path / "link").symlink_to("a.CSV.gz")
    (tmp_path / "a.log").write_text("Team,City\nBlues,STL")
    for name, text in {"a.CSV.gz": "Team: Blues", "link": "Team: Blues", "a.log": "Team,C"}.items():
        (passage,) = read_passages(tmp_path / name)
        assert passage.text.startswith(text)
        assert passage.source == str(tmp_path / name)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("content", [None, b"", b" \n", b"PK\x03\x04" + bytes(range(128, 256))])
def test_a_missing_blank_or_damaged_file_is_named(tmp_path, suffix, content):
    if content is not None:
        (tmp_path / f"bad{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"bad{suffix}"):
        read_passages(tmp_path / f"bad{suffix}")


def test_plain_text_loads_no_parser():
    script = (
        "import pathlib, sys; from gluonqa.documents.reading import read_passages;"
        f"read_passages(pathlib.Path({__file__!r})); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"pypdfium2", "pyromark", "python_calamine", "selectolax"}.isdisjoint(loaded)


def test_real_office_files_hold_their_answers_on_the_right_page(real_data):
    folder = real_data.parent / "documents" / "office"
    if not folder.is_dir():
        pytest.skip("there are no office files beside the real data")
    for row in csv.DictReader((folder / "files.csv").read_text().splitlines()):
        if not row["question"]:
            with pytest.raises(InputError, match=r"OCR|password\."):
                read_passages(folder / row["file"])
            continue
        pages = {p.page for p in read_passages(folder / row["file"]) if row["answer"] in p.text}
        assert (int(row["page"]) if row["page"] else None) in pages, row
