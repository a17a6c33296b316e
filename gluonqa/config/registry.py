"""The registry that ties each kind of network to its settings, its featurizer and its class.

Classes are given by import path and loaded on demand, so that answering never imports MXNet.
To add a kind, write its settings, list them in `AnyModelConfig`, and add a row here.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from gluonqa.config.settings import (
    CompactConfig,
    ModelConfig,
    ModelingConfig,
    RNetConfig,
    TransformerConfig,
)


class Architecture(NamedTuple):
    """One kind of network. Each field is a class's import path, as "module:name"."""

    featurizer: str  # turns texts into the network's batches; must not import MXNet
    network: str  # a subclass of `networks.network.Network`


_COLLATOR = "gluonqa.data.batches:Collator"
_PACKED_COLLATOR = "gluonqa.data.packing:PackedCollator"
_NETWORKS = "gluonqa.networks.architectures"

ARCHITECTURES: dict[type[ModelConfig], Architecture] = {
    ModelingConfig: Architecture(_COLLATOR, f"{_NETWORKS}:ModelingReader"),
    RNetConfig: Architecture(_COLLATOR, f"{_NETWORKS}:RNet"),
    CompactConfig: Architecture(_COLLATOR, f"{_NETWORKS}:CompactReader"),
    TransformerConfig: Architecture(_PACKED_COLLATOR, f"{_NETWORKS}:TransformerReader"),
}


def load_featurizer_class(config: ModelConfig) -> type[Any]:
    """Import the class that makes batches for a network with these settings."""
    return resolve_name(ARCHITECTURES[type(config)].featurizer)


def load_network_class(config: ModelConfig) -> type[Any]:
    """Import the Gluon block for these settings. This imports MXNet."""
    return resolve_name(ARCHITECTURES[type(config)].network)
