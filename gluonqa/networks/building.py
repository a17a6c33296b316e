"""From a model to its Gluon network. Every function here needs MXNet's thread."""

from dataclasses import replace

import numpy as np

from gluonqa.blocks.attention import check_attended, has_plugin
from gluonqa.config.registry import load_network_class
from gluonqa.data.packing import AnyBatch
from gluonqa.errors import InputError
from gluonqa.model.model import Model, Weights
from gluonqa.networks.network import Network
from gluonqa.runtime import HybridBlock, mx
from gluonqa.runtime.arrays import named_parameters, to_device
from gluonqa.runtime.backend import use_kernels
from gluonqa.runtime.devices import Devices


def build_architecture(model: Model) -> Network:
    """Build the model's network, leaving its parameters uninitialized."""
    return load_network_class(model.config).for_model(model)


def build_network(model: Model, devices: Devices) -> Network:
    """Build the model's network on the devices, with its weights or else with random ones."""
    network = build_architecture(model)
    network.initialize(ctx=list(devices.contexts))
    if has_plugin(model.config):
        # Stock blocks learn their shapes on first use, which can't be inside a traced graph.
        batch = model.collator(["a"])([np.zeros(5, np.int32)] * 2, [np.zeros(3, np.int32)] * 2)
        with use_kernels(devices.kernels), network.attention.register_forward_hook(check_attended):
            network(on_device(batch, devices.contexts[0]))
    if model.weights is not None:
        check_weights(network, model.weights)
        for name, parameter in named_parameters(network).items():
            parameter.set_data(mx.nd.array(model.weights[name]))
    return network


def without_dropout(model: Model) -> Model:
    """Copy the model with its dropout rate set to 0, for inference."""
    return replace(model, config=model.config.model_copy(update={"dropout": 0}))


def check_weights(network: HybridBlock, weights: Weights) -> None:
    """Raise InputError unless the weights have the names and shapes of the network's parameters."""
    needed = {name: parameter.shape for name, parameter in named_parameters(network).items()}
    given = {name: weight.shape for name, weight in weights.items()}
    for name in sorted(needed | given):
        if needed.get(name) != given.get(name):
            raise InputError(
                f"The weights don't fit the network: {name} is {given.get(name, 'absent')} in "
                f"the weights and {needed.get(name, 'absent')} in the network. If the model "
                "has a plugin, use it as it was in training."
            )


def on_device(batch: AnyBatch, context: mx.Context) -> AnyBatch:
    """Copy a batch of NumPy arrays to MXNet."""
    return batch.from_named({n: to_device(x, context) for n, x in batch.named().items()})
