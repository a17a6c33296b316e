"""One training example, as word ids."""

from typing import NamedTuple

from gluonqa.data.batches import Ids
from gluonqa.data.teacher import TeacherLogits
from gluonqa.data.windows import random_window, training_window

NO_ANSWER = -1


class Item(NamedTuple):
    """A tokenized training example, with its answer's span and any teacher's logits."""

    context: Ids
    question: Ids
    first: int  # the answer's tokens, inclusive; or both NO_ANSWER
    last: int
    teacher_logits: TeacherLogits | None = None  # with positions in tokens

    def crop(self, size: int, position: float) -> Item:
        """Cut the context to `size` tokens around the answer, placed by `position` in [0, 1)."""
        if len(self.context) <= size:
            return self
        if self.first == NO_ANSWER:
            kept = random_window(len(self.context), size, position)
            first, last = NO_ANSWER, NO_ANSWER
        else:
            kept = training_window(len(self.context), size, self.first, self.last, position)
            first, last = self.first - kept.start, self.last - kept.start
        teacher_logits = self.teacher_logits.crop(kept) if self.teacher_logits else None
        return Item(self.context[kept], self.question, first, last, teacher_logits)
