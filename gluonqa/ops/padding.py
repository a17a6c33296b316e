"""Padding, in stock operators. Masking it replaces whatever was there, NaN included."""

from gluonqa.runtime import Backend, Tensor


def as_float32(F: Backend, lengths: Tensor) -> Tensor:
    """Lengths for MXNet's sequence operators, which leave the lengths' gradient unwritten."""
    return F.BlockGrad(F.cast(lengths, dtype="float32"))


def gather(F: Backend, table: Tensor, rows: Tensor) -> Tensor:
    """Look up the rows (...) of a table (rows, width), giving (..., width)."""
    return F.take(table, F.BlockGrad(rows))


def mask_steps(F: Backend, x: Tensor, lengths: Tensor, value: float = 0.0) -> Tensor:
    """Replace the padding along the second axis.

    Args:
        F: `mx.nd` or `mx.sym`.
        x: (batch, steps, ...), as is the result.
        lengths: (batch), each in 0..steps.
        value: What the steps from each length on become.
    """
    return F.SequenceMask(x, as_float32(F, lengths), use_sequence_length=True, value=value, axis=1)


def mask_last_axis(F: Backend, x: Tensor, lengths: Tensor, value: float = 0.0) -> Tensor:
    """As `mask_steps`, but along the last axis of (batch, ..., n)."""
    steps_second = F.swapaxes(F.expand_dims(x, axis=1), dim1=1, dim2=-1)
    masked = mask_steps(F, steps_second, lengths, value)
    return F.squeeze(F.swapaxes(masked, dim1=1, dim2=-1), axis=1)
