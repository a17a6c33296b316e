"""The bundled reader beside DistilBERT as int8 in ONNX Runtime, from text to answer."""

import sys
from collections.abc import Iterator

from benchmarks.contest import Contender, race, table, together
from benchmarks.options import DISTILBERT, Options
from benchmarks.sample import Sample
from gluonqa.data.formats import read_examples

_QUESTIONS = 150  # asked one at a time
_STAGES = {"both stages": False, "--fast": True}


def report(options: Options) -> Iterator[str]:
    data = options.dev()
    sample, count = Sample(data, options.questions or _QUESTIONS), len(read_examples(data).examples)
    evaluate = [sys.executable, "-m", "gluonqa", "evaluate", data]
    processes = {
        f"evaluate, {name}": Contender(
            "benchmarks.text_to_answer:WholeProcess", [*evaluate, *["--fast"] * fast], count
        )
        for name, fast in _STAGES.items()
    }
    readers = {
        f"one at a time, {name}": Contender(
            "benchmarks.gluon_readers:OurReader", sample.pairs, False, None, "int8", fast
        )
        for name, fast in _STAGES.items()
    }
    peer = {"DistilBERT": sample.onnx_transformer(DISTILBERT, options)}
    with together(processes | readers | peer) as contenders:
        yield f"DistilBERT is fastest in batches of {peer['DistilBERT'].call('choose_batch_size')}"
        yield sample.check(readers | peer)
        rates = race(contenders, options.rounds)
    for case in "evaluate", "one at a time":
        yield f"Ours, {case}"
        ours = {each: rates[f"{case}, {each}"] for each in _STAGES}
        yield table(ours | {"DistilBERT": rates["DistilBERT"]}, leaders=len(ours))
