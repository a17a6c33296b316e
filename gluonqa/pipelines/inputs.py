"""From the many ways to call the pipeline to (question, context) pairs."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any

from gluonqa.errors import InputError
from gluonqa.reader.arguments import Pair

KEYWORDS = "question", "context", "X", "data"
_USAGE = "Give question= and context=, a dict with those two keys, or a list of such dicts."


def read_inputs(
    positional: Sequence[Any], named: Mapping[str, Any]
) -> Pair | list[Pair] | Iterator[Pair]:
    """Give what a call asks in the shape of its result: one pair, a list, or a lazy stream.

    Args:
        positional: The call's positional arguments.
        named: Those of its keyword arguments that are in KEYWORDS.
    """
    match [*positional, *(named[key] for key in ("X", "data") if key in named)]:
        case [] if len(named) == 2:
            pairs = _read_columns(named)
        case [str() as question] if named.keys() == {"context"}:
            pairs = _read_columns({"question": question, **named})
        case _ if "question" in named or "context" in named:
            raise InputError(_USAGE)
        case [Mapping() as columns]:
            pairs = _read_columns(columns)
            if _is_column(columns["question"]):
                return pairs
        case [Mapping(), *_] as records:
            pairs = list(_read_records(records))
        case [question, context]:
            pairs = _read_columns({"question": question, "context": context})
        case [Generator() as records]:
            return _read_records(records)
        case [records] if _is_column(records):
            pairs = list(_read_records(records))
        case [dataset] if _is_dataset(dataset):
            return _read_records(dataset[row] for row in range(len(dataset)))
        case _:
            raise InputError(_USAGE)
    return pairs[0] if len(pairs) == 1 else pairs


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _is_dataset(value: object) -> bool:
    """PyTorch's kind, which has rows by number and no iterator."""
    has_rows = hasattr(value, "__len__") and hasattr(value, "__getitem__")
    return has_rows and not isinstance(value, Iterable)


def _read_columns(columns: Mapping[str, Any]) -> list[Pair]:
    """Either may be a list. A single text goes with each item of the other."""
    asked, read = _fields(columns)
    questions, contexts = (list(each) if _is_column(each) else None for each in (asked, read))
    if questions is None:
        if contexts is None:
            return [(_checked(asked, "The question"), _checked(read, "The context"))]
        questions = [asked] * len(contexts)
    if contexts is None:
        contexts = [read] * len(questions)
    if len(questions) != len(contexts):
        raise InputError(
            f"The lists of questions and contexts have {len(questions)} and {len(contexts)} items. "
            "Give a context for each question, or one for all as a str."
        )
    return [_pair(n, *texts) for n, texts in enumerate(zip(questions, contexts, strict=True))]


def _read_records(records: Iterable[Any]) -> Iterator[Pair]:
    for number, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise InputError(f"Item {number} is a {type(record).__name__}. {_USAGE}")
        yield _pair(number, *_fields(record))


def _fields(record: Mapping[str, Any]) -> tuple[Any, Any]:
    if "question" not in record or "context" not in record:
        raise KeyError(f"A dict needs the keys question and context, and has {list(record)}.")
    return record["question"], record["context"]


def _pair(number: int, question: object, context: object) -> Pair:
    item = f"Item {number}'s"
    return _checked(question, f"{item} question"), _checked(context, f"{item} context")


def _checked(text: object, name: str) -> str:
    """Unlike `Reader`, the pipeline takes a text of spaces, and has one error for all else."""
    if not isinstance(text, str):
        raise InputError(f"{name} must be a str, not {type(text).__name__}.")
    if not text:
        raise InputError(f"{name} is empty.")
    return text
