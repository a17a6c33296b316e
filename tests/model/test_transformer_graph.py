import json

import pytest

from gluonqa.config import TransformerConfig
from gluonqa.model.storage import BUNDLED, load_model, model_folder
from gluonqa.model.transformer_graph import build_graph
from gluonqa.networks.architectures import TransformerReader
from gluonqa.networks.export import trace

SIZES = {"hidden_size": 24, "embedding_size": 24, "feed_forward_size": 5, "dropout": 0}


def formulas(graph, known):
    """Number each output by how it is computed, whatever the nodes' order and names."""
    numbers = {}
    for node in graph.nodes:
        inputs = [numbers.get(name, name) for name in node.inputs]
        for place, name in enumerate(node.outputs):
            formula = json.dumps([node.operator, node.attributes, inputs, place], sort_keys=True)
            numbers[name] = known.setdefault(formula, len(known))
    return [(numbers[value], labels) for value, labels in graph.outputs]


@pytest.mark.parametrize(
    "settings",
    [
        {"layers": 1, "heads": 1},
        {"layers": 2, "heads": 3, "embedding_size": 7, "segments": 1, "norm_epsilon": 1e-5},
        {"layers": 12, "heads": 12, "null_answer": True},
    ],
    ids=str,
)
def test_the_derived_graph_is_what_the_network_traces_to(settings):
    config, known = TransformerConfig(**SIZES | settings), {}
    derived, traced = build_graph(config), trace(TransformerReader(config))
    cure = "If the network has changed, run scripts/export_transformer_graph.py."
    assert formulas(derived, known) == formulas(traced, known), cure
    assert len(derived.nodes) == len(traced.nodes)


def test_a_graph_asks_for_the_earliest_opset_that_has_its_operators():
    transformer = build_graph(TransformerConfig(**SIZES, layers=1, heads=1))
    graphs = load_model(model_folder(BUNDLED), fast=True).graph, transformer
    assert [json.loads(each.to_json())["opset"] for each in graphs] == [1, 2]
