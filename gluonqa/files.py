"""Writing files so that a crash or a full disk never leaves half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gluonqa.errors import InputError


def check_output(out: Path, data: Path | None) -> None:
    """Refuse, before any work, an --out that can't be written or is the input."""
    if out.is_dir() or not os.access(out if out.exists() else out.parent, os.W_OK):
        raise InputError(f"Can't write {out}. Give --out a file's name, in a folder that exists.")
    if data and out.exists() and data.exists() and out.samefile(data):
        raise InputError(f"Writing {out} would replace the data in {data}. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` once the block ends without error."""
    if path.exists() and not path.is_file():  # a pipe or a device, which is there to be written
        yield path
        return
    path = path.resolve()  # so that a link stays a link
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
