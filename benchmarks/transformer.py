"""A transformer in int8 from text to answer, beside ONNX Runtime and the removed pipeline."""

import statistics
import sys
from collections.abc import Iterator

from benchmarks.contest import Contender, race, speed_up, spread, table, together
from benchmarks.options import DISTILBERT, Options
from benchmarks.sample import Sample
from benchmarks.text_to_answer import Pair

_QUESTIONS = 48
_CASES = {"in bulk": True, "one at a time": False}
_INTERFACES = {"Reader": "OurReader", "pipeline": "OurPipeline"}
_COLD_PIPELINE = """
import sys, transformers
model, question, context = sys.argv[1:]
print(transformers.pipeline("question-answering", model=model)(question=question, context=context))
"""


def report(options: Options) -> Iterator[str]:
    sample = Sample(options.dev(), options.questions or _QUESTIONS)
    for checkpoint in options.checkpoints or [DISTILBERT]:
        yield checkpoint
        yield from _warm(checkpoint, sample, options)
        typical = sorted(sample.pairs, key=lambda pair: len(pair[1]))[len(sample.pairs) // 2]
        yield from _cold(checkpoint, typical, options)


def _warm(checkpoint: str, sample: Sample, options: Options) -> Iterator[str]:
    ours = {
        f"{interface} {case}": Contender(
            f"benchmarks.gluon_readers:{kind}", sample.pairs, in_bulk, f"hf:{checkpoint}", "int8"
        )
        for case, in_bulk in _CASES.items()
        for interface, kind in _INTERFACES.items()
    }
    removed = "benchmarks.removed_pipeline:RemovedPipeline"
    peers = {
        "ONNX Runtime": (onnx := sample.onnx_transformer(checkpoint, options)),
        "transformers": Contender(removed, sample.pairs, checkpoint, python=options.onnx_python()),
    }
    with together(ours | peers) as contenders:
        yield f"ONNX Runtime is fastest in batches of {onnx.call('choose_batch_size')}"
        yield sample.check(contenders)
        rates = race(contenders, options.rounds)
        with_weights, in_attention = ours["pipeline in bulk"].call("multiply_adds")
    for case in _CASES:
        yield f"Ours {case}"
        shown = {interface: rates[f"{interface} {case}"] for interface in _INTERFACES}
        yield table(shown | {name: rates[name] for name in peers}, leaders=len(shown))
    yield (
        f"A question has {with_weights / 1e9:.2f} G multiply-adds with weights, and "
        f"{in_attention / 1e9:.2f} G in attention. Of the first, G a second:"
    )
    for name, rate in rates.items():
        yield f"  {name:<24}{statistics.median(rate) * with_weights / 1e9:7.1f}"


def _cold(checkpoint: str, pair: Pair, options: Options) -> Iterator[str]:
    """Both are offline, so that neither waits for the hub."""
    question, context = pair
    ask = "ask", question, "--context", context, "--model", f"hf:{checkpoint}"
    commands = {
        "gluonqa ask": [sys.executable, "-m", "gluonqa", *ask],
        "transformers": [options.onnx_python(), "-c", _COLD_PIPELINE, checkpoint, *pair],
    }
    kind = "benchmarks.text_to_answer:WholeProcess"
    processes = {name: Contender(kind, each, HF_HUB_OFFLINE="1") for name, each in commands.items()}
    with together(processes):
        rates = race(processes, options.rounds)
    yield f"From cold, ours is {speed_up(*rates.values())}"
    for name, rate in rates.items():
        yield f"  {name:<14}{spread([1 / each for each in rate], '7.2f', ' s')}"
