"""Training speed at batch 32 on SQuAD, with the same batches and weights for every contender."""

from collections.abc import Iterator

import numpy as np

from benchmarks.contest import Contender, race, table
from benchmarks.options import Options
from gluonqa.kernels.native import ROUNDING_BUILDS

_GLUON = "benchmarks.gluon_training:GluonTraining"
_TORCH = "benchmarks.torch_training:TorchTraining"
_TOLERANCE = 1e-3  # of the logits' range


def report(options: Options) -> Iterator[str]:
    for preset in options.among(["rnet", "bidaf"]):
        fused = _GLUON, preset, "CPU", options.squad, options.batches
        with Contender(*fused) as ours:
            weights, batches = ours.call("weights"), ours.call("batches")
            with (
                Contender(_TORCH, preset, weights, batches) as torch,
                Contender(_GLUON, preset, "PLAIN", options.squad, options.batches) as stock,
            ):
                peers = {"PyTorch": torch, "stock Gluon": stock}
                error = _check(ours, peers, weights)
                lengths = ", ".join(str(batch.context.words.shape[1]) for batch, _ in batches)
                yield f"{preset}, training at {lengths} tokens; logits agree to {error:.0e}"
                yield table(race({"gluonqa": ours, **peers}, options.rounds))
            for build in ROUNDING_BUILDS:  # against ourselves, as the peers stay in float32
                with Contender(*fused, GLUONQA_SIMD=build) as rounded:
                    builds = {each.call("simd"): each for each in (rounded, ours)}
                    yield table(race(builds, options.rounds))


def _check(ours: Contender, peers: dict[str, Contender], weights: dict[str, np.ndarray]) -> float:
    """Return the peers' largest error. The noise makes biases count, which start at 0."""
    rng = np.random.default_rng(0)
    weights = {n: w + 0.03 * rng.standard_normal(w.shape, np.float32) for n, w in weights.items()}
    batch = ours.call("unpadded_batch")
    expected, errors = ours.call("logits", weights, batch), []
    for name, peer in peers.items():
        errors.append(np.abs(peer.call("logits", weights, batch) - expected).max())
        if not errors[-1] <= _TOLERANCE * np.ptp(expected, axis=-1).min():
            raise SystemExit(
                f"The logits of {name} are off by {errors[-1]:.2g}: nothing was timed."
            )
    return max(errors)
