"""Ranking the spans of one question's texts, with probabilities that repeats don't move."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from gluonqa.config import ModelConfig
from gluonqa.reader.decoding import TokenSpan, find_spans
from gluonqa.reader.filler import has_encoded_data, is_filler
from gluonqa.reader.passage import Passage
from gluonqa.reader.scorer import Logits

_MEANT = math.log(0.3)  # a best span so likely is an answer even if it is "A" or "%"
_RIVAL_MARGIN = 4  # below the highest logit: a fiftieth of its probability
_MOST_PASSED_OVER = 1000  # spans in a row; each costs a search


class ScoredPassage(NamedTuple):
    """A passage with the network's logits for one question."""

    passage: Passage
    logits: Logits  # of the words or pieces that the network read


class _Candidates(NamedTuple):
    spans: Iterator[TokenSpan]  # best first
    best: TokenSpan | None  # None if no logit is a number
    log_total: float  # a span's logit less this is its log-probability


type Ranking = Iterator[tuple[int, TokenSpan, float]]  # a text's number, a span, its probability


def rank_spans(texts: Sequence[ScoredPassage], config: ModelConfig, max_tokens: int) -> Ranking:
    """The spans of all the texts, best first.

    Logits rank them, as each text's own softmax finds some span likely in whatever it is given.
    But one softmax over all would let every text take probability from the best. So the text with
    the highest logit is scored as if it were alone, and lends its denominator to the rest.
    """
    found = [_find_candidates(*each, config, max_tokens) for each in texts]
    bests = [(number, each.best) for number, each in enumerate(found) if each.best]
    if not bests:
        return
    top = max(bests, key=lambda each: each[1].logit)
    log_total = found[top[0]].log_total
    meant = top[1] if top[1].logit - log_total >= _MEANT else None
    numbered = [
        zip(repeat(number), _drop_filler(text.passage, each.spans, meant))
        for number, (text, each) in enumerate(zip(texts, found, strict=True))
    ]
    ranked = heapq.merge(*numbered, key=lambda each: -each[1].logit)
    for number, span in chain([next(ranked, top)], ranked):  # filler, if there is nothing else
        yield number, span, math.exp(min(span.logit - log_total, 0))


def abstain_if_unlikely(ranked: Ranking, threshold: float) -> Ranking:
    """All of it if its best span beats "no answer", whose logit is 0, by `threshold`; or none."""
    if (best := next(ranked, None)) and best[1].logit >= threshold:
        yield best
        yield from ranked


def _find_candidates(
    passage: Passage, logits: Logits, config: ModelConfig, max_tokens: int
) -> _Candidates:
    logits = passage.pool_logits(logits)
    spans = find_spans(passage, logits, max_tokens)
    if (best := next(spans, None)) is None:
        return _Candidates(spans, None, 0)
    log_total = _compute_log_total(passage, logits, best, config)
    return _Candidates(chain([best], spans), best, log_total)


def _compute_log_total(
    passage: Passage, logits: Logits, best: TokenSpan, config: ModelConfig
) -> float:
    """The log of the start's softmax denominator times the end's.

    A word counts once, where its logit is highest. Beyond a window's reach of the best span only
    real rivals count, or a long text's weak guesses would add up to outweigh any answer.
    """
    null = 0 if config.null_answer else -np.inf
    if len(passage.words) > config.window_tokens:
        reach = config.window_tokens // 2
        counts = logits > np.maximum(logits.max(axis=1, keepdims=True) - _RIVAL_MARGIN, null)
        counts[:, max(best.first - reach, 0) : best.last + reach] = True
        logits = np.where(counts, logits, -np.inf)
    peaks = np.full((2, len(passage.words) + 1), -np.inf, np.float32)
    peaks[:, -1] = null
    for row in 0, 1:
        np.maximum.at(peaks[row], passage.words, logits[row])
    highest = peaks.max(axis=1, keepdims=True)
    totals = np.exp(peaks - highest).sum(axis=1, dtype=float).tolist()
    return float(highest.sum(dtype=float)) + math.log(totals[0] * totals[1])


def _drop_filler(
    passage: Passage, spans: Iterator[TokenSpan], meant: TokenSpan | None
) -> Iterator[TokenSpan]:
    """Each wording once, and no filler but the span that is `meant`."""
    given, passed_over = set(), 0
    for span in spans:
        answer = passage.quote(span.first, span.last)
        wording = " ".join(answer.lower().split())
        says_something = (span == meant or not is_filler(answer)) and not has_encoded_data(answer)
        if says_something and wording not in given:
            given.add(wording)
            passed_over = 0
            yield span
        elif (passed_over := passed_over + 1) > _MOST_PASSED_OVER:
            break
