"""Scores a reader on dev sets: its best guesses, what it withholds, and what it declines."""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gluonqa import Reader
from gluonqa.data.examples import Example
from gluonqa.data.formats import read_examples
from gluonqa.evaluation import score
from gluonqa.evaluation.abstention import measure_withheld
from gluonqa.reader.datasets import guess, score_answers, score_guesses
from gluonqa.reader.reader import Guess


def measure(reader: Reader, examples: Sequence[Example]) -> str:
    """As `gluonqa evaluate` does, with the shares that get no answer by default."""
    guesses, model = guess(reader, examples), reader.model
    scores = score_guesses(examples, guesses, model)
    found = [f"EM {scores.exact_match:.2f}, F1 {scores.f1:.2f} on {scores.total:,}"]
    for name, is_answerable in ("answerable", True), ("unanswerable", False):
        pairs = zip(examples, guesses, strict=True)
        margins = [x.margin for each, x in pairs if bool(each.answers) == is_answerable]
        if margins and model.abstains:
            share = measure_withheld(margins, model.null_threshold)
            found.append(f"no answer for {share:.1f}% of the {name}")
    found.append(f"calibration error {calibration_error(examples, guesses):.3f}")
    if not all(each.answers for each in examples):
        kept = [x.answer if x.answer and x.answer.score >= 0.5 else None for x in guesses]
        found.append(f"F1 {score_answers(examples, kept).f1:.2f} with min_score 0.5")
    return "; ".join(found)


def calibration_error(examples: Sequence[Example], guesses: Sequence[Guess]) -> float:
    """The mean gap between score and exact match, over ten bins of equal width."""
    pairs = [(e, x.answer) for e, x in zip(examples, guesses, strict=True) if x.answer]
    scores = np.array([answer.score for _, answer in pairs])
    right = np.array([score([e], {e.id: a.answer}).exact_match / 100 for e, a in pairs])
    gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), weights=scores - right)
    return np.abs(gaps).sum() / len(pairs)


def vary(examples: Sequence[Example], every: int) -> dict[str, list[Example]]:
    """One question in `every`, as it is and in harder forms."""
    articles: dict[str, dict[str, None]] = defaultdict(dict)
    for each in examples:
        articles[each.document][each.context] = None
    rng, some = random.Random(0), list(examples[::every])

    def misplace(example: Example) -> Iterator[Example]:
        golds = [each.text.lower() for each in example.answers]
        others = [x for x in articles[example.document] if not any(g in x.lower() for g in golds)]
        if others:
            yield replace(example, context=rng.choice(others), answers=())

    return {
        f"one question in {every}": some,
        "typed": [replace(x, question=x.question.lower().rstrip("? ")) for x in some],
        "in capitals": [
            replace(x, question=x.question.upper(), context=x.context.upper()) for x in some
        ],
        "on the whole article": [
            replace(x, context="\n\n".join(articles[x.document])) for x in some[::2]
        ],
        "on another paragraph": [found for each in some for found in misplace(each)],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.quality", description=__doc__)
    parser.add_argument("dev", type=Path, help="SQuAD 1.1's dev file, which is also varied")
    parser.add_argument("others", type=Path, nargs="*", help="more files of questions")
    parser.add_argument("--model", help="a model's folder (default: the bundled reader)")
    parser.add_argument("--fast", action="store_true", help="take the first stage alone")
    parser.add_argument("--every", type=int, default=10, help="vary one question in this many")
    given = parser.parse_args()
    sets = {path.name: read_examples(path).examples for path in [given.dev, *given.others]}
    loaded = Reader.load(given.model, fast=given.fast)
    for title, questions in (sets | vary(sets[given.dev.name], given.every)).items():
        print(f"{title}: {measure(loaded, questions)}", flush=True)
