"""ONNX Runtime as a contender. It is handed its batches ready made, and decodes no answer."""

import io
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor

from benchmarks.torch_models import (
    MODELS,
    Arrays,
    Weights,
    as_batch,
    attention_gru,
    attention_step,
)

_NAMES = "vectors", "char_ids", "context", "lengths", "question", "question_lengths"


def export(module: torch.nn.Module, inputs: dict[str, Tensor], axes: dict) -> onnx.ModelProto:
    """Trace a module. `axes` lists those of each input that may have another size."""
    exported = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the tracer's; callers check the results
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            exported,
            input_names=list(inputs),
            dynamic_axes=axes,
            dynamo=False,
        )
    return onnx.load_from_string(exported.getvalue())


def save_int8(model: onnx.ModelProto, path: Path, per_channel: bool) -> None:
    """Quantize the products and LSTMs. Weights get 7 bits, as AVX2 without VNNI saturates on 8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial.onnx")
    quantize_dynamic(
        model, partial, weight_type=QuantType.QInt8, per_channel=per_channel, reduce_range=True
    )
    partial.replace(path)


class _Flat(torch.nn.Module):
    def __init__(self, reader: torch.nn.Module) -> None:
        super().__init__()
        self.reader = reader

    def forward(self, *arrays: Tensor) -> Tensor:
        return torch.stack(self.reader(as_batch(arrays)))


class _Step(torch.nn.Module):
    def forward(self, *inputs: Tensor) -> Tensor:
        return attention_step(*inputs)


class _Recurrence(torch.autograd.Function):
    """R-NET's loop as one node. Traced, it would be unrolled for a single length."""

    inputs: tuple[Tensor, ...]

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        _Recurrence.inputs = tuple(each.detach() for each in inputs)
        return attention_gru(*inputs)

    @staticmethod
    def symbolic(graph: Any, *inputs: Any) -> Any:
        states = graph.op("benchmarks::Recurrence", *inputs)
        return states.setType(inputs[0].type().with_sizes([None] * 3))


def _make_scan(node: onnx.NodeProto) -> None:
    """Turn that node into ONNX's loop, around the graph of one step."""
    names, (state, *inputs) = list(node.input), _Recurrence.inputs
    first_step = state, *(each[:, 0] for each in inputs[:3]), *inputs[3:]
    axes = {name: range(each.dim()) for name, each in zip(names, first_step, strict=True)}
    step = export(
        _Step(), dict(zip(names, first_step, strict=True)), {n: [*a] for n, a in axes.items()}
    )
    del step.graph.input[4:]  # the rest are the same at every step, and come from the outer graph
    body = onnx.compose.add_prefix_graph(step.graph, "step.")
    body.node.append(onnx.helper.make_node("Identity", [body.output[0].name], ["step.row"]))
    body.output.append(onnx.helper.make_value_info("step.row", body.output[0].type))
    layout = {"num_scan_inputs": 3, "scan_input_axes": [1] * 3, "scan_output_axes": [1]}
    outputs = ["last_state", *node.output]
    node.CopyFrom(onnx.helper.make_node("Scan", names[:4], outputs, body=body, **layout))


class OnnxInference:
    def __init__(self, name: str, weights: Weights, example: Arrays, precision: str) -> None:
        reader = MODELS[name](weights, rate=0)
        reader.recurrence = _Recurrence.apply
        tables, texts = (
            example[:2],
            example[2:],
        )  # an RNN exported with one example takes any number
        tensors = map(torch.tensor, (*tables, *(each[:1] for each in texts)))
        axes = {each: [0, 1] if each in ("context", "question") else [0] for each in _NAMES}
        model = export(_Flat(reader), dict(zip(_NAMES, tensors, strict=True)), axes)
        for node in model.graph.node:
            if node.op_type == "Recurrence":
                _make_scan(node)
        if precision == "int8":
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "int8.onnx")
                save_int8(model, path, per_channel=False)  # which fails where LSTMs share weights
                model = onnx.load(path)
        self._session = onnxruntime.InferenceSession(model.SerializeToString())
        self._used = [each.name for each in self._session.get_inputs()]

    def logits(self, batch: Arrays) -> np.ndarray:
        inputs = dict(zip(_NAMES, batch, strict=True))
        return self._session.run(None, {name: inputs[name] for name in self._used})[0]

    def take(self, batchings: list[list[Arrays]]) -> None:
        """Keep the one that runs fastest."""

        def rate(batches: list[Arrays]) -> float:
            self._batches = batches
            self.turn()  # in which it plans its memory for each shape
            return self.turn()

        self._batches = max(batchings, key=rate)

    def warm_up(self) -> None:
        self.logits(self._batches[-1])

    def turn(self) -> float:
        began = time.perf_counter()
        count = sum(self.logits(batch).shape[1] for batch in self._batches)
        return count / (time.perf_counter() - began)
