"""A model as plain data, and the network that it describes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gluonqa.blocks.attention import check_attended, has_plugin
from gluonqa.config import CompactConfig, ModelConfig, ModelingConfig, RNetConfig
from gluonqa.config.settings import AnyModelConfig
from gluonqa.data.batches import SHAPE_FLAGS, Batch, Batcher, Text
from gluonqa.errors import InputError
from gluonqa.evaluation.calibration import UNCALIBRATED, Calibration
from gluonqa.models.architectures import CompactReader, ModelingReader, RNet
from gluonqa.models.vocabulary import Vocabulary
from gluonqa.runtime import HybridBlock, Tensor, mx
from gluonqa.runtime.arrays import named_parameters, to_device
from gluonqa.runtime.backend import using
from gluonqa.runtime.devices import Devices

Weights = dict[str, NDArray[np.float32]]
_ARCHITECTURES: dict[type[ModelConfig], type[HybridBlock]] = {
    ModelingConfig: ModelingReader,
    RNetConfig: RNet,
    CompactConfig: CompactReader,
}


@dataclass(frozen=True)
class Model:
    config: AnyModelConfig
    vocabulary: Vocabulary
    max_answer_tokens: int
    weights: Weights | None = None  # None before training
    calibration: Calibration = UNCALIBRATED

    def batcher(self, words: Sequence[str]) -> Batcher:
        return Batcher(words, self.vocabulary, self.config)

    def architecture(self) -> HybridBlock:
        """The network, whose parameters have no values yet. Needs MXNet's thread."""
        width = self.vocabulary.width + SHAPE_FLAGS * self.config.word_shapes
        return _ARCHITECTURES[type(self.config)](self.config, width, self.vocabulary.alphabet)

    def network(self, devices: Devices) -> HybridBlock:
        """The network, with the model's weights or random ones. Needs MXNet's thread."""
        network = self.architecture()
        network.initialize(ctx=list(devices.contexts))
        if has_plugin(self.config):
            # Stock blocks learn their shapes on first use, which can't be inside a traced graph.
            batch = self.batcher(["a"])([np.zeros(5, np.int32)] * 2, [np.zeros(3, np.int32)] * 2)
            with using(devices.kernels), network.attention.register_forward_hook(check_attended):
                network(on_device(batch, devices.contexts[0]))
        if self.weights is not None:
            for parameter, weight in self.weights_for(network):
                parameter.set_data(mx.nd.array(weight))
        return network

    def weights_for(
        self, network: HybridBlock
    ) -> list[tuple[mx.gluon.Parameter, NDArray[np.float32]]]:
        """Each of the network's parameters with its value, once the shapes are seen to fit."""
        parameters, weights = named_parameters(network), self.weights or {}
        needed = {name: parameter.shape for name, parameter in parameters.items()}
        given = {name: weight.shape for name, weight in weights.items()}
        for name in sorted(needed | given):
            if needed.get(name) != given.get(name):
                raise InputError(
                    f"The weights don't fit the network: {name} is {given.get(name, 'absent')} in "
                    f"the weights and {needed.get(name, 'absent')} in the network. If the model "
                    "has a plugin, use it as it was in training."
                )
        return [(parameter, weights[name]) for name, parameter in parameters.items()]


def on_device(batch: Batch, context: mx.Context) -> Batch:
    def text(arrays: Text) -> Text:
        return Text(*(to_device(each, context) for each in arrays))

    vectors, spellings = (to_device(each, context) for each in batch[:2])
    return Batch(vectors, spellings, text(batch.context), text(batch.question))


def regrouped(batch: Sequence[Tensor]) -> Batch:
    """A hybridized block is handed its tuples as plain lists."""
    return Batch(batch[0], batch[1], Text(*batch[2]), Text(*batch[3]))
