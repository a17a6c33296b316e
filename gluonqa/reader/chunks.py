"""Dividing many questions into portions of work, with each context's questions together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gluonqa.model.model import Model
from gluonqa.reader.arguments import Pair
from gluonqa.reader.passage import Passage, prepare_passage
from gluonqa.reader.pieces import prepare_pieces

_TOKENS = 400_000  # of a chunk's questions, each with its context
_PIECES = 80_000  # the same for a transformer, which reads far fewer in a second
_TOGETHER = 12  # questions that stay in one chunk, however long the context that they share


class ContextGroup(NamedTuple):
    """A context, with some of the questions that are asked about it."""

    passage: Passage
    words: list[str]  # those that the network reads
    pairs: list[int]  # the numbers of those that ask about it


def split_chunks(pairs: Sequence[Pair], model: Model) -> Iterator[list[ContextGroup]]:
    """Group the pairs by context, in chunks of bounded size. Each context is tokenized once."""
    asking = defaultdict(list)
    for number, (_, context) in enumerate(pairs):
        asking[context].append(number)
    chunk, size, limit = [], 0, _PIECES if model.is_transformer else _TOKENS
    for text, numbers in asking.items():
        if model.is_transformer:
            passage, words = prepare_pieces(text, model)
        else:
            passage, words = prepare_passage(text, model.tokenize(text))
        for first in range(0, len(numbers), _TOGETHER):
            chunk.append(ContextGroup(passage, words, numbers[first : first + _TOGETHER]))
            size += sum(len(words) + len(pairs[n][0]) // 4 for n in chunk[-1].pairs)
            if size >= limit:
                yield chunk
                chunk, size = [], 0
    if chunk:
        yield chunk


def in_order[T](numbered: Iterable[tuple[int, T]]) -> Iterator[T]:
    """The items by their numbers, from 0, each as soon as those before it have come."""
    early, expected = {}, 0
    for number, item in numbered:
        early[number] = item
        while expected in early:
            yield early.pop(expected)
            expected += 1
