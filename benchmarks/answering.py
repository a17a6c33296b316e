"""The bundled reader beside DistilBERT as int8 in ONNX Runtime, from text to answer."""

import sys
from collections.abc import Iterator

from benchmarks.contest import Contender, race, table, together
from benchmarks.options import DISTILBERT, PRECISIONS, Options
from benchmarks.sample import Sample
from gluonqa.data.formats import read_examples

_QUESTIONS = 150  # asked one at a time


def report(options: Options) -> Iterator[str]:
    data = options.dev()
    sample, count = Sample(data, options.questions or _QUESTIONS), len(read_examples(data).examples)
    evaluate = [sys.executable, "-m", "gluonqa", "evaluate", data, "--precision"]
    processes = {
        f"evaluate in {each}": Contender(
            "benchmarks.text_to_answer:WholeProcess", [*evaluate, each], count
        )
        for each in PRECISIONS
    }
    readers = {
        f"one at a time in {each}": Contender(
            "benchmarks.gluon_readers:OurReader", sample.pairs, False, None, each
        )
        for each in PRECISIONS
    }
    peer = {"DistilBERT": sample.onnx_transformer(DISTILBERT, options)}
    with together(processes | readers | peer) as contenders:
        yield f"DistilBERT is fastest in batches of {peer['DistilBERT'].call('choose_batch_size')}"
        yield sample.check(readers | peer)
        rates = race(contenders, options.rounds)
    for case in "evaluate", "one at a time":
        yield f"Ours, {case}"
        ours = {each: rates[f"{case} in {each}"] for each in PRECISIONS}
        yield table(ours | {"DistilBERT": rates["DistilBERT"]}, leaders=len(ours))
