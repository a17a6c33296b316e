"""Runs a graph on NumPy arrays, straight on our operators.

MXNet plans its graph anew for each shape and hands every operator to another thread, which takes
longer than all of a small reader's arithmetic. The executor also does less: it folds constants at
load, and computes what several examples share only once.
"""

from collections.abc import Callable, Collection, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from gluonqa.engine.graph import Graph, Node
from gluonqa.engine.operators import Array, Binder
from gluonqa.kernels.native import using_threads

_ROWS = "%rows"  # like a node's result, it can't be an input's name


class _Value(NamedTuple):
    slot: int
    sources: frozenset[str]  # the inputs that it depends on; none for a constant


class _Step(NamedTuple):
    function: Callable[..., Any]
    inputs: list[int]
    output: int
    spent: list[int]  # the slots that no later step reads


class Executor:
    """A function from a graph's inputs to its outputs, which threads may call at once.

    Args:
        graph: What to compute.
        weights: The graph's constants, by name.
        shared: The inputs in which examples may share a row, such as their context's words.
        own: The inputs with a row for each example. Any other input has no batch axis.
        binder: Sets the precision. Executors that have the same one pack each weight once.
    """

    def __init__(
        self,
        graph: Graph,
        weights: Mapping[str, Array],
        shared: Collection[str] = (),
        own: Collection[str] = (),
        binder: Binder | None = None,
    ) -> None:
        self._bind = binder or Binder()
        self._shared, self._own = frozenset(shared), frozenset(own) | {_ROWS}
        self._slots: list[Any] = []  # the constants, and None for the rest
        self._steps: list[_Step] = []
        self._inputs: dict[str, _Value] = {}
        self._expanded: dict[_Value, _Value] = {}
        self._values = {name: self._add_slot(weight) for name, weight in weights.items()}
        with using_threads(1):  # so that loading starts no thread
            for node in graph.nodes:
                self._add_node(node)
        self._outputs = [self._expand(self._find(each.value)).slot for each in graph.outputs]
        self._plan_freeing()

    def __call__(self, inputs: Mapping[str, Array], rows: Array | None = None) -> list[Array]:
        """Compute the outputs, in the graph's order and with a row for each example.

        Args:
            inputs: By name.
            rows: (batch): each example's row in the shared inputs. None if each has its own.
        """
        return self._run(self._steps, {**inputs, _ROWS: rows})

    def calibrate(self, sample: Mapping[str, Array]) -> None:
        """Before the first call, fit the rounding of int8's linear layers to typical inputs."""
        steps = [
            each._replace(function=getattr(each.function, "calibrate", each.function))
            for each in self._steps
        ]
        with using_threads(1):  # as in loading
            self._run(steps, {**sample, _ROWS: None})

    def _run(self, steps: list[_Step], inputs: Mapping[str, Array]) -> list[Array]:
        slots = self._slots.copy()
        for name, value in self._inputs.items():
            slots[value.slot] = inputs[name]
        read = slots.__getitem__
        for function, arguments, output, spent in steps:
            slots[output] = function(*map(read, arguments))
            for slot in spent:
                slots[slot] = None
        return [slots[slot] for slot in self._outputs]

    def _add_node(self, node: Node) -> None:
        inputs = [self._find(name) for name in node.inputs]
        if any(each.sources & self._own for each in inputs):
            inputs = [self._expand(each) for each in inputs]
        function = self._bind(node, [self._slots[each.slot] for each in inputs])
        result = self._add_step(function, [each for each in inputs if each.sources])
        if len(node.outputs) == 1:
            self._values[node.outputs[0]] = result
            return
        for number, name in enumerate(node.outputs):
            self._values[name] = self._add_step(itemgetter(number), [result])

    def _find(self, name: str) -> _Value:
        """A name that is neither a weight nor a node's result is an input."""
        if name not in self._values:
            self._values[name] = self._inputs[name] = self._add_slot(None, frozenset([name]))
        return self._values[name]

    def _expand(self, value: _Value) -> _Value:
        """The value with a row for each example, if it is one that they share."""
        if value.sources & self._own or not value.sources & self._shared:
            return value
        if value not in self._expanded:
            self._expanded[value] = self._add_step(_repeat_rows, [value, self._find(_ROWS)])
        return self._expanded[value]

    def _add_step(self, function: Callable[..., Any], inputs: list[_Value]) -> _Value:
        sources = frozenset[str]().union(*(each.sources for each in inputs))
        if not sources:
            return self._add_slot(function(*(self._slots[each.slot] for each in inputs)))
        result = self._add_slot(None, sources)
        self._steps.append(_Step(function, [each.slot for each in inputs], result.slot, []))
        return result

    def _add_slot(self, content: Any, sources: frozenset[str] = frozenset()) -> _Value:
        self._slots.append(content)
        return _Value(len(self._slots) - 1, sources)

    def _plan_freeing(self) -> None:
        """Drop each array after its last use, so that the next takes memory that is cached."""
        last_readers = {slot: step for step in self._steps for slot in step.inputs}
        for slot in last_readers.keys() - self._outputs:
            last_readers[slot].spent.append(slot)


def _repeat_rows(shared: Array, rows: Array | None) -> Array:
    return shared if rows is None else shared.take(rows, axis=0)
