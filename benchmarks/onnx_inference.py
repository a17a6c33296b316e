"""ONNX Runtime as a contender. It is handed its batches ready made, and decodes no answer."""

import io
import time
import warnings

import numpy as np
import onnxruntime
import torch

from benchmarks.torch_models import MODELS, Weights
from gluonqa.data.batches import Batch, Text

_NAMES = "vectors", "spellings", "context", "lengths", "question", "question_lengths"


class _Flat(torch.nn.Module):
    def __init__(self, reader: torch.nn.Module) -> None:
        super().__init__()
        self.reader = reader

    def forward(self, *arrays: torch.Tensor) -> torch.Tensor:
        batch = Batch(*arrays[:2], Text(*arrays[2:4], None), Text(*arrays[4:], None))
        return torch.stack(self.reader(batch))


def _inputs(batch: Batch) -> dict[str, np.ndarray]:
    spellings = np.zeros((1, 1), np.int32) if batch.spellings is None else batch.spellings
    arrays = batch.vectors, spellings, *batch.context[:2], *batch.question[:2]
    return dict(zip(_NAMES, arrays, strict=True))


class OnnxInference:
    def __init__(self, name: str, weights: Weights, example: Batch) -> None:
        exported, arrays = io.BytesIO(), list(_inputs(example).values())
        tables, texts = arrays[:2], arrays[2:]  # an RNN exported with one example takes any number
        axes = {each: [0, 1] if each in ("context", "question") else [0] for each in _NAMES}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the tracer's, and the logits are checked
            torch.onnx.export(
                _Flat(MODELS[name](weights, rate=0)).eval(),
                tuple(map(torch.tensor, (*tables, *(each[:1] for each in texts)))),
                exported,
                input_names=list(_NAMES),
                dynamic_axes=axes,
                dynamo=False,
            )
        self._session = onnxruntime.InferenceSession(exported.getvalue())
        self._used = [each.name for each in self._session.get_inputs()]

    def logits(self, batch: Batch) -> np.ndarray:
        inputs = _inputs(batch)
        return self._session.run(None, {name: inputs[name] for name in self._used})[0]

    def take(self, batchings: list[list[Batch]]) -> None:
        """Keep the one that runs fastest."""

        def rate(batches: list[Batch]) -> float:
            self._batches = batches
            self.turn()  # in which it plans its memory for each shape
            return self.turn()

        self._batches = max(batchings, key=rate)

    def warm_up(self) -> None:
        self.logits(self._batches[-1])

    def turn(self) -> float:
        began = time.perf_counter()
        count = sum(self.logits(batch).shape[1] for batch in self._batches)
        return count / (time.perf_counter() - began)
