"""The sentences in which a first stage expects the answer, joined for a second stage to reread."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gluonqa.data.batches import Ids
from gluonqa.reader.passage import Passage
from gluonqa.reader.ranking import ScoredPassage
from gluonqa.reader.scorer import Logits

_GAP = "\n\n"  # which no answer crosses, so a shortlist also reads rightly as an ordinary context

type Shares = NDArray[np.float64]  # of the probability, for each sentence


class ShortlistSize(NamedTuple):
    """Sentences are taken until there are `fewest` words, and then until they are `enough`."""

    fewest: int
    most: int
    enough: float  # of the first stage's probability


# Where the first stage is sure the shortlist is short, and on unfamiliar text it grows.
FOR_ANSWERING = ShortlistSize(32, 200, 0.999)


class Shortlist(NamedTuple):
    """The likeliest sentences of one question's texts, in the texts' own order.

    Attributes:
        excerpts: Each text that has any, cut down to their words, with the first stage's logits.
        joined: The same words in a text of their own, with a gap between the excerpts' blocks.
    """

    excerpts: list[ScoredPassage]
    joined: Passage

    def trace(self, starts: Ids, ends: Ids) -> tuple[Ids, Ids]:
        """Turn ranges of characters in `joined` into those of the texts that they come from."""
        passages, joined = [each.passage for each in self.excerpts], self.joined
        shifts = np.concatenate([each.starts for each in passages]) - joined.starts
        words = np.maximum(joined.starts.searchsorted(starts, side="right") - 1, 0)
        lasts = np.array([*joined.blocks[1:], len(joined.words)]) - 1
        limits = joined.ends[lasts[lasts.searchsorted(words)]]  # so that a gap has no width
        return np.minimum(starts, limits) + shifts[words], np.minimum(ends, limits) + shifts[words]


def make_shortlist(
    texts: Sequence[ScoredPassage],
    perturb: Callable[[Shares], Shares] | None = None,
    size: ShortlistSize = FOR_ANSWERING,
) -> Shortlist:
    """Choose among the sentences of all the texts, which a first stage has read for one question.

    Args:
        texts: With the first stage's logits.
        perturb: Changes the sentences' probabilities, to make a harder shortlist for training.
        size: When to stop.
    """
    logits = [each.passage.pool_logits(each.logits) for each in texts]
    passages = [each.passage for each in texts]
    shares = _share_probability(passages, logits)
    if perturb:
        shares = perturb(shares)
    chosen: dict[int, list[int]] = defaultdict(list)
    for number, words in _choose(passages, logits, shares, size):
        chosen[number] += words
    excerpts = []
    for number in sorted(chosen):
        kept = np.array(sorted(chosen[number]), np.int32)
        excerpts.append(ScoredPassage(passages[number].select(kept), logits[number].take(kept, 1)))
    return Shortlist(excerpts, _join([each.passage for each in excerpts]))


def _share_probability(passages: list[Passage], logits: list[Logits]) -> Shares:
    """For each sentence, the mean of the chances that the answer starts in it, and ends in it."""
    peaks = np.max([each.max(axis=1, keepdims=True) for each in logits], axis=0)
    odds = np.hstack(
        [
            np.add.reduceat(np.exp(own - peaks), [s.start for s in passage.sentences], 1, float)
            for passage, own in zip(passages, logits, strict=True)
        ]
    )
    return (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)


def _choose(
    passages: list[Passage], logits: list[Logits], shares: Shares, size: ShortlistSize
) -> Iterator[tuple[int, range]]:
    """A text's number and a sentence's words, best first, and each wording once."""
    sentences = [(n, each) for n, passage in enumerate(passages) for each in passage.sentences]
    seen, count, covered = set(), 0, 0.0
    for index in np.argsort(-shares, kind="stable"):
        number, sentence = sentences[index]
        words = _crop(sentence, logits[number], size.most)
        if count >= size.fewest and (covered >= size.enough or count + len(words) > size.most):
            return
        covered += shares[index]
        if (wording := passages[number].quote(words[0], words[-1])) not in seen:
            seen.add(wording)
            count += len(words)
            yield number, words


def _crop(sentence: slice, logits: Logits, most: int) -> range:
    """Of a sentence that would overfill a shortlist, the words around its likeliest start."""
    words = range(sentence.start, sentence.stop)
    if (excess := len(words) - most) <= 0:
        return words
    first = min(max(int(logits[0, sentence].argmax()) - most // 2, 0), excess)
    return words[first : first + most]


def _join(passages: list[Passage]) -> Passage:
    text, starts, ends, blocks, count = "", [], [], [], 0
    for passage in passages:
        for first, stop in zip(
            passage.blocks, [*passage.blocks[1:], len(passage.words)], strict=True
        ):
            shift = len(text) - int(passage.starts[first])
            starts.append(passage.starts[first:stop] + shift)
            ends.append(passage.ends[first:stop] + shift)
            blocks.append(count + first)
            text += passage.quote(first, stop - 1) + _GAP
        count += len(passage.words)
    offsets = np.concatenate(starts), np.concatenate(ends)
    return Passage(
        text.removesuffix(_GAP), *offsets, np.arange(count, dtype=np.int32), None, blocks, []
    )
