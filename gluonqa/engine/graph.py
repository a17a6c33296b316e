"""A network's forward pass as plain data, and its form in a file."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

OPSET = 2  # raised whenever an operator is added, or gains an attribute
_FIRST_OPSETS = dict.fromkeys(
    ["divide_by_root_width", "layer_norm", "linear", "matmul", "mean", "multi_head_attention"], 2
)


class Node(NamedTuple):
    """One call of an operator.

    A value is named by a graph's input, by a weight's path such as "encoder.bias", or else by the
    earlier node that made it.
    """

    operator: str
    attributes: dict[str, Any]
    inputs: list[str]
    outputs: list[str]


class Output(NamedTuple):
    """A result of the graph, with labels that tell its user what it is."""

    value: str
    labels: list[str]


@dataclass(frozen=True)
class Graph:
    """Nodes in an order in which they can run, and the values to return."""

    nodes: list[Node]
    outputs: list[Output]

    @property
    def opset(self) -> int:
        """The earliest with all its operators, so that older versions load what they can run."""
        return max((_FIRST_OPSETS.get(node.operator, 1) for node in self.nodes), default=1)

    def prune(self, outputs: list[Output]) -> Graph:
        """The part of the graph that these of its outputs need."""
        needed, nodes = {each.value for each in outputs}, []
        for node in reversed(self.nodes):
            if not needed.isdisjoint(node.outputs):
                needed.update(node.inputs)
                nodes.append(node)
        return Graph(nodes[::-1], outputs)

    def to_json(self) -> str:
        """With a line for each node, so that two graphs can be compared."""
        nodes, outputs = (
            ",\n".join(json.dumps(each._asdict()) for each in part)
            for part in (self.nodes, self.outputs)
        )
        return f'{{"opset": {self.opset},\n"nodes": [\n{nodes}],\n"outputs": [\n{outputs}]}}\n'

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """The graph whose `to_json` was parsed into `values`."""
        return cls([Node(**x) for x in values["nodes"]], [Output(**x) for x in values["outputs"]])
