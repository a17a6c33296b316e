"""Finding the sentences that a text only repeats. A network that read them would count votes."""

import itertools
from collections.abc import Iterator, Sequence

from gluonqa.data.tokens import Tokens
from gluonqa.reader.sentences import split_sentences

_SELF_CONTAINED = 50  # tokens, which mean the same whatever stands before them


def find_repeats(text: str, tokens: Tokens, breaks: Sequence[int]) -> Iterator[slice]:
    """The tokens that add nothing. `breaks` are the offsets of lines that stand by themselves.

    A short repeat in a new place is not among them: "It opened in 1854" may now be about
    something else.
    """
    sentences = split_sentences(text, tokens.starts, breaks)
    keys = [" ".join(tokens.words[each]).lower() for each in sentences]
    if len(set(keys)) == len(keys):
        return
    kept: list[str] = []
    for run, is_repeat in _group_runs(keys):
        distinct = {keys[number]: number for number in reversed(run)}
        size = sum(sentences[n].stop - sentences[n].start for n in distinct.values())
        follows_itself = distinct.keys() == set(kept[-len(distinct) :])
        adds_nothing = is_repeat and (follows_itself or size >= _SELF_CONTAINED)
        for number in run:
            if adds_nothing or distinct[keys[number]] != number:
                yield sentences[number]
            else:
                kept.append(keys[number])


def _group_runs(keys: Sequence[str]) -> list[tuple[list[int], bool]]:
    """Each new sentence alone, and each run of old ones that come in an order seen before."""
    runs: list[tuple[list[int], bool]] = []
    seen, seen_pairs = set(), set()
    for number, (previous, key) in enumerate(itertools.pairwise(["", *keys])):
        if (key == previous or (previous, key) in seen_pairs) and runs[-1][1]:
            runs[-1][0].append(number)
        else:
            runs.append(([number], key in seen))
        seen.add(key)
        seen_pairs.add((previous, key))
    return runs
