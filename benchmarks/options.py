"""What the command line tells every part."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.contest import python_of
from gluonqa.data import downloads

DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
PRECISIONS = "int8", "float32"


class Options(NamedTuple):
    presets: list[str]  # empty for all that a part has
    rounds: int
    batches: int
    squad: Path | None
    long: Path | None
    compiled: bool
    onnx_environment: Path | None
    checkpoints: list[str]  # empty for the default
    questions: int | None  # in a turn; None for a part's own number

    def among(self, presets: list[str]) -> list[str]:
        return [name for name in presets if not self.presets or name in self.presets]

    def dev(self) -> Path:
        return self.squad or downloads.squad()[1]

    def onnx_python(self) -> Path:
        """ONNX Runtime has no build for our Python, so it runs from an environment of its own."""
        if not self.onnx_environment:
            raise SystemExit(
                "This part needs --onnx-env DIR. docs/performance.md says how to make it."
            )
        return python_of(self.onnx_environment)
