"""Imports the native module, and selects the best of its kernels that this processor runs."""

import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gluonqa.errors import InputError

# Python started in the checkout imports the sources there, but `pip install .` built elsewhere.
_package = sys.modules["gluonqa.kernels"]
_elsewhere = (Path(each, "gluonqa", "kernels") for each in sys.path)
_package.__path__ = [*_package.__path__, *map(str, _elsewhere)]
_spec = importlib.util.find_spec("gluonqa.kernels._native")
if _spec is None or _spec.origin is None:
    raise ImportError("gluonqa's kernels are not built. Run `pip install .` or `make setup`.")
BUILT_PACKAGE = Path(_spec.origin).resolve().parents[1]

module = importlib.import_module("gluonqa.kernels._native")

BUILDS: list[str] = module.supported_builds()
ROUNDING_BUILDS = [name for name in BUILDS if name in ("int16", "bfloat16")]  # for training
INSTRUCTION_SETS = [name for name in BUILDS if name not in ROUNDING_BUILDS]

_chosen = os.environ.get("GLUONQA_SIMD") or INSTRUCTION_SETS[0]
if _chosen not in BUILDS:
    raise InputError(f"GLUONQA_SIMD is {_chosen!r}, but this processor runs {', '.join(BUILDS)}.")
module.select_build(_chosen)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Meanwhile, the kernels and operators that this thread calls use up to `count` threads.

    The caller is one of them, and other threads keep their own setting. None changes nothing.
    """
    if count is None:
        yield
        return
    previous = module.set_threads(count)
    try:
        yield
    finally:
        module.set_threads(previous)


def build_info() -> dict[str, Any]:
    """Whether the CUDA kernels were built, and the CPU kernels' instruction set and threads."""
    return {
        "cuda_built": module.cuda_built(),
        "simd": module.instruction_set(),
        "threads": module.threads(),
    }
