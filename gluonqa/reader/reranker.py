"""Scoring how well passages suit a query, with a cross-encoder (Nogueira and Cho, 2019)."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gluonqa.config import TransformerConfig
from gluonqa.data.batches import Lexicon
from gluonqa.data.packing import AnyBatch, PackedBatch
from gluonqa.engine import Binder, Executor, Precision
from gluonqa.engine.operators import Array
from gluonqa.engine.threads import run_in_threads
from gluonqa.errors import InputError
from gluonqa.kernels import native
from gluonqa.model.model import Model
from gluonqa.model.sample import make_sample_batch
from gluonqa.model.storage import open_model
from gluonqa.model.transformer_graph import build_pooling_graph
from gluonqa.reader.arguments import check_threads
from gluonqa.reader.forward import choose_precision
from gluonqa.reader.pieces import tokenize_nonempty

DEFAULT_RERANKER = "hf:cross-encoder/ms-marco-MiniLM-L6-v2"
_QUERY_PIECES = 64  # as in its training
_BATCH = 3  # passages, whose arrays stay in the cache


class Reranker:
    """Reads a query together with each passage. Threads may call it at once."""

    def __init__(
        self, model: Model, threads: int | None = None, precision: Precision | None = None
    ) -> None:
        check_threads(threads)
        if not model.has_relevance_head:
            raise InputError(
                "This model has no head for relevance, so it can't rerank. Choose a cross-encoder "
                f"of BERT's family, such as {DEFAULT_RERANKER}."
            )
        assert isinstance(model.config, TransformerConfig)
        assert model.weights is not None
        self.model, self._weights, self._threads = model, model.weights, threads
        binder = Binder(choose_precision(model, "cpu", precision))
        self._executor = Executor(build_pooling_graph(model.config), model.weights, binder=binder)
        if binder.precision == "int8":
            self._executor.calibrate(_name_inputs(make_sample_batch(model)))

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] = DEFAULT_RERANKER,
        threads: int | None = None,
        precision: Precision | None = None,
    ) -> Reranker:
        """Load a cross-encoder.

        Args:
            model: "hf:OWNER/NAME", or the folder of a checkpoint or of its export.
            threads: The most cores that a call uses. None stands for all.
            precision: "int8", which is the default, or "float32".
        """
        return cls(open_model(model), threads, precision)

    def score(self, query: str, passages: Sequence[str]) -> NDArray[np.float32]:
        """Compute each passage's log-odds of being relevant. One window of it is read."""
        model, lexicon = self.model, Lexicon()
        pieces = tokenize_nonempty(query, model).words
        asked = lexicon.add(pieces[: min(_QUERY_PIECES, model.context_room(0) // 2)])
        room = model.context_room(len(asked))
        texts = [lexicon.add(tokenize_nonempty(each, model).words[:room]) for each in passages]
        collator, logits = model.collator(lexicon.words), np.empty(len(texts), np.float32)

        def score_batch(numbers: list[int]) -> None:
            batch = collator([texts[n] for n in numbers], [asked] * len(numbers))
            (states,) = self._executor(_name_inputs(batch))
            pooled = np.tanh(self._apply("pooler", states))
            logits[numbers] = self._apply("classifier", pooled)[:, 0]

        # The longest come first, so that the cores finish together.
        order = sorted(range(len(texts)), key=lambda number: -len(texts[number]))
        batches = [order[first : first + _BATCH] for first in range(0, len(order), _BATCH)]
        with native.using_threads(self._threads):
            run_in_threads(self._threads or native.module.threads(), score_batch, batches)
        return logits

    def _apply(self, layer: str, x: Array) -> Array:
        """Not by `@`, as NumPy's BLAS would start threads of its own."""
        weight, bias = (self._weights[f"relevance.{layer}.{each}"] for each in ("weight", "bias"))
        return np.einsum("bi,oi->bo", x, weight) + bias


def _name_inputs(batch: AnyBatch) -> dict[str, Array]:
    assert isinstance(batch, PackedBatch)
    return batch.named() | {"first_rows": batch.window.rows[:, 0].copy()}
