"""A valid call of every operator, large enough for ragged tiles and for several threads.

As a program, it saves their results to a file, by which two builds can be compared.
"""

import sys
from typing import NamedTuple

import numpy as np

from gluonqa.kernels.native import module


class Call(NamedTuple):
    name: str
    attributes: dict
    inputs: list

    def outputs(self, constant=False):
        """With `constant`, the operator holds its inputs, and so keeps its packed weights."""
        constants = self.inputs if constant else [None] * len(self.inputs)
        result = module.Operator(self.name, self.attributes, constants)(
            *([] if constant else self.inputs)
        )
        return result if isinstance(result, list) else [result]


def _calls():
    rng = np.random.default_rng(0)

    def x(*shape):
        return (rng.random(shape, np.float32) - np.float32(0.5)) / 2

    def cell(sums, hidden):
        return x(sums), x(sums, hidden), x(sums)

    def call(name, *inputs, **attributes):
        return Call(f"gluonqa_{name}", attributes, list(inputs))

    n, m = np.int32([37, 0, 1, 20, 36]), np.int32([3, 11, 0, 1, 10])
    parts = x(5, 37, 19), x(5, 37, 3), x(5, 11, 401), x(5, 37, 11), x(5, 1, 19)
    texts = [x(5, steps, width) for steps in (37, 11) for width in (35, 21, 70)]
    attention = x(21, 17), x(21), x(68, 70)
    step = {"beta1": 0.9, "beta2": 0.99, "epsilon": 1e-6, "learning_rate": 1, "gradient_scale": 2}
    return [
        call("masked_softmax", x(5, 130, 37), n, log=True),
        call("additive_scores", x(5, 37, 75), x(5, 11, 75), x(75), n, m),
        call("best_spans", x(5, 37), x(5, 37), n, max_length=4, top_k=3),
        call("batch_dot", x(3, 101, 67), x(3, 51, 67), transpose_b=True),
        call(
            "project",
            x(103, 442),
            *parts,
            n,
            parts="dense,frozen,mixture,scaled:0",
            use_lengths=True,
        ),
        call("linear", x(131, 403), x(103, 403), x(103), activation="gelu"),
        call("layer_norm", *x(2, 531, 75), x(75), x(75), epsilon=1e-5),
        call("multi_head_attention", x(94, 171), n, heads=3),
        call("conv_max_pool", x(7, 5, 50), rng.integers(0, 7, (301, 10), np.int32)),
        call("sigmoid_gate", x(7, 131, 75), x(7, 131, 75)),
        call("dropout", x(7, 131, 75), np.float32([0, 2] * 32), rate=0.3, shared_over_time=False),
        call("rnn", x(5, 37, 210), *cell(210, 35), n, cell="gru", bidirectional=True),
        call("attention_rnn", *texts, m, *attention, *cell(68, 17), n, cell="lstm"),
        call("optimizer_step", *abs(x(4, 70_001)), optimizer="adadelta", **step),
        call("l2_norm", x(140_001)),
        call("orthogonalize", x(3, 35, 51), steps=2, a=3.4, b=-4.8, c=2.0),
    ]


CALLS = {call.name.removeprefix("gluonqa_"): call for call in _calls()}


def all_outputs():
    return {
        f"{name} {number}": output
        for name, call in CALLS.items()
        for number, output in enumerate(call.outputs())
    }


if __name__ == "__main__":
    np.savez(sys.argv[1], **all_outputs())
