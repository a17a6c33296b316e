"""The peak memory of a process that trains on long contexts, and of one that answers."""

from collections.abc import Iterator

from benchmarks.contest import Contender
from benchmarks.options import Options
from gluonqa.config import PRESETS

_BATCH, _TOKENS = 32, 800


def report(options: Options) -> Iterator[str]:
    yield f"Peak resident memory, with a training step on {_BATCH} contexts of {_TOKENS} tokens"
    for preset in options.among(list(PRESETS)):
        with Contender("benchmarks.long_step:LongStep", preset, _BATCH, _TOKENS) as step:
            yield f"  {preset:<14}{step.call('peak_mib'):7,} MiB"
    if options.among(["compact"]):
        with Contender("benchmarks.many_calls:ManyCalls", options.dev()) as reader:
            yield "Resident memory of the bundled reader, over calls of mixed lengths"
            for calls in (1_000, 10_000, 50_000, 100_000):
                yield f"  {calls:>7,} calls {reader.call('mib_after', calls):7,} MiB"
