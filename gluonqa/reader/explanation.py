"""A network's attention, with words on its axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gluonqa.data.batches import Lexicon
from gluonqa.data.tokens import Tokens
from gluonqa.data.windows import reading_windows
from gluonqa.errors import InputError
from gluonqa.model.outputs import Map, TextName
from gluonqa.reader.pieces import tokenize_nonempty
from gluonqa.reader.scorer import Scorer

SENTINEL = "<sentinel>"  # the tokenizer would split it, so no word looks like this


@dataclass(frozen=True, slots=True)
class Token:
    """A word or a mark, with its offsets in characters."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True, eq=False)
class AttentionMap:
    """`weights[i, j]` is how much `rows[i]` attends to `columns[j]`. Each row sums to 1."""

    layer: str
    source: TextName  # the text whose words are the rows
    target: TextName  # and the columns
    rows: list[str]
    columns: list[str]
    weights: NDArray[np.float32]

    @property
    def name(self) -> str:
        """The map's key in `Explanation.maps`, such as "gated: context to question"."""
        return f"{self.layer}: {self.source} to {self.target}"


@dataclass(frozen=True, slots=True)
class Explanation:
    """The tokens that the network read, and its attention maps over them."""

    question: list[Token]
    context: list[Token]
    windowed: bool  # whether `context` is only one window, or a shortlist
    maps: dict[str, AttentionMap]  # by name, in the network's order


def explain_window(
    scorer: Scorer, question: str, context: str, tokens: Tokens, at: int
) -> Explanation:
    """Give the attention over the window of the context's `tokens` that scores number `at`."""
    asked, lexicon = tokenize_nonempty(question, scorer.model), Lexicon()
    windows = reading_windows(len(tokens), scorer.model.context_room(len(asked)))
    read = next(slice(each.start, each.stop) for each in windows if at < each.last)
    ids = lexicon.add(asked.words), lexicon.add(tokens.words[read])
    maps = scorer.attention(lexicon.words, *ids)
    texts = list_tokens(question, asked), list_tokens(context, tokens)[read]
    return Explanation(*texts, len(windows) > 1, label_maps(maps, *texts))


def list_tokens(text: str, tokens: Tokens) -> list[Token]:
    """Cut the tokens from the text, in its own spelling."""
    edges = zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
    return [Token(text[start:end], start, end) for start, end in edges]


def label_maps(
    maps: Sequence[Map], question: Sequence[Token], context: Sequence[Token]
) -> dict[str, AttentionMap]:
    """Put words on the axes of the maps, which are arrays for a batch of one without padding."""
    texts = {"question": question, "context": context}

    def with_words(
        layer: str, rows: TextName, columns: TextName, weights: NDArray[np.float32]
    ) -> AttentionMap:
        axes = [
            _labels(name, texts[name]).get(size)
            for name, size in zip((rows, columns), weights.shape[1:], strict=False)
        ]
        if weights.ndim != 3 or axes[0] is None or axes[1] is None:
            raise InputError(
                f"The {layer} attention's weights have the shape {weights.shape}. To be shown, "
                f"they need a row for each {rows} word and a column for each {columns} word."
            )
        return AttentionMap(layer, rows, columns, axes[0], axes[1], weights[0])

    return {each.name: each for each in (with_words(*fields) for fields in maps)}


def _labels(name: TextName, tokens: Sequence[Token]) -> dict[int, list[str]]:
    """What an axis of each possible size stands for."""
    words = [each.text for each in tokens]
    return {1: [f"<{name}>"], len(words): words, len(words) + 1: [SENTINEL, *words]}
