"""A transformer as int8 in ONNX Runtime, from text to answer, in the batch size that suits it."""

import timeit
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from benchmarks.onnx_inference import export, save_int8
from benchmarks.text_to_answer import Pair, TextToAnswer

_BATCH_SIZES = 1, 2, 4, 16
_TRIAL = 32  # questions, on which a size is chosen
_CANDIDATES = 32  # starts, and as many ends
_LONGEST_ANSWER = 15  # pieces
_WINDOWS = {"max_length": 384, "stride": 128, "truncation": "only_second"}


def _convert(checkpoint: str, path: Path) -> None:
    model = AutoModelForQuestionAnswering.from_pretrained(checkpoint, attn_implementation="eager")
    mask = (torch.arange(64) < torch.tensor([[64], [40]])).long()
    inputs = {"pieces": torch.arange(1000, 1128).reshape(2, 64), "mask": mask}
    save_int8(export(model, inputs, {name: [0, 1] for name in inputs}), path, per_channel=True)


class OnnxTransformer(TextToAnswer):
    """`path` keeps the converted checkpoint between runs."""

    def __init__(self, pairs: list[Pair], checkpoint: str, path: Path) -> None:
        super().__init__(pairs, together=True)
        if not path.exists():
            _convert(checkpoint, path)
        self._tokenizer = AutoTokenizer.from_pretrained(checkpoint)
        self._session = onnxruntime.InferenceSession(path)
        self._batch_size = 1

    def choose_batch_size(self) -> int:
        trial = sorted(self._pairs, key=lambda pair: len(pair[1]))[:_TRIAL]  # with little padding

        def seconds(size: int) -> float:
            self._batch_size = size
            return timeit.timeit(lambda: self.answer(trial), number=1)

        seconds(max(_BATCH_SIZES))  # in which it takes its memory
        self._batch_size = min(_BATCH_SIZES, key=seconds)
        return self._batch_size

    def answer(self, pairs: list[Pair]) -> list[str]:
        questions, contexts = map(list, zip(*pairs, strict=True))
        encoded = self._tokenizer(questions, contexts, return_overflowing_tokens=True, **_WINDOWS)
        windows = sorted(
            zip(encoded.encodings, encoded.overflow_to_sample_mapping, strict=True),
            key=lambda each: len(each[0]),
        )
        best = [(-np.inf, "")] * len(pairs)
        for at in range(0, len(windows), self._batch_size):
            batch = windows[at : at + self._batch_size]
            found = self._logits([window.ids for window, _ in batch])
            for (window, number), logits in zip(batch, found, strict=True):
                inside = np.flatnonzero(np.equal(window.sequence_ids, 1))
                score, first, last = _best_span(logits[:, inside])
                offsets = window.offsets
                text = contexts[number][offsets[inside[first]][0] : offsets[inside[last]][1]]
                best[number] = max(best[number], (score, text))
        return [text for _, text in best]

    def _logits(self, windows: list[list[int]]) -> np.ndarray:
        """(batch, 2, pieces), for windows of which the last is the longest."""
        pad = self._tokenizer.pad_token_id
        pieces = np.array([each + [pad] * (len(windows[-1]) - len(each)) for each in windows])
        inputs = {"pieces": pieces, "mask": (pieces != pad).astype(np.int64)}
        return np.stack(self._session.run(None, inputs), axis=1)


def _best_span(logits: np.ndarray) -> tuple[float, int, int]:
    starts, ends = np.argsort(-logits)[:, :_CANDIDATES]
    extent = ends - starts[:, None]
    sums = logits[0, starts, None] + logits[1, ends]
    sums[(extent < 0) | (extent >= _LONGEST_ANSWER)] = -np.inf
    first, last = np.unravel_index(sums.argmax(), sums.shape)
    return sums[first, last], starts[first], ends[last]
