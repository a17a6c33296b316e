"""Cutting a context into windows where transformers did, as the scores depend on the cuts."""

from gluonqa.errors import InputError
from gluonqa.pipelines.options import PipelineOptions

_USUAL_STRIDE = 128


def cut_windows(
    question: int, context: int, size: int, options: PipelineOptions
) -> tuple[int, list[slice]]:
    """Give how many of the question's pieces each window holds, and which of the context's.

    Args:
        question: Its number of pieces.
        context: Its number of pieces.
        size: How many pieces of the two a window can hold.
        options: With the stride, and the length to which a question may be cut.
    """
    overlap = options.doc_stride
    if overlap is None:
        overlap = min(options.max_seq_len // 2, _USUAL_STRIDE)
    for kept in question, min(question, options.max_question_len):
        room = size - kept
        if context <= room:
            return kept, [slice(0, context)] if context else []
        if overlap < room:
            starts = range(0, context - overlap, room - overlap)
            return kept, [slice(start, start + room) for start in starts]
    raise InputError(
        f"Beside the question's {kept} word pieces, a window has room for {max(room, 0)} of the "
        f"context's, which must be more than doc_stride, {overlap}. "
        "Raise max_seq_len, or lower doc_stride or max_question_len."
    )
