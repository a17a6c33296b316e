"""The layout of a run's folder, and reading what it holds as JSON."""

import json
from pathlib import Path
from typing import Any

from gluonqa.errors import InputError, unusable_path
from gluonqa.files import check_path, find_latest

Line = dict[str, float]  # of the metrics


class RunFiles:
    """The paths in a run's folder, and read-only access to its record and metrics."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "config.json"
        self.metrics = path / "metrics.jsonl"
        self.checkpoint = path / "checkpoint.safetensors"
        self.model = path / "model"

    def read_raw_record(self) -> dict[str, Any] | None:
        """Read config.json of any version, unvalidated. Return None if it is not a run's record."""
        values = read_json_object(self.record) or {}
        shaped = all(isinstance(values.get(each), dict) for each in ("model", "training"))
        return values if shaped else None

    def read_log(self) -> bytes:
        """Read the metrics file as bytes, which are empty if it is absent."""
        return _read(self.metrics)

    def read_metrics(self, size: int | None = None) -> list[Line]:
        """Parse the complete lines of the metrics, or only those in the first `size` bytes."""
        rows = self.read_log()[:size].split(b"\n")
        if _parse_object(rows[-1]) is None:  # a run may be in the middle of writing it
            rows.pop()
        numbered = enumerate(rows, 1)
        return [_parse_line(row, f"{self.metrics}, line {n}") for n, row in numbered if row.strip()]


def find_best(lines: list[Line]) -> Line:
    """Find the first evaluation with the highest F1, whose model the run kept; or return {}."""
    return max((line for line in lines if "f1" in line), key=lambda line: line["f1"], default={})


def read_json_object(path: Path) -> dict[str, Any] | None:
    """Read a file's JSON object. Return None if the file is absent, or holds anything else."""
    return _parse_object(_read(path))


def _parse_object(content: bytes) -> dict[str, Any] | None:
    try:
        values = json.loads(content)
    except ValueError, RecursionError:
        return None
    return values if isinstance(values, dict) else None


def _read(path: Path) -> bytes:
    check_path(path.parent)
    check_path(path := find_latest(path))
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise unusable_path(path, error) from None


def _parse_line(row: bytes, place: str) -> Line:
    try:
        line = {key: float(value) for key, value in (_parse_object(row) or {}).items()}
    except ValueError, TypeError, OverflowError:
        line = {}
    if "step" not in line:
        raise InputError(f"{place}: this is not an object of numbers with a step. Remove the line.")
    return line
