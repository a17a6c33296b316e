"""Storing a transformer's matrices in 8 bits, with a scale for each row."""

from gluonqa.data.rounding import quantize_rows
from gluonqa.data.tensor_files import Arrays

_SCALES = ":scales"  # ends the name of a matrix's scales
_FEWEST_ROWS = 16  # The pointers and the segments' embeddings have fewer, and cost next to nothing.


def quantize(arrays: Arrays) -> Arrays:
    """Round each matrix to int8. Vectors stay as they are."""
    stored = dict(arrays)
    for name, array in arrays.items():
        if array.ndim == 2 and len(array) >= _FEWEST_ROWS:
            stored[name], stored[name + _SCALES] = quantize_rows(array)
    return stored


def dequantize(stored: Arrays) -> Arrays:
    """Restore in float32 the matrices that `quantize` rounded, if there are any."""
    return {
        name: array * stored[name + _SCALES] if name + _SCALES in stored else array
        for name, array in stored.items()
        if not name.endswith(_SCALES)
    }
