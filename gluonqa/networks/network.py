"""What training, answering and export need of every architecture."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

from gluonqa.config import RecurrentConfig
from gluonqa.data.batches import INPUTS, SHAPE_FLAGS, Batch, Text
from gluonqa.data.packing import AnyBatch
from gluonqa.model.model import Model
from gluonqa.runtime import HybridBlock, Tensor, mx


class Network(HybridBlock):
    """The base of every architecture in `config.registry`.

    A subclass's `hybrid_forward` takes its featurizer's batch, and returns a `Reading`.
    """

    @classmethod
    def for_model(cls, model: Model) -> Self:
        """Build the model's network, leaving its parameters uninitialized."""
        raise NotImplementedError

    def symbolic_batch(self) -> AnyBatch:
        """Make a batch of MXNet's variables, named as the inputs of a saved graph."""
        raise NotImplementedError

    def as_batch(self, fields: Sequence[Tensor]) -> AnyBatch:
        """Rebuild a batch from the lists into which Gluon turns a hybridized block's input."""
        raise NotImplementedError

    def is_decayed(self, name: str) -> bool:
        """Whether `weight_decay` acts on the parameter with this path. By default, on all."""
        return True

    def tied_parameters(self) -> list[tuple[mx.gluon.Parameter, ...]]:
        """List the pairs of parameters that are kept equal for the first `tied_steps` steps."""
        return []

    def init_word_matching(self) -> None:
        """Adjust fresh weights before a run with `tied_steps`. By default, do nothing."""


class RecurrentNetwork(Network):
    """A network that reads a `Batch` of whole words.

    A subclass is built from its settings, the width of a word's frozen vector and the number of
    character ids.
    """

    config: Any  # of the subclass's own kind

    @classmethod
    def for_model(cls, model: Model) -> Self:
        """Build the network to fit the model's vectors and characters."""
        config, vocabulary = model.config, model.vocabulary
        assert isinstance(config, RecurrentConfig)
        return cls(config, vocabulary.width + SHAPE_FLAGS * config.word_shapes, vocabulary.alphabet)

    def symbolic_batch(self) -> Batch:
        """Make a `Batch` of variables, with match flags only if the network reads them."""
        absent = () if self.config.exact_match else ("context_matches", "question_matches")
        return Batch.from_named({n: None if n in absent else mx.sym.var(n) for n in INPUTS})

    def as_batch(self, fields: Sequence[Tensor]) -> Batch:
        """Rebuild a `Batch` from Gluon's lists."""
        vectors, char_ids, context, question = fields
        return Batch(vectors, char_ids, Text(*context), Text(*question))


class NetworkWrapper(HybridBlock):
    """The base of the blocks that are hybridized around a network, and are given its batch."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def _build_cache(self, *inputs: Any) -> None:
        # Some of a packed batch's arrays serve only the plain attention, or the attention maps.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The .* input to HybridBlock is not used")
            super()._build_cache(*inputs)
