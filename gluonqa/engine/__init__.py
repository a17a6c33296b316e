"""Runs a saved graph on NumPy arrays. It needs no MXNet, and knows nothing of text."""

from gluonqa.engine.executor import Executor
from gluonqa.engine.graph import Graph, Node, Output
from gluonqa.engine.operators import Binder, Precision

__all__ = ["Binder", "Executor", "Graph", "Node", "Output", "Precision"]
