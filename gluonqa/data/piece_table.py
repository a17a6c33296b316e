"""A language model's word-piece embeddings, as a table that is small enough to ship."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
from numpy.typing import NDArray

from gluonqa.data.rounding import quantize_rows

_DEVIATION = 0.35  # about GloVe's
_SUMMED_TOGETHER = 8192


class PieceTable(NamedTuple):
    """Word-piece embeddings, quantized to int8 with a scale for each row."""

    pieces: list[str]  # in lower case; those that continue a word begin with ##
    table: NDArray[np.int8]  # (pieces, width)
    scales: NDArray[np.float32]  # (pieces, 1): a piece's vector is its row times its scale
    digest: str


def load_piece_table(pieces: Path, weights: Path) -> PieceTable:
    """Centre, scale and quantize an uncased BERT model's embeddings.

    Args:
        pieces: The model's vocab.txt.
        weights: Its model.safetensors.
    """
    names = pieces.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    kept = [row for row, name in enumerate(names) if not name.startswith("[unused")]
    with safetensors.safe_open(weights, "numpy") as file:
        table = file.get_tensor("embeddings.word_embeddings.weight")[kept]
    table -= table.mean(axis=0)
    table *= _DEVIATION / _root_mean_square(table)
    rounded, scales = quantize_rows(table)
    digest = hashlib.sha256(rounded.data).hexdigest()
    return PieceTable([names[row] for row in kept], rounded, scales, digest)


def _root_mean_square(table: NDArray[np.float32]) -> float:
    """Sum in fixed blocks: resuming needs the same table, and `std` varies by NumPy release."""
    squares = np.square(table).ravel()
    blocks = np.split(squares, range(_SUMMED_TOGETHER, squares.size, _SUMMED_TOGETHER))
    return float(np.sqrt(sum(block.sum() for block in blocks) / np.float32(squares.size)))
