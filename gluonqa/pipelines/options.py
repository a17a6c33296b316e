"""The pipeline's options, under the names that transformers gave them."""

import numbers
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from gluonqa.errors import InputError

_WITHOUT_EFFECT = {"max_length", "num_workers", "padding", "truncation"}  # as in transformers
_LEAST = {
    "max_seq_len": 1,
    "doc_stride": 0,
    "max_question_len": 0,
    "max_answer_len": 1,
    "top_k": 1,
    "batch_size": 1,
}


@dataclass(frozen=True)
class PipelineOptions:
    """Checked options. Lengths are in word pieces."""

    max_seq_len: int  # of a window, with the question and the special pieces
    doc_stride: int | None = None  # the overlap of two windows
    max_question_len: int = 64  # for a question that leaves a window no room
    max_answer_len: int = 15
    top_k: int = 1
    handle_impossible_answer: bool = False
    align_to_words: bool = True
    batch_size: int = 1  # questions that are taken from a stream at a time

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if not isinstance(value, numbers.Integral | None):
                raise TypeError(f"{name} must be an integer, not {value!r:.40}.")
            if value is not None and int(value) < least:
                raise InputError(f"{name} must be at least {least}, not {value}.")

    def with_overrides(self, given: Mapping[str, Any]) -> Self:
        """Apply a caller's keywords. None changes nothing, and an unknown name gets a warning."""
        changes = {name: value for name, value in given.items() if value is not None}
        if "topk" in changes:
            changes.setdefault("top_k", changes.pop("topk"))
        known = [each.name for each in fields(self)]
        for name in sorted(changes.keys() - known - _WITHOUT_EFFECT):
            warn(f"The pipeline ignores {name!r}. Its options are {', '.join(known)}.")
        return replace(self, **{name: changes[name] for name in known if name in changes})


def warn(message: str) -> None:
    """Issue a warning that points to the caller's own line."""
    warnings.warn(message, skip_file_prefixes=(str(Path(__file__).parent),))
