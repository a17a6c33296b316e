"""The product's own trainer as a contender in fine-tuning, on random weights and word pieces."""

import itertools
import math
import time
from typing import Any

import numpy as np

from gluonqa.config import TrainingConfig, TransformerConfig
from gluonqa.config.presets import TRANSFORMER_TRAINING
from gluonqa.model.model import Model
from gluonqa.networks.inference import GluonForward
from gluonqa.runtime import mx, on_mxnet_thread
from gluonqa.runtime.devices import open_devices
from gluonqa.training.items import Item
from gluonqa.training.trainer import Trainer
from gluonqa.training.vocabulary import build_random_subwords

_MINILM = TransformerConfig(
    layers=6,
    heads=12,
    hidden_size=384,
    embedding_size=384,
    feed_forward_size=1536,
    null_answer=True,
)
_TRAINING = TrainingConfig.model_validate(TRANSFORMER_TRAINING | {"batch_size": 32})
_PIECES = [str(number) for number in range(30_520)]
_CLS, _SEP = len(_PIECES), len(_PIECES) + 1
_QUESTION, _CONTEXT = 13, 65  # pieces, which make 81 with the special ones


class GluonFineTuning:
    def __init__(self, count: int) -> None:
        rng, size = np.random.default_rng(0), _TRAINING.batch_size
        self._batches = [[_draw_item(rng) for _ in range(size)] for _ in range(count)]
        model = Model(_MINILM, build_random_subwords(_PIECES, _MINILM.embedding_size), 30)
        self._trainer = Trainer(model, _PIECES, _TRAINING, 10**6, open_devices(["cpu"]))
        self._model, self._steps = self._trainer.model(), itertools.count(1)

    def task(self) -> dict[str, Any]:
        """The settings, weights and batches for a peer, in types that need no gluonqa."""
        return {
            "settings": _MINILM.model_dump() | _TRAINING.model_dump(),
            "weights": self._model.weights,
            "table": self._model.vocabulary.arrays["table"],
            "batches": [_as_bert_inputs(items) for items in self._batches],
        }

    def logits(self) -> np.ndarray:
        """(2, batch, n): of the first batch's contexts, before any step."""
        texts = zip(*((each.context, each.question) for each in self._batches[0]), strict=True)
        batch = self._model.collator(_PIECES)(*texts)
        reading = GluonForward(self._model, "cpu", with_attention=False)(batch)
        return np.stack([reading.start, reading.end])

    def warm_up(self) -> None:
        self._run(self._batches[:1])

    def turn(self) -> float:
        """The time includes making the batches."""
        began = time.perf_counter()
        self._run(self._batches)
        return sum(map(len, self._batches)) / (time.perf_counter() - began)

    def _run(self, batches: list[list[Item]]) -> None:
        for items in batches:
            if math.isnan(self._trainer.step(next(self._steps), items)):
                raise RuntimeError("The loss is not finite.")
        on_mxnet_thread(mx.nd.waitall)()


def _draw_item(rng: np.random.Generator) -> Item:
    context, question = (rng.integers(0, len(_PIECES), n, np.int32) for n in (_CONTEXT, _QUESTION))
    first = int(rng.integers(_CONTEXT - 2))
    return Item(context, question, first, first + 2)


def _as_bert_inputs(items: list[Item]) -> dict[str, np.ndarray]:
    ids = np.array([[_CLS, *x.question, _SEP, *x.context, _SEP] for x in items], np.int64)
    offset = _QUESTION + 2
    return {
        "input_ids": ids,
        "token_type_ids": np.ones_like(ids) * (np.arange(ids.shape[1]) >= offset),
        "start_positions": np.array([offset + each.first for each in items]),
        "end_positions": np.array([offset + each.last for each in items]),
    }
