"""From a checkpoint's tensors to our weights: by our names, in float32, with Q, K and V stacked."""

import re

import numpy as np
from numpy.typing import NDArray

from gluonqa.data.tensor_files import Arrays, to_float32
from gluonqa.errors import InputError
from gluonqa.model.checkpoint.families import CheckpointConfig
from gluonqa.model.model import Weights

_HEAD = "qa_outputs"
_POOLER, _CLASSIFIER = "pooler.dense", "classifier"  # of BERT; with one class, a reranker's head
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}  # of a layer norm's parameters


class WeightConverter:
    """Checks each tensor against config.json. `name` is the checkpoint's, for messages."""

    def __init__(self, tensors: Arrays, architecture: CheckpointConfig, name: str) -> None:
        self._family, self._config, self._first_position = architecture
        self._name = name
        self._tensors = {self._modernize(key): each for key, each in tensors.items()}

    def convert_table(self, pieces: int) -> NDArray[np.float32]:
        """Give the vectors of the tokenizer's pieces. The checkpoint may have spare rows."""
        table = self._read("embeddings.word_embeddings.weight", None, self._config.embedding_size)
        if len(table) < pieces:
            raise InputError(
                f"The tokenizer of {self._name} has {pieces:,} pieces, but its model has vectors "
                f"for {len(table):,}. Save the model and its own tokenizer in one folder."
            )
        return table[:pieces]

    def convert_weights(self) -> Weights:
        """Give the network's weights, with the head for answers or relevance that it has."""
        hidden, inner = self._config.hidden_size, self._config.feed_forward_size
        shapes = {"feed_forward.expand": (inner, hidden), "feed_forward.contract": (hidden, inner)}
        weights = self._convert_embedding()
        for number in range(self._config.layers):
            for ours, theirs in self._family.modules.items():
                shape = (hidden,) if ours.endswith("norm") else shapes.get(ours, (hidden, hidden))
                sources = [self._family.layer.format(number) + each for each in theirs]
                weights |= self._convert_module(f"layers.{number}.{ours}", sources, shape)
        if f"{_HEAD}.weight" in self._tensors:
            weights |= self._convert_module("pointers", [_HEAD], (2, hidden))
        classes = self._tensors.get(f"{_CLASSIFIER}.weight", ())
        if f"{_POOLER}.weight" in self._tensors and len(classes) == 1:
            weights |= self._convert_module("relevance.pooler", [_POOLER], (hidden, hidden))
            weights |= self._convert_module("relevance.classifier", [_CLASSIFIER], (1, hidden))
        return weights

    def _convert_embedding(self) -> Weights:
        config, first, width = self._config, self._first_position, self._config.embedding_size
        rows = first + config.max_positions
        positions = self._read("embeddings.position_embeddings.weight", rows, width)[first:]
        segments = np.zeros((1, width), np.float32)
        if "segments" in self._family.settings:
            key = "embeddings.token_type_embeddings.weight"
            rows = max(len(self._read(key, None, width)), config.segments)  # spare ones do no harm
            segments = self._read(key, rows, width)[: config.segments]
        weights = {"embedding.positions": positions, "embedding.segments": segments}
        weights |= self._convert_module("embedding.norm", ["embeddings.LayerNorm"], (width,))
        if width != config.hidden_size:
            shape = config.hidden_size, width
            weights |= self._convert_module("embedding.projection", ["embeddings_project"], shape)
        return weights

    def _convert_module(self, ours: str, sources: list[str], shape: tuple[int, ...]) -> Weights:
        """A layer norm, or linear layers that are stacked into one."""
        weights = [self._read(f"{each}.weight", *shape) for each in sources]
        biases = [self._read(f"{each}.bias", shape[0]) for each in sources]
        return {
            f"{ours}.{'weight' if len(shape) == 2 else 'gain'}": np.concatenate(weights),
            f"{ours}.bias": np.concatenate(biases),
        }

    def _read(self, key: str, *shape: int | None) -> NDArray[np.float32]:
        """The tensor, which must have the shape. None stands for any size."""
        if (tensor := self._tensors.get(key)) is None:
            raise InputError(f"{self._name} lacks the weight {key}. Save or download it again.")
        sizes = zip(shape, tensor.shape, strict=False)
        if tensor.ndim != len(shape) or any(want not in (None, found) for want, found in sizes):
            raise InputError(
                f"The weight {key} of {self._name} has the shape {tensor.shape}, but its "
                f"config.json implies {shape}. Save or download the checkpoint again."
            )
        if (converted := to_float32(tensor)) is None:
            raise InputError(
                f"The weight {key} of {self._name} is {tensor.dtype}. Give a checkpoint that isn't "
                "quantized: in float32, float16 or bfloat16."
            )
        if not np.isfinite(converted).all():
            raise InputError(
                f"The weight {key} of {self._name} has NaN or infinite values, as a training run "
                "that diverged leaves them. Choose an earlier checkpoint."
            )
        return converted

    def _modernize(self, key: str) -> str:
        key = key.removeprefix(self._family.prefix)
        return re.sub(r"(?<=\.)(gamma|beta)$", lambda old: _OLD_NAMES[old[0]], key)
