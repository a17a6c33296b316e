"""The graph of a transformer of any size, without MXNet.

`transformer_graph.json` is what Gluon exports for one layer, with blanks for two settings. After a
change to the network, `scripts/export_transformer_graph.py` writes it anew.
"""

import json
from pathlib import Path

from gluonqa.config import TransformerConfig
from gluonqa.engine import Graph, Node, Output

TEMPLATE = Path(__file__).with_suffix(".json")
BLANKS = {"heads": '"<heads>"', "norm_epsilon": '"<norm_epsilon>"'}  # by the setting for each

_PROJECTION, _LAYER, _POINTERS = "embedding.projection.", "layers.0.", "pointers."


def build_graph(config: TransformerConfig) -> Graph:
    """Repeat the template's layer, and leave out a projection or a null answer if there is none."""
    template = _read_template(config)
    embedding, layer = _split(template.nodes, _LAYER)
    layer, pointers = _split(layer, _POINTERS)
    embedding, (projection,) = _split(embedding, _PROJECTION)
    (layer_input,), layer_output = projection.outputs, pointers[0].inputs[0]
    layer_weights = [name for node in layer for name in node.inputs if name.startswith(_LAYER)]
    start, end, attention = template.outputs

    nodes: list[Node] = []
    names: dict[str, str] = {}  # from a value of the template to its latest copy

    def copy(part: list[Node]) -> None:
        for node in part:
            inputs = [names.get(name, name) for name in node.inputs]
            outputs = [f"%{len(nodes)}.{number}" for number in range(len(node.outputs))]
            nodes.append(node._replace(inputs=inputs, outputs=outputs))
            names.update(zip(node.outputs, outputs, strict=True))

    copy(embedding)
    if config.embedding_size == config.hidden_size:
        names[layer_input] = names[projection.inputs[0]]
    else:
        copy([projection])
    maps = []
    for number in range(config.layers):
        names |= {name: name.replace(_LAYER, f"layers.{number}.") for name in layer_weights}
        copy(layer)
        maps.append(Output(names[attention.value], [f"layer {number + 1}", *attention.labels[1:]]))
        names[layer_input] = names[layer_output]
    *scoring, subtract_null, unstack = pointers
    copy([*scoring, subtract_null])
    if not config.null_answer:
        names[subtract_null.outputs[0]] = names[subtract_null.inputs[0]]
    copy([unstack])
    outputs = [*(Output(names[value], labels) for value, labels in (start, end)), *maps]
    return Graph(nodes, outputs).prune(outputs)


def build_pooling_graph(config: TransformerConfig) -> Graph:
    """Give only the last state of each window's first token, whose rows are `first_rows`.

    After the last attention no other token matters, which saves most of a layer.
    """
    nodes = build_graph(config).nodes
    at = max(n for n, node in enumerate(nodes) if node.operator == "multi_head_attention")
    project, add_and_norm, expand, contract, last = nodes[at + 1 : at + 6]
    attended, (projected, residual, *norm_weights) = project.inputs[0], add_and_norm.inputs
    narrowed = [
        Node("gather", {}, [attended, "first_rows"], ["%attended"]),
        Node("gather", {}, [residual, "first_rows"], ["%residual"]),
        project._replace(inputs=["%attended", *project.inputs[1:]]),
        add_and_norm._replace(inputs=[projected, "%residual", *norm_weights]),
    ]
    outputs = [Output(last.outputs[0], ["first token"])]
    return Graph([*nodes[: at + 1], *narrowed, expand, contract, last], outputs).prune(outputs)


def _read_template(config: TransformerConfig) -> Graph:
    text = TEMPLATE.read_text()
    for setting, blank in BLANKS.items():
        text = text.replace(blank, json.dumps(getattr(config, setting)))
    return Graph.from_dict(json.loads(text))


def _split(nodes: list[Node], prefix: str) -> tuple[list[Node], list[Node]]:
    """Give the nodes that don't depend on a weight with this prefix, and then those that do."""
    before: list[Node] = []
    after: list[Node] = []
    reached: set[str] = set()
    for node in nodes:
        if any(name in reached or name.startswith(prefix) for name in node.inputs):
            reached.update(node.outputs)
            after.append(node)
        else:
            before.append(node)
    return before, after
