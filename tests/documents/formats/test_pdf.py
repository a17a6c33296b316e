import textwrap

import pytest

from gluonqa.errors import InputError

MILL = (
    "The harbour trust built the mill in 1854, and its wheel ground the grain of the whole valley "
    "for ninety years, until the river was diverted to feed the new canal."
)
BRIDGE = MILL.replace("mill", "bridge").replace("The harbour", "A county")


def make_pdf(*pages, outline=None, trailer=""):
    """Write a PDF from each page's drawing commands. An outline has one entry, for page 1."""
    fonts = "".join(
        f"/{name} <</Type/Font/Subtype/Type1/BaseFont/{name}>>"
        for name in ("Helvetica", "Helvetica-Bold", "Courier")
    )
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{'/Outlines 3 0 R' if outline else ''}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]>>",
        "<</First 4 0 R/Last 4 0 R>>",
        f"<</Title({outline})/Parent 3 0 R/Dest[5 0 R/Fit]>>",
    ]
    for page in map("\n".join, pages):
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R{contents}/Resources<</Font<<{fonts}>>>>>>")
        objects.append(f"<</Length {len(page)}>>stream\n{page}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def draw(x, y, text, size=10, font="Helvetica"):
    return f"BT /{font} {size} Tf {x} {800 - y} Td ({text}) Tj ET"


def lines(x, y, text, width=45, **style):
    rows = textwrap.wrap(text, width) if isinstance(text, str) else text
    return [draw(x, y + 12 * number, row, **style) for number, row in enumerate(rows)]


@pytest.mark.parametrize("order", ["left first", "right first", "line by line"])
def test_columns_are_read_in_turn_however_they_are_drawn(blocks, order):
    left, right = lines(72, 200, MILL), lines(320, 200, BRIDGE)
    columns = {
        "left first": left + right,
        "right first": right + left,
        "line by line": [line for pair in zip(left, right, strict=True) for line in pair],
    }[order]
    title = "A history of the valley, of its mill and of the bridge beside it"
    page = [*lines(72, 300, MILL, width=100), *columns, draw(72, 160, title, size=16)]
    assert blocks("a.pdf", make_pdf(page)) == [title, MILL, BRIDGE, MILL]


def test_a_paragraph_goes_on_in_the_next_column_past_a_footnote(blocks):
    rows = textwrap.wrap(MILL, 45)
    note = draw(72, 260, "1 See the deeds.", size=7)
    page = [*lines(72, 200, rows[:2]), note, *lines(320, 200, rows[2:])]
    assert blocks("a.pdf", make_pdf(page)) == [MILL, "1 See the deeds."]


def test_text_on_its_side_is_read(blocks):
    assert blocks("a.pdf", make_pdf(["0 1 -1 0 800 0 cm", *lines(72, 300, MILL)])) == [MILL]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("inhabi-", "tants", "inhabitants"),
        ("state-of-", "the-art", "state-of-the-art"),
        ("state-", "of-the-art", "state-of-the-art"),
        ("well-", "known", "well-known"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
        ("1854-", "1901", "1854-1901"),
        ("co-op and a co-", "op", "co-op and a co-op"),
        ("fine-tuned or fine-tu-", "ned", "fine-tuned or fine-tuned"),
    ],
)
def test_only_a_typesetters_hyphen_is_removed(blocks, first, second, expected):
    page = lines(72, 200, [f"They wrote of {first}", f"{second} there."])
    assert blocks("a.pdf", make_pdf(page)) == [f"They wrote of {expected} there."]


def test_a_word_split_between_pages_goes_to_the_first(read):
    pages = [draw(72, 400, "So say the inhabi-")], [], [draw(72, 400, "Later.")]
    pages[1].append(draw(72, 400, "tants of Leeds."))
    assert [(each.page, each.text) for each in read("a.pdf", make_pdf(*pages))] == [
        (1, "So say the inhabitants"),
        (2, "of Leeds."),
        (3, "Later."),
    ]


def test_running_lines_go_and_numbered_titles_stay(read):
    pages = [
        [
            *(draw(72, 40, "Harbour Trust"), draw(72, 80, f"Invoice {number}")),
            *(*lines(72, 120, MILL), draw(280, 770, f"Report, page {number} of 3")),
        ]
        for number in (1, 2, 3)
    ]
    assert [(each.page, each.text) for each in read("a.pdf", make_pdf([], *pages))] == [
        (number + 1, f"Invoice {number}\n\n{MILL}") for number in (1, 2, 3)
    ]


def test_headings_come_from_the_type_unless_there_is_an_outline(read):
    page = [
        *(draw(72, 170, "Mills", size=18), *lines(72, 200, MILL)),
        *(draw(72, 270, "Bridges", font="Helvetica-Bold"), *lines(72, 282, BRIDGE)),
    ]
    assert [each.heading for each in read("a.pdf", make_pdf(page))] == ["Mills", "Mills > Bridges"]
    outlined = read("a.pdf", make_pdf(page, outline="2 Bridges"))
    assert [each.heading for each in outlined] == [None, "Bridges"]


def test_typed_line_ends_and_code_keep_their_lines(blocks):
    page = [
        *(*lines(72, 200, ["Bill to:", "Ada Moss"]), *lines(320, 200, ["Ship to:", "Tom Baker"])),
        *(*lines(72, 260, MILL), *lines(72, 330, ["mill start", "mill stop"], font="Courier")),
    ]
    expected = ["Bill to:\nAda Moss", "Ship to:\nTom Baker", MILL, "mill start\nmill stop"]
    assert blocks("a.pdf", make_pdf(page)) == expected


@pytest.mark.parametrize("order", ["cell by cell", "line by line"])
def test_a_table_with_a_wrapped_cell(blocks, order):
    cells = [
        *(draw(72, 200, "Team"), draw(172, 200, "City"), draw(272, 200, "Cups")),
        *(draw(72, 220, "Blues"), draw(172, 220, "Saint"), draw(272, 220, "1")),
        *(draw(72, 252, "Flyers"), draw(172, 252, "PHI"), draw(272, 252, "2")),
    ]
    cells.insert(5 if order == "cell by cell" else 6, draw(172, 232, "Louis"))
    assert blocks("a.pdf", make_pdf([*cells, *lines(72, 270, MILL)])) == [
        "Team: Blues; City: Saint Louis; Cups: 1.",
        "Team: Flyers; City: PHI; Cups: 2.",
        MILL,
    ]


def test_a_footnotes_mark_is_no_digit_of_a_number(blocks):
    page = [draw(72, 400, "It cost 250"), draw(119.5, 396, "3", size=7)]
    assert blocks("a.pdf", make_pdf(page)) == ["It cost 250³"]


ENCRYPT = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O<{'1' * 64}>/U<{'2' * 64}>>>"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (make_pdf([draw(72, 400, "One.")], trailer=ENCRYPT), "needs a password"),
        (make_pdf(), "is damaged"),
        (make_pdf(["0 0 99 99 re f"]), "has no text.*OCR"),
        (b"Not found", "is damaged"),
    ],
    ids=["encrypted", "no pages", "scan", "no PDF"],
)
def test_an_unreadable_file_is_named_with_the_reason(read, content, reason):
    with pytest.raises(InputError, match=f"a.pdf {reason}"):
        read("a.pdf", content)
