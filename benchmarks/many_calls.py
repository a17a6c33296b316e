"""A reader that is called again and again, on texts of all lengths with ever new words."""

import random
from pathlib import Path

from benchmarks.contest import process_mib
from gluonqa import Reader
from gluonqa.data.formats import read_examples

_MEDIAN_CHARACTERS, _SPREAD = 300, 1.0  # of a log-normal length


class ManyCalls:
    def __init__(self, data: Path) -> None:
        self._examples, self._reader = read_examples(data).examples, Reader.load()
        self._text = " ".join(dict.fromkeys(each.context for each in self._examples))
        self._random, self._calls = random.Random(0), 0

    def mib_after(self, calls: int) -> int:
        for call in range(self._calls, calls):
            start = self._random.randrange(len(self._text))
            length = int(_MEDIAN_CHARACTERS * self._random.lognormvariate(0, _SPREAD))
            question = self._random.choice(self._examples).question
            self._reader.answer(question, f"Note{call}: {self._text[start : start + length]}")
        self._calls = calls
        return process_mib("VmRSS")
