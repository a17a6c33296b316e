"""Tracing a Gluon network into a graph that the engine runs."""

import ast
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from gluonqa.blocks.attention import has_plugin
from gluonqa.engine import Graph, Node, Output
from gluonqa.engine.operators import FUSED_PREFIX, bind
from gluonqa.model.model import Model
from gluonqa.networks.building import build_architecture, check_weights, without_dropout
from gluonqa.networks.network import Network
from gluonqa.networks.translation import RULES
from gluonqa.runtime import Tensor, mx, on_mxnet_thread
from gluonqa.runtime.arrays import named_parameters
from gluonqa.runtime.backend import Kernels, use_kernels

_IDENTITIES = ("BlockGrad", "_copy")


class ExportError(NotImplementedError):
    """A block uses an operator, or an attribute, that the engine doesn't know."""


@on_mxnet_thread
def with_graph(model: Model) -> Model:
    """Trace the model, and return a copy with its graph. One with a plugin is returned as is."""
    if has_plugin(model.config):
        return model
    network = build_architecture(without_dropout(model))
    if model.weights is not None:
        check_weights(network, model.weights)
    return replace(model, graph=trace(network))


@on_mxnet_thread
def trace(network: Network) -> Graph:
    """Export a network that has no dropout. Its graph gives the logits, and then the maps."""
    with use_kernels(Kernels.CPU, accumulating=False):
        start, end, maps = network(network.symbolic_batch())
    outputs = [(start, ["start"]), (end, ["end"])]
    outputs += [(weights, labels) for *labels, weights in maps]
    paths = {parameter.name: path for path, parameter in named_parameters(network).items()}
    return export_symbols(outputs, paths)


def export_symbols(outputs: Sequence[tuple[Tensor, list[str]]], paths: Mapping[str, str]) -> Graph:
    """Translate MXNet's symbols, each with its labels. A repeated computation is kept once.

    Args:
        outputs: What the graph is to return.
        paths: Lasting names for the parameters. Gluon's own depend on what else was built.
    """
    traced = json.loads(mx.sym.Group([symbol for symbol, _ in outputs]).tojson())
    nodes: dict[str, Node] = {}  # by what they compute
    results: list[list[str]] = []  # the names of each traced node's outputs
    output_ranges = pairwise(traced["node_row_ptr"])
    for source, (first, stop) in zip(traced["nodes"], output_ranges, strict=True):
        inputs = [results[number][output] for number, output, _ in source["inputs"]]
        if source["op"] == "null":
            results.append([paths.get(source["name"], source["name"])])
        elif source["op"] in _IDENTITIES:
            results.append(inputs)
        else:
            node = _translate(source["op"], source.get("attrs", {}), inputs)
            node.outputs.extend(f"%{len(nodes)}.{number}" for number in range(stop - first))
            key = json.dumps([node.operator, node.attributes, inputs])
            results.append(nodes.setdefault(key, node).outputs)
    heads = zip(traced["heads"], outputs, strict=True)
    named = [Output(results[number][output], labels) for (number, output, _), (_, labels) in heads]
    return Graph([*nodes.values()], named)


def _translate(name: str, texts: Mapping[str, str], inputs: list[str]) -> Node:
    attributes = {key: _parse(text) for key, text in texts.items()}
    try:
        if name in RULES:
            node = Node(*RULES[name](**attributes), inputs, [])
        elif name.startswith(FUSED_PREFIX):
            node = Node(name.removeprefix(FUSED_PREFIX), attributes, inputs, [])
        else:
            raise ValueError("it has no rule in networks/translation.py")
        bind(node, [None] * len(inputs))
    except (TypeError, ValueError, RuntimeError) as error:
        raise ExportError(f"The engine can't run {name} with {attributes}: {error}.") from None
    return node


def _parse(text: str) -> Any:
    """Parse an attribute, which MXNet stores as the text that Python printed."""
    try:
        return ast.literal_eval(text)
    except SyntaxError, ValueError:
        return text
