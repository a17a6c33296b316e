"""The steps of `ask --index`, with the transformers as int8 in ONNX Runtime.

It is spared the first stage and decoding. The reranker stands in for the second stage, which has
the same shape.
"""

import sqlite3
import time
import timeit
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.onnx_inference import export, save_int8

_BATCH_SIZES = 1, 2, 4, 8, 24
_INPUTS = "input_ids", "attention_mask", "token_type_ids"


def _convert(checkpoint: str, path: Path) -> None:
    load = AutoModelForSequenceClassification.from_pretrained
    mask = (torch.arange(64) < torch.tensor([[64], [40]])).long()
    arrays = torch.arange(1000, 1128).reshape(2, 64), mask, mask.clone()
    inputs = dict(zip(_INPUTS, arrays, strict=True))
    traced = export(
        load(checkpoint, attn_implementation="eager"), inputs, {x: [0, 1] for x in inputs}
    )
    save_int8(traced, path, per_channel=True)


class OnnxSearch:
    def __init__(self, index: str, steps: list[dict], checkpoint: str, path: Path) -> None:
        if not path.exists():
            _convert(checkpoint, path)
        self._database, self._steps = sqlite3.connect(index), steps
        self._tokenizer = AutoTokenizer.from_pretrained(checkpoint)
        self._session = onnxruntime.InferenceSession(path)
        self._batch_size = 1

    def choose_batch_size(self) -> int:
        def seconds(size: int) -> float:
            self._batch_size = size
            return min(timeit.repeat(self.warm_up, number=1, repeat=2))

        self._batch_size = min(_BATCH_SIZES, key=seconds)
        return self._batch_size

    def logits(self) -> list[float]:
        return [x for each in self._steps for x in self._score(each["query"], each["passages"])]

    def warm_up(self) -> None:
        self._answer(self._steps[0])

    def turn(self) -> float:
        began = time.perf_counter()
        for step in self._steps:
            self._answer(step)
        return len(self._steps) / (time.perf_counter() - began)

    def _answer(self, step: dict) -> None:
        for statement, *values in step["statements"]:
            self._database.execute(statement, values).fetchall()
        self._score(step["query"], step["passages"])
        self._score(step["query"], step["shortlists"])

    def _score(self, query: str, texts: list[str]) -> list[float]:
        order, logits = np.argsort([*map(len, texts)]), np.empty(len(texts))
        for at in range(0, len(texts), self._batch_size):
            batch = [texts[number] for number in order[at : at + self._batch_size]]
            options = {"padding": True, "truncation": True, "max_length": 384}
            inputs = self._tokenizer([query] * len(batch), batch, return_tensors="np", **options)
            logits[order[at : at + len(batch)]] = self._session.run(None, dict(inputs))[0][:, 0]
        return logits.tolist()
