"""What the command line tells every part."""

from pathlib import Path
from typing import NamedTuple

from gluonqa.data import downloads


class Options(NamedTuple):
    presets: list[str]  # empty for all that a part has
    rounds: int
    batches: int
    squad: Path | None
    long: Path | None
    compiled: bool

    def among(self, presets: list[str]) -> list[str]:
        return [name for name in presets if not self.presets or name in self.presets]

    def dev(self) -> Path:
        return self.squad or downloads.squad()[1]
