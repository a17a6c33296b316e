from hypothesis import given, settings
from hypothesis import strategies as st

from gluonqa.documents.blocks import Block, Kind, Run
from gluonqa.documents.passages import Passage
from gluonqa.documents.splitting import LIMIT, TARGET, split_passages


def sentences(count):
    return " ".join(f"Sentence {number} is about the old mill." for number in range(count))


def split(*blocks):
    made = [Block(kind, [Run(text)], *rest) for kind, text, *rest in blocks]
    return list(split_passages(made, "file"))


def test_a_range_has_offsets_only_inside_one_verbatim_run():
    origins = ((0, 100, 5), (8, -1, 6), (14, 200, 9))
    passage = Passage("one\r\ntwo; Or: three", "file", None, None, 5, None, origins)
    assert passage.locate(5, 8) == (6, 105, 108)
    assert passage.locate(14, 19) == (9, 200, 205)
    assert passage.locate(0, 9) == (5, None, None)
    assert passage.locate(10, 12) == (6, None, None)
    assert Passage("one", "file", None, 3, None, None).locate(0, 3) == (None, None, None)


def test_a_long_paragraph_is_cut_evenly_at_sentences():
    texts = [each.text for each in split((Kind.PROSE, sentences(100)))]
    assert " ".join(texts) == sentences(100)
    assert all(text.endswith("mill.") and abs(len(text) - TARGET) < 100 for text in texts)


def test_code_stays_with_the_sentence_that_introduces_it():
    code = "\n".join(["mill --start"] * 80)
    for count in range(1, 50, 3):
        passages = split((Kind.PROSE, f"{sentences(count)} Run this."), (Kind.CODE, code))
        assert passages[-1].text.endswith(f"Run this.\n\n{code}")


def test_a_list_stays_with_its_lead_in():
    items = [(Kind.ITEM, f"- {sentences(3)}")] * 5
    first, second = split((Kind.PROSE, sentences(14)), (Kind.PROSE, "Bring these:"), *items)
    assert first.text == sentences(14)
    assert second.text.startswith("Bring these:")


def test_passages_follow_headings_and_pages_and_lose_no_heading():
    passages = split(
        *((Kind.HEADING, "Mill", 1, 1), (Kind.HEADING, "Wheel", 2, 1), (Kind.PROSE, "A.", 0, 1)),
        *((Kind.PROSE, "B.", 0, 2), (Kind.HEADING, "Roof", 2, 2)),
    )
    assert [(each.heading, each.page, each.text) for each in passages] == [
        ("Mill > Wheel", 1, "Mill\n\nWheel\n\nA."),
        ("Mill > Wheel", 2, "B."),
        ("Mill > Roof", 2, "Roof"),
    ]


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([Kind.LABEL, Kind.PROSE, Kind.ITEM, Kind.CODE]),
            st.sampled_from(["x", "ab ", "It is. ", "line\n", "水車。", " " * 9 + "y"]),
            st.integers(0, 1600),
        ),
        max_size=8,
    )
)
def test_nothing_is_lost_and_no_passage_is_too_long(shapes):
    blocks = [(kind, unit * (count // len(unit)) * 2) for kind, unit, count in shapes]
    texts = [each.text for each in split(*blocks)]
    assert all(text.strip() and len(text) <= LIMIT for text in texts)
    assert "".join("".join(texts).split()) == "".join("".join(text for _, text in blocks).split())
