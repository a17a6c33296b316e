"""Whatever the network prefers, an answer is neither cut nor joined."""

import textwrap
from pathlib import Path

import numpy as np
import pytest

from gluonqa.data.formats import read_examples
from gluonqa.data.tokens import tokenize
from gluonqa.reader.decoding import find_spans
from gluonqa.reader.passage import prepare_passage


def decode(marked):
    """The best answer where the network prefers the span between ‹ and ›."""
    text = marked.replace("‹", "").replace("›", "")
    passage, _ = prepare_passage(text, tokenize(text))
    logits = np.zeros((2, len(passage.starts)), np.float32)
    logits[0, passage.ends.searchsorted(marked.index("‹"), "right")] = 10
    logits[1, passage.starts.searchsorted(marked.index("›") - 1) - 1] = 9
    logits[1] += np.linspace(0, 0.1, logits.shape[1])  # of equals, the longest wins
    best = next(find_spans(passage, logits, 20))
    return passage.quote(best.first, best.last)


@pytest.mark.parametrize(
    "unit",
    [
        *("‹ada›.moss@example.org", "ada+x@mail.‹example›.co.uk", "@‹ada›", "#‹mills›"),
        *("‹https›://example.org/a-b?x=1&y=2#top", "https://‹example›.org/Mill_(a)", "www.‹a›.org"),
        *(".‹05›", "-‹5›", "−‹0.3›", "$.‹99›", "‹1.5e›-3", "‹10›:30", "‹3›/4", "‹2024›-01-05"),
        *(".‹NET›", "‹ASP›.NET", "‹C›++", "‹C›#", "‹Node›.js", "‹AT›&T", "O'‹Brien›", "--‹help›"),
        *("/etc/‹nginx›/nginx.conf", "C:\\Program Files\\‹Mill›\\a.exe", "‹my›-notes.txt"),
        *("‹max›_length", "‹INV›-2041", "‹v2›.3.1-beta", "‹192.168.0.1›:8080", "‹fe80›::1"),
        *("+1 (555) ‹123›-4567", "+44 ‹20› 7946 0958", "‹10.1000›/xyz123"),
    ],
)
@pytest.mark.parametrize("frame", ["It is {} now.", "It is {}.", "It (as {}), too"])
def test_what_a_person_reads_as_one_word_is_not_cut(unit, frame):
    assert decode(frame.format(unit)) == unit.replace("‹", "").replace("›", "")


@pytest.mark.parametrize(
    "text",
    [
        "in 1854-‹1855›",
        "a ‹Paris›-based firm",
        "tea and/‹or›",
        "It shut.‹Ada› left",
        "‹Ada›'s mill",
    ],
)
def test_ordinary_words_beside_punctuation_stay_apart(text):
    assert decode(text) == text[text.index("‹") + 1 : text.index("›")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is (‹10 to 20) metres› deep.", "(10 to 20) metres"),
        ("It is ‹the mill [the old one›] there.", "the mill [the old one]"),
        ('It is ‹called "the mill›," they say.', 'called "the mill,"'),
        ("Ask ‹Ada <ada@example.org›> now.", "Ada <ada@example.org>"),
        ("It is (‹10 to 20›) metres.", "10 to 20"),
        ("It is ‹the millers' guild›.", "the millers' guild"),
        ("It is ‹< 5 metres› deep.", "< 5 metres"),
        ("It was ‹Ada Moss.› Next", "Ada Moss"),
        ("It was ‹Mills Inc.› then", "Mills Inc."),
        ("Then‹, Ada,› too", "Ada"),
        ("‹## The mill›", "The mill"),
        ("By *‹*Ada Moss*›* alone", "Ada Moss"),
        ("She got ‹A*› today", "A*"),
    ],
)
def test_brackets_are_paired_and_loose_punctuation_is_dropped(text, expected):
    assert decode(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "By ‹Ada Moss\n\nTom Baker› read it.",
        "By ‹Ada Moss\r\n \r\nTom Baker› read it.",
        "By ‹Ada Moss\fTom Baker› read it.",
        "Owner: ‹Ada Moss\nManager: Tom Baker›",
        "**Owner:** ‹Ada Moss\r\n**Site manager:** Tom Baker›",
        "Owner: ‹Ada Moss  Manager: Tom Baker›",
        "Owner: ‹Ada Moss | Manager: Tom Baker›",
        "Owner: ‹Ada Moss\nTom Baker› runs it.",
        "owner=‹Ada Moss\nmanager=Tom Baker›",
        "- ‹Ada Moss\n- Tom Baker›",
        "1. ‹Ada Moss\n2. Tom Baker›",
        "These came:\n‹Ada Moss\nTom Baker›\nThey left early.",
        "# ‹Ada Moss\nTom Baker› wrote about her.",
        "‹Ada Moss\nThe mill› was hers.",
        "| ‹Ada Moss | Tom Baker› |",
        "Mill\t‹Ada Moss\tTom Baker›",
        "Mill     ‹Ada Moss     Tom Baker›",
    ],
)
def test_an_answer_stays_in_its_paragraph_field_item_or_cell(text):
    assert decode(text) == "Ada Moss"


@pytest.mark.parametrize("gap", ["\n", "\r\n", " \n  ", "\t", "    "])
def test_a_sentence_may_be_wrapped_after_any_word(bundled, gap):
    words = ["In", "1854", "Ada", "Moss", "built", "the", "mill", "for", "Harbour", "Trust."]
    (expected,) = bundled.answer("Who built the mill?", " ".join(words))
    for at in range(1, len(words)):
        context = " ".join(words[:at]) + gap + " ".join(words[at:])
        (found,) = bundled.answer("Who built the mill?", context)
        assert (found.answer.split(), found.score) == (["Ada", "Moss"], expected.score), context


@pytest.mark.parametrize("stop", [".", ""])
@pytest.mark.parametrize("width", [25, 40, 72])
def test_a_wrapped_paragraph_is_one_block(width, stop):
    text = (
        "The mill was built in 1854 by the Kelvik Harbour Improvement Trust, and it was sold in "
        f"1901 to Ada Moss. She gave it to the Royal Society of Millers in New South Wales{stop}"
    )
    wrapped = textwrap.fill(text, width)
    assert prepare_passage(wrapped, tokenize(wrapped))[0].blocks == [0]


@pytest.mark.parametrize(
    ("question", "context", "expected"),
    [
        ("What is the address?", "The address is ada.moss@example.org.", "ada.moss@example.org"),
        ("What is the URL?", "It is at https://example.org/a?b=1.", "https://example.org/a?b=1"),
        ("What does the app run on?", "The app runs on .NET.", ".NET"),
        ("How deep is the lake?", "The lake is (10 to 20) metres deep.", "(10 to 20) metres"),
        ("Who wrote it?", "Written by Edith Crane\n\nTom Baker was the editor.", "Edith Crane"),
        ("Who is the owner?", "Owner: Ada Moss\nManager: Tom Baker", "Ada Moss"),
        ("Who is the manager?", "Owner: Ada Moss\nManager: Tom Baker", "Tom Baker"),
        ("Who built the mill?", "The mill was built by Ada\nMoss", "Ada\nMoss"),
    ],
)
def test_the_bundled_reader_gives_whole_answers(bundled, question, context, expected):
    assert bundled.answer(question, context, min_score=0)[0].answer == expected


def test_a_number_keeps_its_leading_point(bundled):
    path = Path(__file__).parents[1] / "data/cases/number-with-leading-point.csv"
    found = bundled.answer_batch((e.question, e.context) for e in read_examples(path).examples)
    assert [each.answer for (each,) in found] == [".05", ".312"]
