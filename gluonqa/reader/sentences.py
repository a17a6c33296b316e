"""Splitting a text's tokens into sentences."""

import itertools
from collections.abc import Sequence

from gluonqa.data.batches import Ids
from gluonqa.data.sentences import sentence_starts

_SHORTEST = 4  # tokens; a short heading or a table's cell goes with what follows it


def split_sentences(text: str, starts: Ids, breaks: Sequence[int]) -> list[slice]:
    """Divide the tokens at these `starts`. `breaks` are the offsets of lines that stand alone."""
    offsets = sorted([*sentence_starts(text), *breaks])
    edges = [0]
    for edge in starts.searchsorted(offsets).tolist():
        if edge - edges[-1] >= _SHORTEST and edge < len(starts):
            edges.append(edge)
    return [*itertools.starmap(slice, itertools.pairwise([*edges, len(starts)]))]
