"""Scores search and answers on collections that have a questions.csv beside their docs folder.

Its columns are `question`, `kind` and `answer`. The kind `fact` has a short answer, and `none` has
none. " || " separates the answers that are accepted.
"""

import argparse
import csv
import re
from collections import defaultdict
from pathlib import Path

from gluonqa import Index, Reader
from gluonqa.data.examples import Example, Gold
from gluonqa.evaluation import score

_CLOSE_F1 = 50


def simplify(text: str) -> str:
    return re.sub(r"[\s`*]+", "", text).lower()


def is_right(found: str, golds: list[str]) -> bool:
    """The golds are phrases that mark the passage, and may be longer or shorter than an answer."""
    example = Example("", "", "", tuple(Gold(each, None, None) for each in golds))
    holds = any(simplify(x) in simplify(found) or simplify(found) in simplify(x) for x in golds)
    return holds or score([example], {"": found}).f1 >= _CLOSE_F1


def score_collection(folder: Path, reader: Reader, results: dict[str, list[bool]]) -> None:
    indexes = {
        "BM25": Index.build(folder / "docs", reranker=None),
        "reranked": Index.build(folder / "docs"),
    }
    with (folder / "questions.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        question, golds = row["question"], row["answer"].split(" || ")
        answers, passages = indexes["reranked"].consult(question, reader)
        if row["kind"] == "none":
            results["no answer where there is none"].append(not answers)
            continue
        if row["kind"] == "fact":
            results["facts that get an answer"].append(bool(answers))
            results["facts that get the right one"].append(
                bool(answers) and is_right(answers[0].answer, golds)
            )
        for name, found in ("BM25", indexes["BM25"].search(question)), ("reranked", passages):
            holds = [any(simplify(x) in simplify(each.text) for x in golds) for each in found]
            results[f"{name}: the passage is first"].append(any(holds[:1]))
            results[f"{name}: in the first three"].append(any(holds[:3]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.search_quality", description=__doc__)
    parser.add_argument("collections", type=Path, nargs="+")
    parser.add_argument("--model", help="a model's folder (default: the bundled reader)")
    given = parser.parse_args()
    loaded, tally = Reader.load(given.model), defaultdict(list)
    for collection in given.collections:
        score_collection(collection, loaded, tally)
    for title, outcomes in sorted(tally.items()):
        print(f"{title}: {sum(outcomes) / len(outcomes):.0%} of {len(outcomes)}")
