import pytest

BODY = "The mill ground the grain of the whole valley for ninety years. " * 2 + "Then it closed."


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("Notes\n=====\n", "Notes"),
        ("Notes\r\n-----\r\n\r\n", "Notes"),
        ("## Notes\n\n", "Notes"),
        ("2.1 LATE PAYMENT\n\n", "2.1 LATE PAYMENT"),
        ("Invoice 4711\n\n", "Invoice 4711"),
        ("Dear Ada,\n\n", None),
        ("Total: 40\n\n", None),
        ("It was so.\n\n", None),
    ],
)
def test_a_heading_is_recognized_and_stays_in_the_text(read, heading, expected):
    (passage,) = read("notes.txt", heading + BODY)
    assert passage.heading == expected
    assert passage.text == f"{expected or heading.strip()}\n\n{BODY}"


def test_numbered_headings_nest(read):
    passages = read("lease.txt", f"Lease\n\n{BODY}\n\n1. Rent\n\n{BODY}\n\n1.1 Arrears\n\n{BODY}")
    assert passages[-1].heading == "Lease > 1. Rent > 1.1 Arrears"


def test_short_lines_above_each_other_are_no_headings(read):
    (passage,) = read("card.txt", "Ada Moss\n\nHarbour Trust\n\n-----\n\nLeeds")
    assert (passage.heading, passage.text) == (None, "Ada Moss\n\nHarbour Trust\n\nLeeds")
