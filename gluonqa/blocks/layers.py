"""Projections, dropout and recurrent layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gluonqa import ops
from gluonqa.config import RecurrentConfig
from gluonqa.runtime import Backend, HybridBlock, Tensor, mx


def matrix(block: HybridBlock, name: str, outputs: int, inputs: int) -> mx.gluon.Parameter:
    """Add to `block` a weight (outputs, inputs), initialized to preserve its input's variance."""
    return uniform(block, name, (outputs, inputs), (3 / inputs) ** 0.5)


def uniform(
    block: HybridBlock, name: str, shape: tuple[int, ...], bound: float
) -> mx.gluon.Parameter:
    """Add to `block` a parameter that is initialized uniformly in [-bound, bound]."""
    return block.params.get(name, shape=shape, init=mx.init.Uniform(bound))


def zeros(block: HybridBlock, name: str, *shape: int) -> mx.gluon.Parameter:
    """Add to `block` a parameter that is initialized to 0."""
    return block.params.get(name, shape=shape, init="zeros")


def from_array(block: HybridBlock, name: str, values: NDArray[Any]) -> mx.gluon.Parameter:
    """Add to `block` a trainable parameter with the shape and initial values of `values`."""
    return block.params.get(name, shape=values.shape, init=mx.init.Constant(values))


def dropout(F: Backend, x: Tensor, config: RecurrentConfig) -> Tensor:
    """Apply the model's dropout to x (batch, steps, width). Outside training, x is unchanged."""
    return ops.dropout(F, x, config.dropout, config.shared_dropout)


class Linear(HybridBlock):
    """A linear layer without a bias: W x."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = matrix(self, "weight", outputs, inputs)

    def hybrid_forward(self, F: Backend, x: ops.Parts, weight: Tensor) -> Tensor:
        """Project the last axis of x from `inputs` to `outputs`."""
        return ops.project(F, x, weight)


class CellBlock(HybridBlock):
    """The base of blocks that own a GRU's or an LSTM's weights.

    `hybrid_forward` receives them as keyword arguments, named as the fields of `ops.CellWeights`.
    """

    def __init__(self, inputs: int, cell: ops.Cell, directions: int = 1) -> None:
        super().__init__()
        self.cell, self.width = cell, directions * cell.hidden
        sums = directions * cell.gate_sums
        self.input_weight = matrix(self, "input_weight", sums, inputs)
        # The gates start by favouring the input, so that a word stands out from those before it.
        biases = np.repeat([0, -1, 0] if cell.kind == "gru" else [1, -1, 0, 1], cell.hidden)
        self.input_bias = from_array(self, "input_bias", np.tile(biases, directions))
        self.state_weight = uniform(self, "state_weight", (sums, cell.hidden), cell.hidden**-0.5)
        self.state_bias = zeros(self, "state_bias", sums)

    def init_positive_states(self) -> None:
        """Give the states a positive mean, through the bias of the cell's candidate (third) sum."""
        bias = self.input_bias.list_data()[0].asnumpy()
        bias.reshape(self.width // self.cell.hidden, -1, self.cell.hidden)[:, 2] = 0.4
        self.input_bias.set_data(mx.nd.array(bias))


class Recurrent(CellBlock):
    """One GRU or LSTM layer, which is bidirectional by default."""

    def __init__(self, inputs: int, cell: ops.Cell, bidirectional: bool = True) -> None:
        super().__init__(inputs, cell, 1 + bidirectional)
        self.bidirectional = bidirectional

    def hybrid_forward(
        self, F: Backend, x: ops.Parts, lengths: Tensor, **weights: Tensor
    ) -> Tensor:
        """Encode x (batch, steps, inputs) as states (batch, steps, directions × hidden)."""
        return ops.rnn(F, x, lengths, self.cell, ops.CellWeights(**weights), self.bidirectional)


def make_cell(config: RecurrentConfig) -> ops.Cell:
    """Describe the recurrent cell that the settings `cell` and `hidden_size` choose."""
    return ops.Cell(config.cell, config.hidden_size)


class Encoder(HybridBlock):
    """A stack of BiRNNs with dropout on each one's output. With no layers, it is the identity."""

    def __init__(self, inputs: int, config: RecurrentConfig, layers: int = 1) -> None:
        super().__init__()
        self.config, self.width = config, inputs
        self.layers = mx.gluon.nn.HybridSequential()
        for _ in range(layers):
            self.layers.add(Recurrent(self.width, make_cell(config)))
            self.width = self.layers[-1].width

    def hybrid_forward(self, F: Backend, x: ops.Parts, lengths: Tensor) -> ops.Parts:
        """Encode x (batch, steps, inputs) as (batch, steps, self.width)."""
        for layer in self.layers:
            x = dropout(F, layer(x, lengths), self.config)
        return x
