"""The sentences in which a first stage expects the answer, joined for a second stage to reread."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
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
    """The likeliest sentences of a text for one question, in the text's own order.

    Attributes:
        excerpt: The text, cut down to their words, with the first stage's logits.
        joined: The same words in a text of their own, with a gap between the excerpt's blocks.
    """

    excerpt: ScoredPassage
    joined: Passage

    def trace(self, starts: Ids, ends: Ids) -> tuple[Ids, Ids]:
        """Turn ranges of characters in `joined` into those of the text that they come from."""
        joined = self.joined
        shifts = self.excerpt.passage.starts - joined.starts
        words = np.maximum(joined.starts.searchsorted(starts, side="right") - 1, 0)
        lasts = np.array([*joined.blocks[1:], len(joined.words)]) - 1
        limits = joined.ends[lasts[lasts.searchsorted(words)]]  # so that a gap has no width
        return np.minimum(starts, limits) + shifts[words], np.minimum(ends, limits) + shifts[words]


def make_shortlist(
    text: ScoredPassage,
    perturb: Callable[[Shares], Shares] | None = None,
    size: ShortlistSize = FOR_ANSWERING,
) -> Shortlist:
    """Choose among the sentences of a text, which a first stage has read for one question.

    Args:
        text: With the first stage's logits.
        perturb: Changes the sentences' probabilities, to make a harder shortlist for training.
        size: When to stop.
    """
    passage, logits = text.passage, text.passage.pool_logits(text.logits)
    shares = _share_probability([passage], [logits])
    chosen = _choose([passage], [logits], perturb(shares) if perturb else shares, size)
    kept = np.array(sorted(word for _, words in chosen for word in words), np.int32)
    excerpt = passage.select(kept)
    return Shortlist(ScoredPassage(excerpt, logits.take(kept, 1)), _join(excerpt))


def shortlist_texts(texts: Sequence[ScoredPassage]) -> list[ScoredPassage]:
    """Keep the texts that would have a sentence in a shortlist of all of them together."""
    passages = [each.passage for each in texts]
    logits = [each.passage.pool_logits(each.logits) for each in texts]
    chosen = _choose(passages, logits, _share_probability(passages, logits), FOR_ANSWERING)
    return [texts[number] for number in sorted({number for number, _ in chosen})]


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


def _join(passage: Passage) -> Passage:
    text, starts, ends = "", [], []
    for first, stop in pairwise([*passage.blocks, len(passage.words)]):
        shift = len(text) - int(passage.starts[first])
        starts.append(passage.starts[first:stop] + shift)
        ends.append(passage.ends[first:stop] + shift)
        text += passage.quote(first, stop - 1) + _GAP
    offsets = np.concatenate(starts), np.concatenate(ends)
    words = np.arange(len(passage.words), dtype=np.int32)
    return Passage(text.removesuffix(_GAP), *offsets, words, None, passage.blocks, [])
