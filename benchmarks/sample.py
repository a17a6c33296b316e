"""The questions on which trained readers race, and the check that comes first."""

from pathlib import Path

from benchmarks.contest import Contender
from benchmarks.options import Options
from gluonqa.data.cache import cache_folder
from gluonqa.data.formats import read_examples
from gluonqa.evaluation import score

_LEAST_F1 = 60


class Sample:
    """Questions from all over a file, so that few share a context."""

    def __init__(self, data: Path, count: int) -> None:
        examples = read_examples(data).examples
        self.examples = examples[:: max(len(examples) // count, 1)][:count]
        self.pairs = [(each.question, each.context) for each in self.examples]

    def check(self, contenders: dict[str, Contender]) -> str:
        """Say how well each answers, or stop if one is broken."""
        ids = [each.id for each in self.examples]
        scores = {
            name: score(self.examples, dict(zip(ids, each.call("answers"), strict=True))).f1
            for name, each in contenders.items()
        }
        listed = ", ".join(f"{name} {f1:.1f}" for name, f1 in scores.items())
        if min(scores.values()) < _LEAST_F1:
            raise SystemExit(f"Nothing was timed, as the readers' F1 is {listed}.")
        return f"F1 on {len(ids)} questions: {listed}"

    def onnx_transformer(self, checkpoint: str, options: Options) -> Contender:
        """The peer that answers these in ONNX Runtime. Its first use converts the checkpoint."""
        path = cache_folder() / "onnx" / f"{checkpoint.replace('/', '--')}.onnx"
        kind = "benchmarks.onnx_transformer:OnnxTransformer"
        return Contender(kind, self.pairs, checkpoint, path, python=options.onnx_python())
