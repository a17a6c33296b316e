"""The bundled reader beside DistilBERT as int8 in ONNX Runtime, from text to answer."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.contest import Contender, race, table
from benchmarks.options import Options
from gluonqa.data.examples import Example
from gluonqa.data.formats import read_examples
from gluonqa.evaluation import score

_QUESTIONS = 150  # asked one at a time
_LEAST_F1 = 70


def report(options: Options) -> Iterator[str]:
    data = options.dev()
    with (
        Contender("benchmarks.answering:WholeProcess", data) as process,
        Contender("benchmarks.answering:Ours", data) as ours,
        Contender("benchmarks.answering:Distilbert", data) as peer,
    ):
        scores = ours.call("f1"), peer.call("f1")
        if min(scores) < _LEAST_F1:
            raise SystemExit(f"The readers score {scores} F1: nothing was timed.")
        yield f"On {_QUESTIONS} questions ours has {scores[0]:.1f} F1, DistilBERT {scores[1]:.1f}"
        rates = race(
            {"evaluate": process, "one at a time": ours, "DistilBERT": peer}, options.rounds
        )
        for name in ("evaluate", "one at a time"):
            yield table({name: rates[name], "DistilBERT": rates["DistilBERT"]})


class WholeProcess:
    """`gluonqa evaluate` on the whole file, start-up and scoring included."""

    def __init__(self, data: Path) -> None:
        self._data, self._count = data, len(read_examples(data).examples)

    def warm_up(self) -> None:
        """A user's process gets none."""

    def turn(self) -> float:
        began = time.perf_counter()
        command = [sys.executable, "-m", "gluonqa", "evaluate", self._data]
        subprocess.run(command, check=True, capture_output=True)
        return self._count / (time.perf_counter() - began)


class _OneAtATime:
    def __init__(self, data: Path) -> None:
        examples = read_examples(data).examples
        self._examples = examples[:: max(len(examples) // _QUESTIONS, 1)][:_QUESTIONS]

    def answer(self, example: Example) -> str:
        raise NotImplementedError

    def f1(self) -> float:
        return score(self._examples, {each.id: self.answer(each) for each in self._examples}).f1

    def warm_up(self) -> None:
        """Checking the answers has done that."""

    def turn(self) -> float:
        began = time.perf_counter()
        return len([self.answer(each) for each in self._examples]) / (time.perf_counter() - began)


class Ours(_OneAtATime):
    def __init__(self, data: Path) -> None:
        from gluonqa import Reader

        super().__init__(data)
        self._reader = Reader.load()

    def answer(self, example: Example) -> str:
        return self._reader.answer(example.question, example.context)[0].answer


class Distilbert(_OneAtATime):
    """Batches don't make it faster on two cores. A context that needs two windows is skipped."""

    def __init__(self, data: Path) -> None:
        from scripts import ask_teacher

        super().__init__(data)
        self._ask, self._model = ask_teacher.ask, ask_teacher.load_teacher(threads=0)
        self._tokenizer = ask_teacher.AutoTokenizer.from_pretrained(ask_teacher.TEACHER)

    def answer(self, example: Example) -> str:
        if not (opinion := self._ask(self._model, self._tokenizer, example)):
            return ""
        (starts, ends), logits = opinion.positions, opinion.logits.astype(np.float32)
        sums = np.where(starts[:, None] <= ends, logits[0][:, None] + logits[1], -np.inf)
        start, end = np.unravel_index(sums.argmax(), sums.shape)
        return example.context[starts[start] : ends[end] + 1]
