"""Writing in a run's folder, without ever touching a file that isn't the run's."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from gluonqa.config.records import Record, parse_record
from gluonqa.data.run_files import RunFiles, read_json_object
from gluonqa.data.tensor_files import Arrays, read_metadata
from gluonqa.errors import InputError
from gluonqa.files import check_path, find_latest, remove_partials, replace_together
from gluonqa.locks import hold_lock
from gluonqa.model.model import Model
from gluonqa.model.storage import ALL_STAGES_FILES, DESCRIPTION, holds_model, save_model
from gluonqa.training.checkpoints import (
    Checkpoint,
    Progress,
    is_checkpoint,
    read_checkpoint,
    write_checkpoint,
)


class RunFolder(RunFiles):
    """Writes a run's record, metrics, checkpoint and model. No file changes before `begin`."""

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. A folder made for this is removed again if it stays empty."""
        check_path(self.path)
        absent = takewhile(lambda each: not os.path.lexists(each), [self.path, *self.path.parents])
        made = list(absent)
        with ExitStack() as stack:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                is_ours = stack.enter_context(hold_lock(self.path, wait=False))
            except OSError as error:
                _remove_if_empty(made)
                raise InputError(
                    f"Can't make {self.path}: {error.strerror}. Change --out."
                ) from None
            if not is_ours:
                raise InputError(
                    f"Another process is training in {self.path}. Wait for it, or change --out."
                )
            stack.callback(_remove_if_empty, made)
            for folder in self.path, self.model:
                if folder.is_dir() and not os.access(folder, os.W_OK | os.X_OK):
                    raise InputError(f"Can't write in {folder}. Change --out.")
            yield

    def holds_run(self) -> bool:
        """Return whether the folder holds a run, even a damaged one.

        Raises InputError if something else is in the place of one of a run's files.
        """
        is_run = self._is_run()
        if not is_run and self._is_for_a_model():
            raise InputError(
                f"{self.path} is a model's folder, and a run there would hide the model. Change "
                "--out. To go on training that model, give its folder to --init."
            )
        present = [each for each in (*self._files(), self.model) if _exists(each)]
        foreign = self._find_foreign() if is_run else filter(_has_content, present)
        if in_the_way := next(foreign, None):
            raise InputError(f"{in_the_way} is in the way, and is not a run's. Change --out.")
        return is_run or any(each.is_file() for each in present)

    def _is_run(self) -> bool:
        if _has_format(self.read_raw_record()):
            return True
        others = _exists(self.record) and _exists(self.metrics) and holds_model(self.model)
        return others or is_checkpoint(find_latest(self.checkpoint))

    def _is_for_a_model(self) -> bool:
        parent = RunFiles(self.path.resolve().parent)
        is_a_runs = self.path.resolve() == parent.model and is_checkpoint(parent.checkpoint)
        return is_a_runs or holds_model(self.path)

    def _find_foreign(self) -> Iterator[Path]:
        """Yield the paths that have the name of a run's file but can't be one, even damaged."""
        if self.model.exists() and not self.model.is_dir():
            yield self.model
        for path in *self._files(), *self._model_files():
            if path.exists() and not path.is_file():
                yield path
        for path in self.record, self.model / DESCRIPTION:
            if (values := read_json_object(path)) and not _has_format(values):
                yield path
        if read_metadata(self.checkpoint) is not None and not is_checkpoint(self.checkpoint):
            yield self.checkpoint

    def _files(self) -> list[Path]:
        return [self.checkpoint, self.metrics, self.record]

    def _model_files(self) -> list[Path]:
        return [self.model / name for name in ALL_STAGES_FILES]

    def read_record(self) -> Record:
        """Read and validate config.json, or raise InputError if it is missing or damaged."""
        if not (values := read_json_object(self.record)) or "format" not in values:
            raise InputError(
                f"{self.record} is missing or damaged, so the run can't be resumed. Put it back, "
                "or start again with --overwrite."
            )
        return parse_record(values, self.record)

    def read_checkpoint(self) -> Checkpoint | None:
        """Read the run's checkpoint. Return None if the run has saved nothing yet."""
        if _exists(self.checkpoint):
            return read_checkpoint(find_latest(self.checkpoint))
        if any(map(_exists, self._model_files())):
            raise InputError(
                f"{self.checkpoint} is missing, and starting again would replace {self.model}. "
                "Go on from that model with --init and another --out, or use --overwrite."
            )
        return None

    def begin(self, record: Record, progress: Progress, arrays: Arrays, logged: int) -> None:
        """Replace the record, the metrics and the checkpoint together. Any saved model stays.

        Args:
            record: The run's settings and inputs.
            progress: Where the run starts or resumes.
            arrays: The trainer's state at that point.
            logged: How many bytes of the existing metrics to keep.
        """
        for path in *self._files(), *self._model_files():
            remove_partials(path)
        log = self.read_log()[:logged] if logged else b""
        with replace_together(self.path) as staging:
            new = RunFiles(staging)
            new.record.write_bytes(record.to_json().encode() + b"\n")
            new.metrics.write_bytes(log)
            write_checkpoint(new.checkpoint, Checkpoint(progress, arrays, len(log), record))

    def log(self, **values: float) -> None:
        """Append one JSON line to the metrics."""
        with self.metrics.open("a") as file:
            file.write(json.dumps(values) + "\n")

    def save_checkpoint(self, record: Record, progress: Progress, arrays: Arrays) -> None:
        """Flush the metrics to disk, then write a checkpoint that notes their length."""
        with self.metrics.open("ab") as file:
            os.fsync(file.fileno())
            logged = file.tell()
        write_checkpoint(self.checkpoint, Checkpoint(progress, arrays, logged, record))

    def save_model(self, model: Model, is_first: bool) -> None:
        """Save the run's best model. With `is_first`, a link there is replaced, not followed."""
        if is_first and self.model.is_symlink():  # what it leads to was never this run's
            self.model.unlink()
        save_model(model, self.model)


def _has_format(values: dict[str, Any] | None) -> bool:
    """Whether a JSON object has our format number. Other tools write `"format": "csv"`."""
    return type((values or {}).get("format")) is int


def _exists(path: Path) -> bool:
    return os.path.lexists(find_latest(path))


def _has_content(path: Path) -> bool:
    if path.is_dir():
        return path.name != "model" or any(path.iterdir())
    return not path.is_file() or path.name == "model" or path.stat().st_size > 0


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
