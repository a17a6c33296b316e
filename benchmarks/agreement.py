"""Compares our pipeline's answers with those of the one that transformers removed.

Answers are kept in a folder, a line each, so a run that is stopped goes on where it was. The
oracle's are recorded once. Delete ours, the files named for a precision, after changing the code.
"""

import argparse
import itertools
import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.contest import Contender, python_of
from benchmarks.gluon_readers import OurPipeline
from benchmarks.text_to_answer import Pair
from gluonqa.data.examples import Example
from gluonqa.data.formats import read_examples
from gluonqa.evaluation import score

type Answers = list[dict]
type Ask = Callable[[list[Pair]], Answers]
_CHUNK = 32  # questions between two writes


def record(path: Path, examples: Sequence[Example], start: Callable[[], Ask]) -> Answers:
    """The examples' answers. A pipeline is started only for those that the file lacks."""
    lines = path.read_text().splitlines() if path.exists() else []
    known = {each["id"]: each for each in map(json.loads, lines)}
    if missing := [each for each in examples if each.id not in known]:
        ask = start()
        for chunk in itertools.batched(missing, _CHUNK, strict=False):
            found = ask([(each.question, each.context) for each in chunk])
            new = {e.id: {"id": e.id} | answer for e, answer in zip(chunk, found, strict=True)}
            with path.open("a") as file:
                file.write("".join(json.dumps(each) + "\n" for each in new.values()))
            known |= new
    return [known[each.id] for each in examples]


def _start_oracle(checkpoint: str, environment: Path | None, stack: ExitStack) -> Ask:
    if not environment:
        raise SystemExit("Some of the oracle's answers aren't recorded yet. Give --oracle-env DIR.")
    kind, python = "benchmarks.removed_pipeline:RemovedPipeline", python_of(environment)
    return partial(stack.enter_context(Contender(kind, [], checkpoint, python=python)).call, "ask")


def _start_ours(checkpoint: str, precision: str) -> Ask:
    return OurPipeline([], True, checkpoint, precision).ask


def compare(examples: Sequence[Example], ours: Answers, oracle: Answers) -> str:
    def f1(answers: Answers) -> float:
        return score(examples, {each["id"]: each["answer"] for each in answers}).f1

    pairs = list(zip(ours, oracle, strict=True))
    same = sum((a["start"], a["end"]) == (b["start"], b["end"]) for a, b in pairs)
    gaps = np.abs([a["score"] - b["score"] for a, b in pairs])
    return (
        f"the same span on {same / len(pairs):.2%} of {len(pairs):,}; "
        f"scores differ by {gaps.mean():.2g} on average and {gaps.max():.2g} at most; "
        f"F1 {f1(ours):.2f}, and the oracle's {f1(oracle):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.agreement", description=__doc__)
    add = parser.add_argument
    add("checkpoint", help="such as deepset/tinyroberta-squad2")
    add("data", type=Path, nargs="+", help="files of questions")
    add("--answers", type=Path, required=True, help="the folder for the answers")
    add("--every", type=int, default=10, help="ask one question in this many (default: 10)")
    add("--oracle-env", type=Path, help="a virtual environment with transformers 5.2.0")
    add("--precision", action="append", default=[], help="compare ours in it; may be repeated")
    given = parser.parse_args()
    given.answers.mkdir(parents=True, exist_ok=True)
    for data in given.data:
        examples = read_examples(data).examples[:: given.every]
        dataset = data.name.removesuffix(".gz").removesuffix(".json")
        stem = given.answers / f"{Path(given.checkpoint).name}.{dataset}"
        with ExitStack() as stack:
            start_oracle = partial(_start_oracle, given.checkpoint, given.oracle_env, stack)
            oracle = record(Path(f"{stem}.oracle.jsonl"), examples, start_oracle)
        for precision in given.precision:
            start_ours = partial(_start_ours, given.checkpoint, precision)
            ours = record(Path(f"{stem}.{precision}.jsonl"), examples, start_ours)
            print(f"{stem.name}, {precision}: {compare(examples, ours, oracle)}", flush=True)


if __name__ == "__main__":
    main()
