"""One training step on random text, with the longest questions and a vocabulary of SQuAD's size."""

import numpy as np

from benchmarks.contest import process_mib
from benchmarks.gluon_training import Stepper
from gluonqa.config import preset
from gluonqa.runtime.backend import Kernels
from gluonqa.training.items import Item

_WORDS = 100_000


class LongStep:
    def __init__(self, name: str, batch: int, tokens: int) -> None:
        config, rng = preset(name), np.random.default_rng(0)
        contexts, questions = (
            rng.integers(_WORDS, size=(batch, length), dtype=np.int32)
            for length in (tokens, config.training.max_question_tokens)
        )
        items = [Item(*texts, 0, 1) for texts in zip(contexts, questions, strict=True)]
        Stepper(config, [f"word{n}" for n in range(_WORDS)], Kernels.CPU).run([items])

    def peak_mib(self) -> int:
        """getrusage would count the parent's peak too."""
        return process_mib("VmHWM")
