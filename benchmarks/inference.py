"""The papers' models from text to answer, beside ONNX Runtime's bare forward pass in float32."""

from collections.abc import Iterator

import numpy as np

from benchmarks.contest import Contender, race, table
from benchmarks.options import Options
from gluonqa.config import PRESETS

_OURS = "benchmarks.gluon_inference:GluonInference"
_PEER = "benchmarks.onnx_inference:OnnxInference"
_TOLERANCE = 1e-3  # of the logits' range
_CASES = {  # whether questions share their contexts, and whether they are asked together
    "in bulk, as in the file": (True, True),
    "in bulk, each with its own context": (False, True),
    "one at a time": (False, False),
}


def report(options: Options) -> Iterator[str]:
    for preset in options.among(["rnet", "bidaf"]):
        with Contender(_OURS, preset, options.dev()) as ours:
            batch, expected = ours.call("unpadded_batch")
            with Contender(_PEER, preset, ours.call("weights"), batch) as peer:
                error = np.abs(peer.call("logits", batch) - expected).max()
                if not error <= _TOLERANCE * np.ptp(expected, axis=-1).min():
                    raise SystemExit(f"The logits differ by {error:.2g}: nothing was timed.")
                for name, case in _CASES.items():
                    peer.call("take", ours.call("choose", *case))
                    yield f"{preset}, {name}; logits agree to {error:.0e}"
                    yield table(race({"gluonqa": ours, "ONNX Runtime": peer}, options.rounds))

    yield "In bulk from text to answer, beside a large float32 product"
    for preset in options.among(list(PRESETS)):
        with Contender(_OURS, preset, options.dev()) as ours:
            ours.call("choose", True, True)
            operations = ours.call("operations")
            turns = [(ours.call("turn"), ours.call("peak")) for _ in range(options.rounds)]
        rate, peak = np.max(turns, axis=0)
        yield (
            f"  {preset:<14}{rate:7.0f} examples/s of {operations / 1e6:5.0f} MFLOP, "
            f"{rate * operations / peak:.0%} of {peak / 1e9:.0f} GFLOPS"
        )
