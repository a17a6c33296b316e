import itertools
import time

import pytest

from gluonqa.data.sentences import find_sentence_around, sentence_starts


@pytest.mark.parametrize(
    "marked",  # with a bar before each sentence but the first
    [
        "",
        " \n\n It rained. |Did it?  |Yes!\n|1854 was wet.\n\n",
        "it rained. |did it? |yes! |the mill in st. louis shut. |so did j. moss's.",
        "Dr. Moss left St. Louis for Mt. Hood. |She lives on Main St. |It is quiet.",
        "J. A. Moss, Ph.D., joined the U.S. Army. |É. Zola left the U.S. |He came back.",
        "Papers, e.g. The Times, i.e. dailies, etc. were sold. |Roe v. Wade was not.",
        "It is No. 8 of c. 1850 (p. 19). |He said no. |Ada agreed.",
        "It is John's. |Ada's is 3.5 m at 20 °C. |Winds reach 9 km/h. |See example.com. |Done.",
        "It opened in 1854.[2] |It shut.[3][citation needed] |It fell.:50–51 |Nobody came.",
        "She said “Go.” |He went (slowly.) |\"Why?\" she asked. |'Stop!' |It was **over.** |Yes.",
        "Yahoo! was sold ... for a song . . . or two... |Nobody knows.",
        "Steps:\n1. Mix it.\n  |2. Bake it for 20. |Eat.",
        "Title\n\n|wrapped\nline\r\n \r\n|wrapped\r\nline\r\r|by Dr.\n\n|next\f|page",
        "一。|二！|「三？」|四。 |五",
        "यह घर है। |वह नदी है।",
    ],
)
def test_sentences_start_where_they_are_marked(marked):
    sentences = marked.split("|")
    expected = [0, *itertools.accumulate(map(len, sentences[:-1]))]
    assert sentence_starts("".join(sentences)) == expected


@pytest.mark.parametrize("unit", [".", ". ", " ", "\n ", ")", ".[1]", "[1]", "a.", "J. ", "1. "])
def test_a_long_run_of_anything_takes_no_quadratic_time(unit):
    began = time.process_time()
    sentence_starts(f"It ended.{unit * 30_000}x")
    assert time.process_time() - began < 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("First. It is X here. Last.", ("It is ", " here.")),
        (
            "By J. Lee, e.g. in the U.S. Army, X too. Next",
            ("By J. Lee, e.g. in the U.S. Army, ", " too."),
        ),
        ("Title\r\n\r\nwrapped\r\nX line\r\n\r\nNext", ("wrapped\r\n", " line")),
        ("一。二X三。四", ("二", "三。")),
        ("a" * 300 + "X" + "b" * 300, ("…" + "a" * 200, "b" * 200 + "…")),
    ],
)
def test_the_sentence_around_an_answer(text, expected):
    assert find_sentence_around(text, text.index("X"), text.index("X") + 1) == expected
