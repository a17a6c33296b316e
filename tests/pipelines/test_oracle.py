"""Against the recorded answers of transformers, which record_oracle.py writes."""

import json
from pathlib import Path

import pytest

from gluonqa import pipeline
from tests.checkpoints import FAMILIES

RECORDS = list(map(json.loads, Path(__file__).with_name("oracle.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("family", FAMILIES)
def test_float32_gives_the_spans_and_scores_of_transformers(family, folder_of):
    qa = pipeline("question-answering", folder_of(family), precision="float32")
    records = [each for each in RECORDS if each["family"] == family]
    assert records
    for record in records:
        call, expected = record["call"], record["answers"]
        found = qa(**call) if call.get("top_k", 1) > 1 else [qa(**call)]
        expected = [each for each in expected if each[2] > 0] or [[0, 0, 0]]  # without its filler
        assert found == [
            {
                "score": pytest.approx(score, rel=1e-3),
                "start": start,
                "end": end,
                "answer": call["context"][start:end],
            }
            for start, end, score in expected
        ], call
