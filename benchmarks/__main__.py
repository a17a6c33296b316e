"""Times gluonqa beside its peers, after checking that all give the same results."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks import (
    answering,
    documents,
    inference,
    interfaces,
    memory,
    serving,
    training,
    transformer,
    transformer_training,
)
from benchmarks.options import Options
lazy from benchmarks.kernels import compare  # which imports PyTorch


def kernels(options: Options) -> Iterator[object]:
    return compare(compiled=options.compiled)


PARTS = {
    "training": training.report,
    "fine-tuning": transformer_training.report,
    "memory": memory.report,
    "answering": answering.report,
    "documents": documents.report,
    "inference": inference.report,
    "transformer": transformer.report,
    "interfaces": interfaces.report,
    "kernels": kernels,
    "serving": serving.report,
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--part", action="append", choices=PARTS, help="only this part; may be repeated")
    add("--preset", action="append", default=[], help="only this preset; may be repeated")
    add("--rounds", type=positive, default=3, help="turns for each contender (default: 3)")
    add("--batches", type=positive, default=3, help="batches in a turn (default: 3)")
    add("--questions", type=positive, help="questions in a turn, where a part times answers")
    add("--checkpoint", action="append", default=[], help="a transformer to time; may be repeated")
    add("--squad", type=Path, help="a SQuAD file (default: downloaded)")
    add("--long", type=Path, help="a file of questions on long documents, such as COVID-QA")
    add("--no-compile", action="store_true", help="leave torch.compile out of the kernels' part")
    add("--onnx-env", type=Path, help="a virtual environment with ONNX Runtime, for that peer")
    given = parser.parse_args()
    options = Options(
        given.preset,
        given.rounds,
        given.batches,
        given.squad,
        given.long,
        not given.no_compile,
        given.onnx_env,
        given.checkpoint,
        given.questions,
    )
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    print(f"{cores} cores, with a load of {load:.1f} before the run")
    for part in given.part or PARTS:
        for result in PARTS[part](options):
            print(result, flush=True)


if __name__ == "__main__":
    main()
