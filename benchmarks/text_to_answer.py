"""Contenders that are timed from text to answer: in their own process, or as a whole command."""

import subprocess
import time
from abc import ABC, abstractmethod

type Pair = tuple[str, str]  # a question and its context


class TextToAnswer(ABC):
    def __init__(self, pairs: list[Pair], together: bool) -> None:
        self._pairs, self._together = pairs, together

    @abstractmethod
    def answer(self, pairs: list[Pair]) -> list[str]:
        """One call of the reader."""

    def answers(self) -> list[str]:
        if self._together:
            return self.answer(self._pairs)
        return [self.answer([pair])[0] for pair in self._pairs]

    def warm_up(self) -> None:
        self.answer(self._pairs[:1])

    def turn(self) -> float:
        began = time.perf_counter()
        return len(self.answers()) / (time.perf_counter() - began)


class WholeProcess:
    """A command that answers `count` questions, with its start-up."""

    def __init__(self, command: list[object], count: int = 1) -> None:
        self._command, self._count = list(map(str, command)), count

    def warm_up(self) -> None:
        """A user's process gets none."""

    def turn(self) -> float:
        began = time.perf_counter()
        subprocess.run(self._command, check=True, capture_output=True)
        return self._count / (time.perf_counter() - began)
