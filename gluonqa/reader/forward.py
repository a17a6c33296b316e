"""Running a model's network on a batch: on the engine wherever that can, or else inside MXNet."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from gluonqa.config import CompactConfig
from gluonqa.data.batches import Batch
from gluonqa.data.packing import AnyBatch
from gluonqa.engine import Binder, Executor, Precision
from gluonqa.errors import InputError
from gluonqa.installation import require_mxnet
from gluonqa.model.model import Model
from gluonqa.model.outputs import Map, Reading
from gluonqa.model.sample import make_sample_batch
lazy from gluonqa.networks.export import with_graph
lazy from gluonqa.networks.inference import GluonForward
lazy from gluonqa.runtime.devices import Devices

type Device = str | Devices  # "cpu" for the engine; "gpu" or "gpu:N"; or MXNet's, already opened

_OF_THE_CONTEXT = "context_words", "context_lengths"
_OF_THE_EXAMPLE = "context_matches", "question_words", "question_lengths", "question_matches"


class Forward(Protocol):
    """A function from a batch to a reading, both of NumPy arrays."""

    batch_tokens: int  # the size of batch that suits it
    is_concurrent: bool  # whether several threads' batches are computed at once

    def __call__(self, batch: AnyBatch) -> Reading:
        """Compute the logits, each (batch, n), and any attention maps."""


def ensure_graph(model: Model) -> Model:
    """Trace a model of format 1 with MXNet. Any other model is returned as it is."""
    if model.first_stage and not model.first_stage.graph:
        model = replace(model, first_stage=ensure_graph(model.first_stage))
    if model.graph:
        return model
    require_mxnet(
        "A model with a plugin's attention, or one saved in format 1,",
        "There, `gluonqa export MODEL --out DIR` converts format 1 to a folder that runs anywhere.",
    )
    return with_graph(model)


def choose_precision(model: Model, device: Device, asked: Precision | None) -> Precision:
    """Check the precision that was asked for. The default is int8 where that loses no accuracy."""
    if asked not in (None, "int8", "float32"):
        raise InputError(f"precision must be 'int8' or 'float32', not {asked!r:.40}.")
    if device == "cpu" and model.graph:
        suits_int8 = model.is_transformer or isinstance(model.config, CompactConfig)
        return asked or ("int8" if suits_int8 else "float32")
    if asked == "int8":
        where = "A plugin's attention" if device == "cpu" else f"The device {device!r}"
        raise InputError(f"{where} can't compute in int8. Use the precision float32, or omit it.")
    return "float32"


def make_forward(model: Model, device: Device, binder: Binder, with_attention: bool) -> Forward:
    """Choose the engine, or MXNet for a GPU or a plugin, which may call any of its operators.

    Args:
        model: With its weights.
        device: Where to compute.
        binder: The engine's, with the precision that `choose_precision` gave.
        with_attention: Whether a reading has the attention maps.
    """
    if device == "cpu" and model.graph:
        return EngineForward(model, with_attention, binder)
    require_mxnet(f"The device {device!r}", "Here, use the device cpu.")
    return GluonForward(model, device, with_attention)


class EngineForward:
    """Runs a model's graph. Adjacent examples with the same context share the work on it."""

    is_concurrent = True

    def __init__(self, model: Model, with_attention: bool, binder: Binder | None = None) -> None:
        assert model.graph is not None
        assert model.weights is not None
        start, end, *maps = model.graph.outputs
        graph = model.graph if with_attention else model.graph.prune([start, end])
        self._labels: list[Any] = [each.labels for each in maps if with_attention]
        shared, own = ((), ()) if model.is_transformer else (_OF_THE_CONTEXT, _OF_THE_EXAMPLE)
        self._executor = Executor(graph, model.weights, shared, own, binder)
        if model.is_transformer and binder and binder.precision == "int8":
            self._executor.calibrate(make_sample_batch(model).named())
        self.batch_tokens = 512 if model.is_transformer else 2048  # whose arrays stay in the cache

    def __call__(self, batch: AnyBatch) -> Reading:
        """Compute the logits, each (batch, n), and any attention maps."""
        inputs, rows = batch.named(), None
        if isinstance(batch, Batch) and len(batch.context.words) > 1:
            words, lengths, _ = batch.context
            new = np.append(True, (words[1:] != words[:-1]).any(1) | (lengths[1:] != lengths[:-1]))
            if not new.all():
                inputs |= {name: inputs[name][new] for name in _OF_THE_CONTEXT}
                rows = new.cumsum() - 1
        start, end, *weights = self._executor(inputs, rows)
        pairs = zip(self._labels, weights, strict=True)
        return Reading(start, end, [Map._make([*labels, array]) for labels, array in pairs])
