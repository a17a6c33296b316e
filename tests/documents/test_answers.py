import re
from pathlib import Path

import pytest

from gluonqa import Answer
from gluonqa.documents.answers import answer_from, list_all_answers
from gluonqa.documents.passages import Passage
from gluonqa.documents.retrieval import Hit
from gluonqa.reader.arguments import Options

DEFAULT = Options(3, 30, None)


class NameReader:
    """Answers with a text's first name of two words, and gives that a fixed score."""

    def __init__(self, score=0.6):
        self.score = score

    def answer_batch(self, pairs, *_):
        found = (re.search(r"[A-Z][a-z]+ [A-Z][a-z]+", text) for _, text in pairs)
        return [[Answer(x[0], *x.span(), self.score)] if x else [] for x in found]


def hit(*texts, relevance=0):
    parts = [Passage(text, "a.md", f"Part {n}", None, n, None) for n, text in enumerate(texts, 1)]
    return Hit(parts, Path("a.md"), relevance)


def test_an_answer_is_cited_in_the_part_that_holds_it():
    (found,) = answer_from([hit("It is red.", "It is by Tom Baker.")], "?", NameReader(), DEFAULT)
    assert (found.passage.heading, found.score) == ("Part 2", pytest.approx(0.6))
    assert found.passage.text[found.start : found.end] == found.answer == "Tom Baker"


def test_relevance_orders_the_answers_and_withholds_those_that_are_off_topic():
    hits = [
        hit("Ada Moss", relevance=-1),
        hit("Tom Baker", relevance=3),
        hit("Edith Crane", relevance=-20),
    ]
    assert [x.answer for x in answer_from(hits, "?", NameReader(), DEFAULT)] == [
        "Tom Baker",
        "Ada Moss",
    ]
    assert len(answer_from(hits, "?", NameReader(), Options(3, 30, 0))) == 3


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Signed by Ada Moss and by Tom Baker, for Ada Moss.", ["Ada Moss", "Tom Baker"]),
        (
            "They are:\n\n- Ada Moss;\n- ACME\n\n- b2b\n\nSo says Tom Baker.",
            ["Ada Moss", "ACME", "b2b"],
        ),
        ("1. Ada Moss\r\n2. ACME", ["Ada Moss", "ACME"]),
        ("They are:\n\nAda Moss\n\nACME\n\nOwner: Tom Baker", ["Ada Moss", "ACME"]),
        ("- it was sold to Ada Moss in 1901\n- it is red", ["Ada Moss"]),
        ("Ada Moss", ["Ada Moss"]),
    ],
)
def test_all_values_are_found_once(text, values):
    found = list_all_answers([hit(text)], "?", NameReader(), DEFAULT)
    assert [text[each.start : each.end] for each in found] == values
