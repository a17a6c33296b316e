import datetime
import io
import zipfile

import pytest
import xlsxwriter

from gluonqa.errors import InputError

ROWS = ["Team: Blues; City: STL; Cups: 1.", "Team: Flyers; City: PHI; Cups: 2."]


@pytest.mark.parametrize(
    "text",
    [
        "Team,City,Cups\nBlues,STL,1\nFlyers,PHI,2",
        "\ufeffsep=;\r\nTeam;City;Cups;\r\nBlues;STL;1;\r\n;;;\r\nFlyers;PHI;2;\r\n",
        "Team\tCity\tCups\rBlues\tSTL\t1\rTeam\tCity\tCups\rFlyers\tPHI\t2",
        ', "Team", "City", "Cups"\n, "Blues", "STL", 1\n, "Flyers", "PHI", 2',
    ],
)
def test_dialects(blocks, text):
    assert blocks("a.csv", text) == ROWS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Blues,STL,1\nFlyers,PHI,2", ["Blues; STL; 1.", "Flyers; PHI; 2."]),
        ("Town,2023,2024\nLeeds,5,6", ["Town: Leeds; 2023: 5; 2024: 6."]),
        ("Team,Lead\nMill,Ada", ["Team: Mill; Lead: Ada."]),
        ("Client,Acme\nDue,3 May\nBank,Quay", ["Client: Acme.", "Due: 3 May.", "Bank: Quay."]),
        ("Town,2024,\n,Q1,Q2\nLeeds,5,6", ["Town: Leeds; 2024 Q1: 5; 2024 Q2: 6."]),
        ("Who,,Won\nA,B,C\nx,y,1", ["Who A: x; Who B: y; Won C: 1."]),
        ("A,,C\nx,y,1\nz,w,2", ["A: x; y; C: 1.", "A: z; w; C: 2."]),
        ("A,B\nx,1\n\nC,D\ny,2", ["A: x; B: 1.", "C: y; D: 2."]),
        ("A,B,C\nx,1,2,extra", ["A: x; B: 1; C: 2; extra."]),
        ("Team,City,Cups", ["Team; City; Cups."]),
    ],
)
def test_the_header_is_found_if_there_is_one(blocks, text, expected):
    assert blocks("a.csv", text) == expected


def test_every_passage_has_the_title_and_every_cell_its_row(read):
    rows = "".join(f'T{row},"two\nlines",{row}\n' for row in range(5, 100))
    passages = read("a.csv", f"Cups won\nAs of:,May\n\nTeam,Note,Row\n{rows}")
    assert len(passages) > 3
    assert {each.heading for each in passages} == {"Cups won"}
    (passage,) = (each for each in passages if "Team: T70;" in each.text)
    start = passage.text.index("Row: 70")
    assert passage.locate(start, start + 7) == (70, None, None)


def test_each_piece_of_a_long_row_says_whose_it_is(read):
    passages = read("a.csv", f"Mill,Town,Story\nOld,Leeds,{'It ground grain. ' * 200}")
    assert len(passages) > 3
    assert all(each.text.startswith("Mill: Old; ") for each in passages)


def make_workbook():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "d/m/yy"}) as book:
        cups, plain, hidden = (book.add_worksheet(name) for name in ("Cups", None, "Secret"))
        cups.merge_range("B2:D2", "Cups")
        cups.write_row("B3", ["Team", "Won", "Cups"])
        cups.write_row("B4", ["Blues", datetime.date(2019, 6, 12), 1.0])
        plain.write("A3", "A note.")
        hidden.write("A1", "Hidden.")
        hidden.hide()
    return content.getvalue()


def test_visible_sheets_are_read_apart(read):
    assert [(p.sheet, p.heading, p.line, p.text) for p in read("a.xlsx", make_workbook())] == [
        ("Cups", "Cups", 2, "Cups\n\nTeam: Blues; Won: 2019-06-12; Cups: 1."),
        ("Sheet2", "A note.", 3, "A note."),
    ]


@pytest.mark.parametrize("name", ["a.xlsx", "a.docx"])
@pytest.mark.parametrize(
    ("member", "size", "limit"), [("a.xml", 2**29, "MiB of XML"), ("a.png", 2**31 - 1, "1 GiB")]
)
def test_an_archive_that_unpacks_past_a_limit_is_refused_unread(read, name, member, size, limit):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(member, "x")
        archive.getinfo(member).file_size = size
    with pytest.raises(InputError, match=rf"{name} .* limit of .*{limit}"):
        read(name, content.getvalue())
