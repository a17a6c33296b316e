"""A transformer's training step at MiniLM-L6's shape, beside transformers on PyTorch.

Every window has the same length, so PyTorch needs no mask and does no work on padding.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.contest import Contender, race, table, together
from benchmarks.options import Options
from gluonqa.kernels.native import BUILDS, ROUNDING_BUILDS

_GLUON = "benchmarks.gluon_fine_tuning:GluonFineTuning"
_TORCH = "benchmarks.torch_fine_tuning:TorchFineTuning"
_TOLERANCE = 1e-3  # of the logits' range


def report(options: Options) -> Iterator[str]:
    ours = {"gluonqa": Contender(_GLUON, options.batches)}
    task, python = ours["gluonqa"].call("task"), options.onnx_python()
    peers = {"PyTorch": Contender(_TORCH, task, False, python=python)}
    for build in ROUNDING_BUILDS:
        ours[f"gluonqa {build}"] = Contender(_GLUON, options.batches, GLUONQA_SIMD=build)
    if "bfloat16" in BUILDS:  # Other processors emulate it, which is slower than float32.
        peers["PyTorch autocast"] = Contender(_TORCH, task, True, python=python)
    with together(ours | peers) as contenders:
        found, expected = (contenders[name].call("logits") for name in ("gluonqa", "PyTorch"))
        if not (error := np.abs(found - expected).max()) <= _TOLERANCE * np.ptp(expected):
            raise SystemExit(f"The logits are off by {error:.2g}: nothing was timed.")
        size, pieces = task["batches"][0]["input_ids"].shape
        yield f"Fine-tuning on {size} windows of {pieces} pieces; logits agree to {error:.0e}"
        yield table(race(contenders, options.rounds), leaders=len(ours))
