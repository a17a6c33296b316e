"""Each finished file's values, kept beside the sheet until that is written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from gluonqa.errors import InputError
from gluonqa.files import is_stream
from gluonqa.locks import hold_lock


class Journal:
    """A line of JSON for each file. It holds quotes, so only its owner may read it."""

    def __init__(self, file: TextIO, fingerprint: str) -> None:
        self._file, self._fingerprint = file, fingerprint
        self._earlier: dict[str, Any] = {}
        file.seek(0)
        for line in file:
            with suppress(ValueError, TypeError):  # a crash may have cut a line short
                settings, key, values = json.loads(line)
                if settings == fingerprint:
                    self._earlier[key] = values

    def find(self, key: str) -> Any:
        """Give what an earlier run with the same settings added under the key, or None."""
        return self._earlier.get(key) if key else None

    def add(self, key: str, values: Any) -> None:
        """Note a file's values. An empty key, as for a pipe, is never found again."""
        self._file.write(f"\n{json.dumps([self._fingerprint, key, values])}")
        self._file.flush()


@contextmanager
def open_journal(out: Path, fingerprint: str) -> Iterator[Journal]:
    """Open the journal for a sheet, and remove it when the block ends without error."""
    if is_stream(out):
        raise InputError(f"{out} is a pipe or a device. Give --out a file's name.")
    path = out.with_name(f".{out.name[:100]}.progress")
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)
    with (
        os.fdopen(descriptor, "a+", errors="replace") as file,
        hold_lock(path, wait=False) as is_ours,
    ):
        if not is_ours:
            raise InputError(f"Another extract is writing {out}. Wait for it, or change --out.")
        try:
            yield Journal(file, fingerprint)
            file.truncate(0)
        finally:
            if not os.fstat(descriptor).st_size:
                path.unlink()
