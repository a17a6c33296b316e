"""Safetensors files with atomic writes and checksums."""

import json
import mmap
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from gluonqa.errors import InputError
from gluonqa.files import atomic_write_bytes, check_path

Arrays = dict[str, NDArray[Any]]
_HEADER_CHECKSUM = "header_checksum"  # which files of format 1 lack
_BFLOAT16 = np.dtype([("bfloat16", "<u2")])  # NumPy has no such type
_DTYPES: dict[str, Any] = {
    "F16": "<f2",
    "BF16": _BFLOAT16,
    "F32": "<f4",
    "F64": "<f8",
    "I8": "i1",
    "U8": "u1",
}
_MAPPED_BYTES = 2**25  # A smaller file is copied, which leaves its owner free to overwrite it.


def write_arrays(path: Path, arrays: Arrays, **metadata: str) -> str:
    """Write arrays and metadata atomically, with checksums of both. Return the arrays' checksum."""
    metadata["checksum"] = _checksum(arrays)
    metadata[_HEADER_CHECKSUM] = _checksum_header(arrays, metadata)
    atomic_write_bytes(path, safetensors.numpy.save(arrays, metadata))
    return metadata["checksum"]


def read_arrays(path: Path, may_map: bool = False) -> tuple[Arrays, dict[str, str]]:
    """Read a file's arrays and metadata, or raise InputError if a checksum doesn't match.

    With `may_map`, a large file's arrays are read-only views of the file.
    """
    check_path(path)
    with report_corruption(path), safetensors.safe_open(path, "numpy") as file:
        if may_map and path.stat().st_size >= _MAPPED_BYTES:
            arrays = map_arrays(path)
        else:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        metadata = file.metadata()
        if metadata["checksum"] != _checksum(arrays):
            raise ValueError("its numbers don't match its checksum")
        if metadata.get(_HEADER_CHECKSUM) not in (None, _checksum_header(arrays, metadata)):
            raise ValueError("its header doesn't match its checksum")
    return arrays, metadata


def map_arrays(path: Path) -> Arrays:
    """View any file's floats and bytes without copying them, which the library can't do."""
    with report_corruption(path), path.open("rb") as file, safetensors.safe_open(path, "numpy"):
        content = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = content[file.tell() :]
        return {
            name: data[slice(*each["data_offsets"])].view(dtype).reshape(each["shape"])
            for name, each in header.items()
            if name != "__metadata__" and (dtype := _DTYPES.get(each["dtype"])) is not None
        }


def to_float32(array: NDArray[Any]) -> NDArray[np.float32] | None:
    """Convert an array of `map_arrays` in any floating-point type. Return None for integers."""
    if array.dtype == _BFLOAT16:
        return (array.view("<u2").astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else None


def read_metadata(path: Path) -> dict[str, str] | None:
    """Read the metadata without checking it. Return None for what isn't a safetensors file."""
    if not path.is_file():
        return None
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return file.metadata() or {}
    except OSError, ValueError, safetensors.SafetensorError:
        return None


@contextmanager
def report_corruption(path: Path) -> Iterator[Path]:
    """Turn a failure to read or parse one of our own files into an InputError that names it."""
    try:
        yield path
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} is missing. Copy its whole folder again.") from None
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror or error}.") from None
    except (ValueError, KeyError, TypeError, RecursionError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is truncated or damaged ({error}). Copy it again.") from None


def _checksum(arrays: Arrays) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return f"{checksum:08x}"


def _checksum_header(arrays: Arrays, metadata: dict[str, str]) -> str:
    layout = {name: (each.dtype.str, each.shape) for name, each in arrays.items()}
    header = json.dumps([layout, metadata | {_HEADER_CHECKSUM: ""}], sort_keys=True)
    return f"{zlib.crc32(header.encode()):08x}"
