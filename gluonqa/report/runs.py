"""What training runs read and logged, and how they differ."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gluonqa.data.run_files import Line, RunFiles, find_best
from gluonqa.errors import InputError
from gluonqa.files import find_latest


class Input(NamedTuple):
    """Data or a model that a run read."""

    name: str
    digest: str  # of its content, whatever the file's name and format; empty if not recorded


@dataclass(frozen=True)
class Run:
    """A training run's settings, inputs and logged metrics, as the report shows them."""

    name: str
    preset: str | None
    settings: dict[str, Any]  # unchecked, so that runs of other versions can be drawn too
    lines: list[Line]
    inputs: dict[str, Input] = field(default_factory=dict)  # by option, such as "dev"

    def select_lines(self, *keys: str) -> list[Line]:
        """Return the lines of metrics that have all of these keys."""
        return [line for line in self.lines if all(key in line for key in keys)]

    @property
    def best(self) -> Line:
        """The evaluation of the model that the run kept. Empty before the first one."""
        return find_best(self.lines)

    @property
    def totals(self) -> Line:
        """The last training line, which has the running totals."""
        return next(reversed(self.select_lines("loss", "examples", "seconds")), {})


def read_runs(folders: Sequence[Path]) -> list[Run]:
    """Read each folder's run, and name it by the folder, or by its path if two names clash."""
    names = [folder.resolve().name for folder in folders]
    return [
        _read_run(folder, name if names.count(name) == 1 else str(folder))
        for folder, name in zip(folders, names, strict=True)
    ]


def _read_run(folder: Path, name: str) -> Run:
    files = RunFiles(folder)
    if not (record := files.read_raw_record()):
        raise InputError(
            f"{folder} is not a run's folder, with a config.json of its settings. "
            "Give --run what `train` had as --out."
        )
    if not find_latest(files.metrics).is_file():
        raise InputError(f"{files.metrics} is missing. Copy the run's whole folder again.")
    environment = {
        "devices": record.get("devices"),
        "gluonqa": _get_section(record, "versions").get("gluonqa"),
    }
    settings = record["model"] | record["training"] | environment
    return Run(name, record.get("preset"), settings, files.read_metrics(), _list_inputs(record))


def _list_inputs(record: dict[str, Any]) -> dict[str, Input]:
    sources, hashes = _get_section(record, "sources"), _get_section(record, "hashes")
    if not sources:
        return {}
    if sources.get("demo"):
        names = dict.fromkeys(["train", "dev"], "The demo's sample")
    else:
        dev = "Held out from train" if sources.get("train") else "SQuAD 1.1 dev"
        names = {"train": "SQuAD 1.1 train", "dev": dev}
    for option in "train", "dev", "vectors", "init", "teacher":
        if path := sources.get(option):
            names[option] = str(Path(*Path(str(path)).parts[-2:]))
    return {option: Input(name, str(hashes.get(option, ""))) for option, name in names.items()}


def _get_section(record: dict[str, Any], name: str) -> dict[str, Any]:
    return section if isinstance(section := record.get(name), dict) else {}


def differ_in_dev(runs: Sequence[Run]) -> bool:
    """Return whether the runs are known to have been scored on different questions."""
    return len({run.inputs["dev"].digest for run in runs if "dev" in run.inputs} - {""}) > 1


def compare_settings(runs: Sequence[Run]) -> dict[str, list[Any]]:
    """Map each setting in which the runs differ to their values, with None where it is absent."""
    names = sorted({name for run in runs for name in run.settings})
    values = {name: [run.settings.get(name) for run in runs] for name in names}
    return {name: each for name, each in values.items() if each.count(each[0]) < len(each)}
