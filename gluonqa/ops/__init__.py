"""Each fused operator, beside its plain definition in stock operators.

The plain definition is the specification, the tests' oracle, and the GPU's path where there is no
CUDA kernel. Sequences are (batch, steps, ...), with one length per batch item. A transformer's
are packed end to end instead, as (tokens, width).
"""

from gluonqa.ops.attention import additive_scores, masked_softmax
from gluonqa.ops.attention_rnn import AttentionInputs, attention_rnn
from gluonqa.ops.elementwise import dropout, sigmoid_gate
from gluonqa.ops.linear import (
    Activation,
    Frozen,
    Mixture,
    Parts,
    Scaled,
    as_list,
    batch_dot,
    conv_max_pool,
    join,
    linear,
    project,
)
from gluonqa.ops.multi_head import multi_head_attention, multi_head_weights
from gluonqa.ops.normalization import layer_norm
from gluonqa.ops.padding import gather, mask_steps
from gluonqa.ops.rnn import Cell, CellWeights, cell_step, rnn
from gluonqa.ops.spans import best_spans

__all__ = [
    "Activation",
    "AttentionInputs",
    "Cell",
    "CellWeights",
    "Frozen",
    "Mixture",
    "Parts",
    "Scaled",
    "additive_scores",
    "as_list",
    "attention_rnn",
    "batch_dot",
    "best_spans",
    "cell_step",
    "conv_max_pool",
    "dropout",
    "gather",
    "join",
    "layer_norm",
    "linear",
    "mask_steps",
    "masked_softmax",
    "multi_head_attention",
    "multi_head_weights",
    "project",
    "rnn",
    "sigmoid_gate",
]
