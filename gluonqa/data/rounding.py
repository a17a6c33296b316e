"""Rounding a matrix to int8, with a scale for each row."""

import numpy as np
from numpy.typing import NDArray


def quantize_rows(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Give the rounded matrix and its scales (rows, 1), whose product is about the matrix."""
    scales = np.abs(matrix).max(axis=1, keepdims=True) / np.float32(127)
    return np.rint(matrix / np.where(scales > 0, scales, 1)).astype(np.int8), scales
