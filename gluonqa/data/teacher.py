"""A teacher model's start and end logits, saved for knowledge distillation."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gluonqa.data.examples import Example
from gluonqa.data.tensor_files import read_arrays, report_corruption, write_arrays

NULL_POSITION = -1  # that of "no answer", which only a teacher that has learnt it gives


class TeacherLogits(NamedTuple):
    """A teacher's top k starts (row 0) and ends (row 1) for a question. Both arrays are (2, k)."""

    positions: NDArray[np.int32]  # in a file, characters of the context; in training, its tokens
    logits: NDArray[np.float16]

    @property
    def is_null(self) -> NDArray[np.bool_]:
        """Which of the entries stand for "no answer"."""
        return self.positions == NULL_POSITION

    def to_tokens(self, ends: NDArray[np.int32], null_answer: bool) -> TeacherLogits:
        """Move from characters to the tokens with these ends. `null_answer` keeps "no answer"."""
        tokens = ends[:-1].searchsorted(self.positions, side="right").astype(np.int32)
        if null_answer:
            return self._replace(positions=np.where(self.is_null, self.positions, tokens))
        return TeacherLogits(tokens, np.where(self.is_null, np.float16("-inf"), self.logits))

    def crop(self, window: slice) -> TeacherLogits | None:
        """Restrict the logits to a window of tokens. Return None if it has no start or no end."""
        inside = (window.start <= self.positions) & (self.positions < window.stop)
        if not (inside & np.isfinite(self.logits)).any(axis=1).all():
            return None
        logits = np.where(inside | self.is_null, self.logits, np.float16("-inf"))
        return TeacherLogits(np.where(inside, self.positions - window.start, NULL_POSITION), logits)


TeacherLogitsByQuestion = dict[int, TeacherLogits]  # by `question_key`


def question_key(example: Example) -> int:
    """Hash a question with its context, so that the key is the same in any file that has them."""
    text = f"{example.question}\0{example.context}".encode(errors="replace")
    return int.from_bytes(hashlib.sha256(text).digest()[:7], "big")


def write_teacher_logits(
    path: Path, logits_by_question: TeacherLogitsByQuestion, **metadata: str
) -> None:
    """Save the logits as one safetensors file. Every question must have the same k."""
    positions, logits = (np.stack(each) for each in zip(*logits_by_question.values(), strict=True))
    keys = np.array(list(logits_by_question))
    write_arrays(path, {"keys": keys, "positions": positions, "logits": logits}, **metadata)


def read_teacher_logits(path: Path) -> TeacherLogitsByQuestion:
    """Load what `write_teacher_logits` saved, or raise InputError if the file is damaged."""
    arrays, _ = read_arrays(path)
    with report_corruption(path):
        logits_by_question = map(TeacherLogits, arrays["positions"], arrays["logits"], strict=False)
        return dict(zip(arrays["keys"].tolist(), logits_by_question, strict=True))
