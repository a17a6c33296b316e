"""A pair that abstains. Its second stage has random weights, and a threshold that decides."""

import re
from dataclasses import replace

import pytest

from gluonqa import Reader
from gluonqa.data.examples import Example, Gold
from gluonqa.report.findings import analyze_reader
from gluonqa.report.page import render
from tests.checkpoints import write_checkpoint

CONTEXT = " ".join(f"The bridge {number} is red." for number in range(60))
ANSWERABLE = Example("1", "Who built it?", CONTEXT, (Gold("bridge", 4, 10),))
UNANSWERABLE = Example("2", "Who built the mill?", CONTEXT)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    checkpoint = write_checkpoint(tmp_path_factory.mktemp("tiny"))
    model = Reader.load(checkpoint, first_stage="bundled").model
    return Reader(replace(model.with_null_answer(True), null_threshold=1000))


@pytest.mark.parametrize(
    ("examples", "min_score", "abstains", "unanswered", "would_withhold"),
    [
        ([ANSWERABLE], None, "Never, as every question has an answer", 0, 100),
        ([ANSWERABLE, UNANSWERABLE], None, "At the model's own threshold", 2, None),
        ([ANSWERABLE, UNANSWERABLE], 0, "Never, with --min-score 0", 0, None),
        ([ANSWERABLE], 0.999, "Below --min-score 0.999", 1, None),
    ],
)
def test_the_stated_rule_for_abstaining_is_the_one_that_was_followed(
    pair, examples, min_score, abstains, unanswered, would_withhold
):
    findings = analyze_reader(pair, examples, min_score=min_score)
    assert findings.basis["Abstains"].startswith(abstains)
    assert (findings.unanswered, findings.would_withhold) == (unanswered, would_withhold)
    assert findings.basis["Network"].endswith("then transformer on its shortlist")


def test_with_no_answer_the_maps_are_around_the_best_guess():
    reader = Reader.load(fast=True)
    example = replace(UNANSWERABLE, context=f"{CONTEXT} The mill was built by Ada Moss.")
    (case,) = analyze_reader(reader, [example], min_score=1).explained
    (guess,) = reader.answer(example.question, example.context, min_score=0)
    assert (case.best, case.is_withheld) == ((guess.start, guess.end), True)
    assert guess.start <= case.explanation.context[case.focus].start < guess.end


def test_the_page_tells_a_guess_from_an_answer_and_a_shortlist_from_the_passage(pair):
    html = render([], analyze_reader(pair, [UNANSWERABLE]), {}).html.decode()
    attention = html.partition('id="attention"')[2]
    (guess,) = pair.answer(UNANSWERABLE.question, CONTEXT, min_score=0)
    marks = re.findall('<mark class="(.*?)">(.*?)</mark>', attention)
    assert marks == [("guess", guess.answer), ("guess", "best guess")]
    assert "The model gave no answer." in attention
    assert "a shortlist of its sentences" in attention
