"""What `predict` or `extract` last wrote to each path, noted in the cache.

A file's layout can't show that it is ours: a corrected answer looks like any other, and SQuAD's
JSON has no room for a mark. A hash of the content can, in every format.
"""

import hashlib
import json
import os
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gluonqa.data.cache import cache_folder
from gluonqa.data.sources import read_bytes
from gluonqa.errors import InputError
from gluonqa.files import atomic_write_bytes, is_stream

_LONGEST_TEXT = 32_000  # which is compared, as a workbook's cell holds little more


def hash_question(question: str, context: str = "") -> str:
    """Hash a question that has no id, ignoring white space, which spreadsheets change."""
    texts = (
        "".join(text[:_LONGEST_TEXT].replace("\0", " ").split()) for text in (question, context)
    )
    return _hash(unicodedata.normalize("NFC", "\0".join(texts)).encode(errors="replace"))[:16]


def keep_receipt(path: Path, content: bytes, questions: Mapping[str, str]) -> None:
    """Note a file's unpacked content, and the hash of the question behind each positional id."""
    if is_stream(path):
        return
    with suppress(OSError):  # the predictions are safe, and replacing them will need --overwrite
        receipt = _locate_receipt(path)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        atomic_write_bytes(
            receipt, json.dumps({"sha256": _hash(content), "questions": questions}).encode()
        )


def find_receipt(path: Path, content: bytes) -> dict[str, str] | None:
    """Return the questions that `keep_receipt` noted, or None if the file has changed since."""
    with suppress(OSError, ValueError):
        match json.loads(_locate_receipt(path).read_bytes()):
            case {"sha256": digest, "questions": dict(questions)} if digest == _hash(content):
                return questions
    return None


def check_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but our own output, as we left it."""
    if is_stream(path) or not path.exists() or not path.stat().st_size:
        return
    with suppress(InputError):  # what we can't read isn't ours
        if find_receipt(path, read_bytes(path)) is not None:
            return
    raise InputError(
        f"{path} exists, and isn't gluonqa's own output or has been changed since. "
        "Choose another name, or pass --overwrite to replace it."
    )


def _locate_receipt(path: Path) -> Path:
    return cache_folder() / "predictions" / f"{_hash(os.fsencode(path.resolve()))}.json"


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
