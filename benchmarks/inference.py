"""The papers' models from text to answer, beside ONNX Runtime's bare forward pass."""

from collections.abc import Iterator

import numpy as np

from benchmarks.contest import Contender, race, table, together
from benchmarks.options import PRECISIONS, Options
from gluonqa.config import PRESETS
from gluonqa.data.batches import Batch

_OURS = "benchmarks.gluon_inference:GluonInference"
_PEER = "benchmarks.onnx_inference:OnnxInference"
_PEER_PRECISIONS = {"rnet": ["float32"], "bidaf": ["float32", "int8"]}
_TOLERANCES = {"float32": 1e-3, "int8": 0.5}  # of the logits' range
_CASES = {  # whether questions share their contexts, and whether they are asked together
    "in bulk, as in the file": (True, True),
    "in bulk, each with its own context": (False, True),
    "one at a time": (False, False),
}


def flatten(batch: Batch) -> tuple[np.ndarray, ...]:
    """The arrays that the PyTorch models read, as a tuple that needs no gluonqa to unpickle."""
    vectors, char_ids, context, question = batch
    char_ids = np.zeros((1, 1), np.int32) if char_ids is None else char_ids
    return vectors, char_ids, context.words, context.lengths, question.words, question.lengths


def report(options: Options) -> Iterator[str]:
    for preset in options.among(list(_PEER_PRECISIONS)):
        yield from _beside_onnx(preset, options)
    yield from _beside_peak(options)


def _beside_onnx(preset: str, options: Options) -> Iterator[str]:
    ours = {each: Contender(_OURS, preset, options.dev(), each) for each in PRECISIONS}
    batch, expected = ours["float32"].call("unpadded_batch", "float32")
    weights, arrays = ours["float32"].call("weights"), flatten(batch)
    peers = {
        f"ONNX {each}": Contender(
            _PEER, preset, weights, arrays, each, python=options.onnx_python()
        )
        for each in _PEER_PRECISIONS[preset]
    }
    with together(ours | peers) as contenders:
        logits = {name: peer.call("logits", arrays) for name, peer in peers.items()}
        logits["int8"] = ours["float32"].call("unpadded_batch", "int8")[1]
        for name, found in logits.items():
            error = np.abs(found - expected).max() / np.ptp(expected, axis=-1).min()
            if not error <= _TOLERANCES[name.removeprefix("ONNX ")]:
                raise SystemExit(f"{name}'s logits are off by {error:.2g}: nothing was timed.")
            yield f"{preset}: {name} agrees with our float32 to {error:.0e} of the logits' range"
        for name, case in _CASES.items():
            batchings, _ = (each.call("choose", *case, options.questions) for each in ours.values())
            for peer in peers.values():
                peer.call("take", [list(map(flatten, each)) for each in batchings])
            yield f"{preset}, {name}"
            yield table(race(contenders, options.rounds), leaders=len(ours))


def _beside_peak(options: Options) -> Iterator[str]:
    yield "In float32, in bulk from text to answer, beside a large float32 product"
    for preset in options.among(list(PRESETS)):
        with Contender(_OURS, preset, options.dev(), "float32") as ours:
            ours.call("choose", True, True, options.questions)
            operations = ours.call("operations")
            turns = [(ours.call("turn"), ours.call("peak")) for _ in range(options.rounds)]
        rate, peak = np.max(turns, axis=0)
        yield (
            f"  {preset:<14}{rate:7.0f} examples/s of {operations / 1e6:5.0f} MFLOP, "
            f"{rate * operations / peak:.0%} of {peak / 1e9:.0f} GFLOPS"
        )
