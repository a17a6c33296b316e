"""Reading XLM-R's sentencepiece.bpe.model, for the checkpoints that have no tokenizer.json.

The file is a protocol buffer, of which four fields are needed.
"""

import base64
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from gluonqa.data.tensor_files import report_corruption

_PIECES, _NORMALIZER = 1, 3  # fields of the model
_TEXT, _SCORE = 1, 2  # of a piece
_CHARACTER_MAP = 2  # of the normalizer
_VARINT, _SIZED = 0, 2  # wire types
_FIXED_SIZES = {1: 8, 5: 4}  # of the other wire types
_OWN_SPECIALS = 3  # the file's first pieces, in whose place fairseq put these:
_SPECIALS = "<s>", "<pad>", "</s>", "<unk>"


def read_sentencepiece(path: Path) -> dict[str, Any]:
    """Give the "model" and the "normalizer", as tokenizer.json would hold them."""
    with report_corruption(path):
        fields = _parse_message(path.read_bytes())
        pieces = [dict(_parse_message(each)) for each in fields[_PIECES][_OWN_SPECIALS:]]
        scores = np.frombuffer(b"".join(each[_SCORE][0] for each in pieces), "<f4").tolist()
        scored = list(zip((each[_TEXT][0].decode() for each in pieces), scores, strict=True))
        (normalizer,) = map(_parse_message, fields[_NORMALIZER])
    vocab = [*((each, 0.0) for each in _SPECIALS), *scored]
    model = {
        "type": "Unigram",
        "vocab": [*vocab, ("<mask>", 0.0)],
        "unk_id": _SPECIALS.index("<unk>"),
    }
    characters = base64.b64encode(b"".join(normalizer[_CHARACTER_MAP])).decode()
    precompiled = {"type": "Precompiled", "precompiled_charsmap": characters}
    return {"model": model, "normalizer": precompiled if characters else None}


def _parse_message(message: bytes) -> dict[int, list[bytes]]:
    """The values of each field, by its number. Integers are passed over."""
    fields, at = defaultdict(list), 0
    while at < len(message):
        key, at = _parse_varint(message, at)
        number, wire_type = divmod(key, 8)
        if wire_type == _VARINT:
            _, at = _parse_varint(message, at)
            continue
        size, at = (
            _parse_varint(message, at) if wire_type == _SIZED else (_FIXED_SIZES[wire_type], at)
        )
        if at + size > len(message):
            raise ValueError("it ends inside a field")
        fields[number].append(message[at : at + size])
        at += size
    return fields


def _parse_varint(message: bytes, at: int) -> tuple[int, int]:
    """The number, and the offset after it."""
    number = 0
    for place, byte in enumerate(message[at : at + 10]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, at + place + 1
    raise ValueError("it ends inside a number")
