import logging
from pathlib import Path

import numpy as np
import pytest

from gluonqa import Index
from gluonqa.documents.queries import correct_spelling, list_phrases
from gluonqa.errors import InputError
from gluonqa.reader import reranker as module

FILLER = "Some more words stand here, and they say nothing much. " * 9


class Preferring:
    """A reranker that likes one word."""

    def __init__(self, word):
        self.word = word

    def score(self, query, passages):
        return np.array([10.0 if self.word in each else -10.0 for each in passages])


def search(text, query, reranker=None, top_k=3):
    Path("docs/guide.md").write_text(text)
    return Index.build("docs/guide.md", reranker=reranker).search(query, top_k)


def test_the_reranker_overrules_bm25(docs):
    text = "# One\n\nA ferry, a ferry.\n\n# Two\n\nThe ferry is the cheap way to cross.\n"
    assert [each.heading for each in search(text, "ferry")] == ["One", "Two"]
    first, second = search(text, "ferry", Preferring("cheap"))
    assert (first.heading, second.heading) == ("Two", "One")
    assert 1 > first.score > 0.5 > second.score > 0


def test_a_hit_is_widened_within_its_section_and_keeps_its_offsets(docs):
    text = (
        f"# Before\n\nOther.\n\n# Ferries\n\nFerry. {FILLER}\n\n{FILLER}Tickets.\n\n# After\n\nEnd."
    )
    (found,) = search(text, "Tickets")
    assert (found.heading, found.line) == ("Ferries", 5)
    assert found.text.startswith("Ferries")
    assert found.text.endswith("Tickets.")
    line, start, end = found.locate(len(found.text) - 8, len(found.text))
    assert (line, text[start:end]) == (9, "Tickets.")


def test_hits_never_overlap_or_pass_the_limit(docs):
    found = search("\n\n".join(f"Ferry {n}. {FILLER}" for n in range(9)), "ferry", top_k=10**18)
    assert max(len(each.text) for each in found) in range(1000, 1501)
    assert [sum(f"Ferry {n}." in each.text for each in found) for n in range(9)] == [1] * 9


def test_copies_take_one_place(docs):
    for number in range(30):
        (docs / f"copy{number}.txt").write_text("The mill, the mill.")
    found = Index.build(docs, reranker=None).search("mill")
    assert [each.text[-5:] for each in found].count("mill.") == 1
    assert "docs/mill.txt" in [each.source for each in found]


def test_offline_the_default_reranker_gives_way_but_a_chosen_one_does_not(
    docs, monkeypatch, caplog
):
    def refuse(name):
        raise InputError(f"Can't download {name}.")

    monkeypatch.setattr(module, "open_model", refuse)
    with caplog.at_level(logging.INFO, "gluonqa"):
        assert Index.build(docs).search("Kelvik")[0].source == "docs/mill.txt"
    assert "Ranking by keywords alone" in caplog.text
    with pytest.raises(InputError, match="Can't download hf:ada/other"):
        Index.build(docs, reranker="hf:ada/other").search("Kelvik")


def test_phrases_are_words_and_their_pairs():
    assert list_phrases("How do I set PIP_HOME?") == ["set", "pip", "home", "set pip", "pip home"]
    assert list_phrases("Who is it?") == ["who", "is", "it"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("unistall a pakage?", "uninstall a package?"),
        ("which verison, upgradde", "which version, upgrade"),
        ("marks", "marks"),  # which is English
        ("Marko --verison pakage_name", "Marko --verison pakage_name"),
        ("zebrafish", "zebrafish"),
    ],
)
def test_slips_are_corrected_from_the_collection(typed, meant):
    counts = dict.fromkeys(["uninstall", "package", "version", "upgrade", "marco", "mark"], 2)
    counts["pakagy"] = 1

    def count_words(words):
        return {each: counts[each] for each in words if each in counts}

    assert correct_spelling(typed, count_words, {"marks", "which"}.__contains__) == meant


def test_a_correction_is_announced(docs, caplog):
    with caplog.at_level(logging.INFO, "gluonqa"):
        assert "28 days" in Index.build(docs, reranker=None).search("holliday")[0].text
    assert "Searching for: holiday" in caplog.text
