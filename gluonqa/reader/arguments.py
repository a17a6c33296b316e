"""Checking what a caller asks of a reader, before any work is done."""

import numbers
import sys
from dataclasses import dataclass

from gluonqa.data.tokens import has_tokens
from gluonqa.errors import InputError
from gluonqa.model.model import Model

Pair = tuple[str, str]  # a question and its context
_MOST_THREADS = 1024


@dataclass(frozen=True)
class Options:
    """The options of `Reader`'s methods, checked."""

    top_k: int
    max_answer_tokens: int
    min_score: float | None

    @classmethod
    def for_model(
        cls, model: Model, top_k: int, max_answer_tokens: int | None, min_score: float | None
    ) -> Options:
        """Check a caller's options. With no `max_answer_tokens`, take the model's own."""
        cap = model.max_answer_tokens if max_answer_tokens is None else max_answer_tokens
        return cls(top_k, cap, min_score)

    def __post_init__(self) -> None:
        check_count(self.top_k, "top_k")
        check_count(self.max_answer_tokens, "max_answer_tokens")
        if self.top_k > sys.maxsize:
            raise InputError("top_k is more than any list can hold. Ask for fewer answers.")
        if self.min_score is None:
            return
        if not isinstance(self.min_score, numbers.Real):
            raise TypeError(f"min_score must be a number, not {self.min_score!r}.")
        if not 0 <= self.min_score <= 1:
            raise InputError(f"min_score is a probability from 0 to 1, not {self.min_score}.")


def check_count(value: object, name: str) -> None:
    """Refuse anything but an integer of at least 1."""
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    if int(value) < 1:
        raise InputError(f"{name} must be at least 1, not {value}.")


def check_threads(threads: int | None) -> None:
    """Refuse anything but None, for all cores, or a count that a machine could have."""
    if threads is not None:
        check_count(threads, "threads")
        if threads > _MOST_THREADS:
            raise InputError(f"threads must be at most {_MOST_THREADS}.")


def check_string(text: object, name: str) -> None:
    """Raise TypeError, which calls the value `name`, unless it is a string."""
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a str, not {type(text).__name__}.")


def check_text(text: str, name: str) -> None:
    """Refuse anything but a string with something visible in it."""
    check_string(text, name)
    if not has_tokens(text):
        raise InputError(f"{name} is blank.")


def check_question(question: str, name: str, model: Model) -> None:
    """Also refuse one that would leave a transformer's window less than a quarter for the text."""
    check_text(question, name)
    if model.is_transformer:
        size = len(model.tokenize(question))
        if (excess := model.config.window_tokens // 4 - model.context_room(size)) > 0:
            raise InputError(
                f"{name} has {size:,} word pieces, and this model takes at most {size - excess}. "
                "Shorten it. Were the question and the context swapped?"
            )


def can_ask(question: str, model: Model) -> bool:
    """Whether `check_question` lets it pass."""
    try:
        check_question(question, "The question", model)
    except InputError:
        return False
    return True


def checked_pair(index: int, pair: Pair, model: Model) -> Pair:
    """Return a batch's item if it is a question and a context, or name it in an error."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(f"Item {index} must be a (question, context) pair, not {pair!r:.60}.")
    check_question(pair[0], f"Item {index}'s question", model)
    check_text(pair[1], f"Item {index}'s context")
    return pair
