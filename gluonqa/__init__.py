"""Extractive question answering on MXNet/Gluon."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gluonqa.documents.index import Index
    from gluonqa.pipelines import pipeline
    from gluonqa.reader import Answer, Reader
    from gluonqa.training import train

__all__ = ["Answer", "Index", "Reader", "pipeline", "train"]

# On first use: the kernels need none of these, and only `train` may import MXNet.
_HOMES = {
    "Answer": "gluonqa.reader",
    "Index": "gluonqa.documents.index",
    "Reader": "gluonqa.reader",
    "pipeline": "gluonqa.pipelines",
    "train": "gluonqa.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gluonqa' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
