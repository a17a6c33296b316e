"""A reader with random weights as a contender."""

import random
import re
import time
import timeit
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.gluon_training import Stepper
from gluonqa import Reader
from gluonqa.config import preset
from gluonqa.data.batches import Batch, Lexicon
from gluonqa.data.formats import read_examples
from gluonqa.data.tokens import tokenize
from gluonqa.engine import Binder
from gluonqa.kernels import native
from gluonqa.model.model import Weights
from gluonqa.reader.forward import EngineForward
from gluonqa.runtime.backend import Kernels

_IN_BULK, _SINGLY = 480, 120
_PEER_TOKENS = 1024, 4096  # in a batch: about 8 and 32 contexts
_LOGIT_WEIGHTS = re.compile(r"pointers\.(start|end|from_blended)\.(weight|theta)")
_TRAINED_DEVIATION = 3  # of a passage's logits


class GluonInference:
    def __init__(self, name: str, data: Path, precision: str) -> None:
        self._by_context: dict[str, list[tuple[str, str]]] = {}
        for each in read_examples(data).examples:
            self._by_context.setdefault(each.context, []).append((each.question, each.context))
        self._lexicon = Lexicon()
        texts = dict.fromkeys(chain(*chain(*self._by_context.values())))
        self._ids = {text: self._lexicon.add(tokenize(text).words) for text in texts}
        stepper = Stepper(preset(name), self._lexicon.words, Kernels.CPU)
        self._model = stepper.trainer.model()
        self._collator = self._model.collator(self._lexicon.words)
        self._sharpen()
        self._reader = Reader(self._model, precision=precision)

    def _sharpen(self) -> None:
        """Spread the logits as training does, or decoding would meet a hundred tied spans."""
        gain = _TRAINED_DEVIATION / self.unpadded_batch("float32")[1].std(axis=-1).mean()
        for name, weight in self._model.weights.items():
            if _LOGIT_WEIGHTS.fullmatch(name):
                weight *= gain

    def weights(self) -> Weights | None:
        return self._model.weights

    def unpadded_batch(self, precision: str) -> tuple[Batch, np.ndarray]:
        """With its logits."""
        words = np.arange(4 * 35, dtype=np.int32).reshape(4, -1)
        batch = self._collator(list(words[:, :30]), list(words[:, 30:]))
        reading = EngineForward(self._model, with_attention=False, binder=Binder(precision))(batch)
        return batch, np.stack([reading.start, reading.end])

    def choose(self, sharing: bool, together: bool, count: int | None) -> list[list[Batch]]:
        """Draw the next turns' questions. Return them ready made, in batches of each size."""
        groups = random.Random(0).sample(list(self._by_context.values()), len(self._by_context))
        pairs = [pair for group in groups for pair in (group if sharing else group[:1])]
        count = count or (_IN_BULK if together else _SINGLY)
        self._pairs, self._together = pairs[:count], together
        return [list(self._batches(tokens)) for tokens in (_PEER_TOKENS if together else [1])]

    def _batches(self, tokens: int) -> Iterator[Batch]:
        ids = [(self._ids[context], self._ids[question]) for question, context in self._pairs]
        ids.sort(key=lambda each: -len(each[0]))
        while ids:
            size = max(tokens // len(ids[0][0]), 1)
            yield self._collator(*zip(*ids[:size], strict=True))
            del ids[:size]

    def warm_up(self) -> None:
        self._reader.answer_batch(self._pairs[:8])

    def turn(self) -> float:
        began = time.perf_counter()
        if self._together:
            self._reader.answer_batch(self._pairs)
        else:
            for pair in self._pairs:
                self._reader.answer(*pair)
        return len(self._pairs) / (time.perf_counter() - began)

    def operations(self) -> float:
        """The multiplications and additions that a question's matrix products carry out."""
        counts: list[int] = []
        make = native.module.Operator

        def counting(name: str, attributes: dict[str, str], constants: list, *rest) -> Callable:
            operator = make(name, attributes, constants, *rest)

            def call(*variables: np.ndarray) -> np.ndarray:
                result = operator(*variables)
                counts.append(_multiply_adds(name, constants, variables, result))
                return result

            return call

        with patch.object(native.module, "Operator", counting):
            Reader(self._model, precision="float32").answer_batch(self._pairs)
        return 2 * sum(counts) / len(self._pairs)

    def peak(self) -> float:
        """Operations a second in a product that does nothing else."""
        x = np.random.default_rng(0).standard_normal((4800, 400), np.float32)
        attributes = {"parts": "dense", "use_lengths": "False"}
        product = native.module.Operator("gluonqa_project", attributes, [x[:480].copy(), None])
        return 2 * x.size * 480 / min(timeit.repeat(lambda: product(x), number=1, repeat=50))


def _multiply_adds(name: str, constants: list, variables: tuple, result: np.ndarray) -> int:
    if name == "gluonqa_project":
        return sum(x.size for x in variables if x.dtype == np.float32) * result.shape[-1]
    if name == "gluonqa_batch_dot":
        return result.size * variables[0].shape[-1]
    if name.endswith("rnn"):
        matrices = (each for each in constants if each is not None and each.ndim == 2)
        return int(variables[-1].sum()) * sum(each.size for each in matrices)
    return 0
