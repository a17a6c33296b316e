"""A context as decoding sees it: where an answer may start and end, and what it may not cross."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from gluonqa.data.batches import Ids, Lexicon
from gluonqa.data.tokens import Tokens
from gluonqa.reader.brackets import pair_marks
from gluonqa.reader.lines import find_breaks
from gluonqa.reader.repeats import find_repeats
from gluonqa.reader.scorer import Logits
from gluonqa.reader.sentences import split_sentences
from gluonqa.reader.units import find_units


@dataclass(frozen=True, eq=False)
class Passage:
    """Its tokens are the network's, except that those of a unit, such as a URL, count as one."""

    text: str
    starts: Ids  # of the tokens, in characters
    ends: Ids
    words: Ids  # the same number for the same word, in any letter case
    heads: Ids | None  # each token's first among the network's; None if there is no unit
    blocks: list[int]  # the first token of each stretch that an answer must stay inside
    repeats: list[tuple[int, int]]  # the characters that have no tokens, as they add nothing

    def pool_logits(self, logits: Logits) -> Logits:
        """Turn the logits of what the network read into those of the passage's tokens."""
        return logits if self.heads is None else np.maximum.reduceat(logits, self.heads, axis=1)

    def locate(self, first: int, last: int) -> tuple[int, int]:
        """Give the offsets in characters of the tokens from `first` to `last`, inclusive."""
        return int(self.starts[first]), int(self.ends[last])

    def quote(self, first: int, last: int) -> str:
        """Cut those tokens from the text."""
        return self.text[self.starts[first] : self.ends[last]]

    def select(self, kept: Ids) -> Passage:
        """Keep only these tokens, which are in order. A gap between two starts a new block."""
        begins = (np.diff(kept, prepend=-2) > 1) | np.isin(kept, self.blocks)
        words = np.unique_inverse(self.words[kept]).inverse_indices.astype(np.int32)
        tokens = self.starts[kept], self.ends[kept], words
        return Passage(self.text, *tokens, None, np.flatnonzero(begins).tolist(), [])

    @functools.cached_property
    def sentences(self) -> list[slice]:
        """The tokens of each sentence, heading or list item."""
        return split_sentences(self.text, self.starts, self.starts[self.blocks].tolist())

    @functools.cached_property
    def partners(self) -> dict[int, int | None]:
        """By token, that of a bracket's or a quotation mark's partner, as in `pair_marks`."""
        marks = pair_marks(self.text)
        offsets = np.fromiter(marks, np.int32)
        at = np.minimum(self.starts.searchsorted(offsets), len(self.starts) - 1)
        alone = (self.starts[at] == offsets) & (self.ends[at] == offsets + 1)
        tokens = dict(zip(offsets[alone].tolist(), at[alone].tolist(), strict=True))
        return {token: tokens.get(marks[offset]) for offset, token in tokens.items()}


def prepare_passage(text: str, tokens: Tokens) -> tuple[Passage, list[str]]:
    """The passage, and the words for the network to read.

    Those leave out mere repeats. As a network sees no line ends, they also have a full stop after
    each heading, list item or field of a form.
    """
    breaks, left_out = find_breaks(text), []
    if repeats := list(find_repeats(text, tokens, breaks)):
        edges = [*tokens.starts.tolist(), len(text)]
        left_out = [(edges[each.start], edges[each.stop]) for each in repeats]
        breaks += [start for start, _ in left_out]
        tokens = _remove(tokens, repeats)
    if breaks:
        tokens = _add_full_stops(tokens, breaks)
    starts, ends, words, heads = tokens.starts, tokens.ends, tokens.words, None
    if (units := list(find_units(text))) or breaks:
        heads = _find_heads(tokens, units)
        starts, ends = starts[heads], np.maximum.reduceat(ends, heads)
        words = [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    numbers = Lexicon().add(map(str.lower, words))
    blocks = [0, *_find_tokens(starts, breaks)] if breaks else [0]
    return Passage(text, starts, ends, numbers, heads, blocks, left_out), tokens.words


def _find_tokens(starts: Ids, breaks: list[int]) -> list[int]:
    """The first token after each break that has tokens on both sides, once and in order."""
    return sorted(set(starts.searchsorted(breaks).tolist()) - {0, len(starts)})


def _remove(tokens: Tokens, stretches: list[slice]) -> Tokens:
    kept = np.ones(len(tokens), bool)
    for stretch in stretches:
        kept[stretch] = False
    words = list(itertools.compress(tokens.words, kept.tolist()))
    return Tokens(words, tokens.starts[kept], tokens.ends[kept])


def _add_full_stops(tokens: Tokens, breaks: list[int]) -> Tokens:
    """They have no width in the text."""
    following = np.array(_find_tokens(tokens.starts, breaks), int)
    bare = following[[tokens.words[at - 1][-1].isalnum() for at in following.tolist()]]
    words = np.insert(np.array(tokens.words, object), bare, ".").tolist()
    offsets = tokens.ends[bare - 1]
    return Tokens(words, *(np.insert(each, bare, offsets) for each in (tokens.starts, tokens.ends)))


def _find_heads(tokens: Tokens, units: list[tuple[int, int]]) -> Ids:
    """The tokens that are in the text, and continue no unit."""
    is_head = tokens.starts < tokens.ends
    starts, ends = np.array(units, np.int32).reshape(-1, 2).T
    firsts, stops = tokens.ends.searchsorted(starts, side="right"), tokens.starts.searchsorted(ends)
    for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True):
        is_head[first + 1 : stop] = False
    return is_head.nonzero()[0].astype(np.int32)
