"""From a query to its best passages: by BM25, then the reranker, then with their neighbours."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gluonqa.documents.index_file import FileEntry, IndexFile
from gluonqa.documents.passages import NO_LINE, NO_OFFSET, Passage
from gluonqa.documents.queries import list_phrases
from gluonqa.documents.reranking import Ranker
from gluonqa.documents.splitting import LIMIT

_CANDIDATES = 24  # passages, which BM25 hands to the reranker
_COPIES = 8  # of each candidate that can be passed over, on average
_GAP = "\n\n"
_MOST = 2**32  # so that SQLite can count them


class Hit(NamedTuple):
    """A passage that suits a query, with those around it in its section. All have its score."""

    parts: list[Passage]  # in the file's order
    file: FileEntry
    relevance: float  # in log-odds

    def find_part(self, offset: int) -> tuple[Passage, int]:
        """Turn an offset in the joined text into a part, and the offset in that."""
        for part in self.parts:
            if offset < len(part.text):
                break
            offset -= len(part.text) + len(_GAP)
        return part, offset

    def join(self) -> Passage:
        """Make one passage of the parts."""
        text, origins = "", []
        for part in self.parts:
            origins += [(len(text) + at, offset, line) for at, offset, line in part.origins]
            origins.append((len(text) + len(part.text), NO_OFFSET, NO_LINE))
            text += part.text + _GAP
        return replace(self.parts[0], text=text.removesuffix(_GAP), origins=tuple(origins[:-1]))


def retrieve(
    index: IndexFile, ranker: Ranker, query: str, count: int, needs_match: bool
) -> list[Hit]:
    """Find the best hits, which don't overlap.

    A short passage is ranked more surely and more quickly than a long one. But the answer is
    often just below it or above it, so each is widened afterwards.

    Args:
        index: Where to look.
        ranker: Orders what BM25 finds.
        query: Plain text.
        count: The most hits to give.
        needs_match: Whether each must have a word of the query. If not, all of a collection that
            is small enough is ranked, as its answer may be in other words.
    """
    wanted = min(max(count, _CANDIDATES), _MOST)
    is_whole = not needs_match and len(index.list_ids(wanted + 1)) <= wanted
    candidates = _list_candidates(index, query, wanted, is_whole)
    logits = dict(zip(candidates, ranker.score(query, list(candidates.values())), strict=True))
    # A user who names only a few pages expects the answer there, so the best gets no penalty.
    shift = min(max(logits.values(), default=0), 0) if is_whole else 0
    hits: list[Hit] = []
    taken: set[int] = set()
    for number in sorted(logits, key=logits.__getitem__, reverse=True):
        if len(hits) < count and number not in taken:
            parts = _widen(index, number, candidates[number], taken)
            taken.update(parts)
            score = (1 + math.tanh(logits[number] / 2)) / 2
            scored = [replace(each, score=score) for _, each in sorted(parts.items())]
            hits.append(Hit(scored, index.find_file(number), logits[number] - shift))
    return hits


def _list_candidates(
    index: IndexFile, query: str, count: int, is_whole: bool
) -> dict[int, Passage]:
    """By id, with BM25 as their score, and each wording once."""
    scores = index.match(list_phrases(query), count * _COPIES)
    if is_whole:
        scores |= {number: 0.0 for number in index.list_ids(count) if number not in scores}
    found: dict[tuple[str | None, str], tuple[int, Passage]] = {}
    for number, score in scores.items():
        if len(found) < count and (passage := index.read_passage(number)):
            found.setdefault(
                (passage.heading, passage.text), (number, replace(passage, score=score))
            )
    return dict(found.values())


def _widen(index: IndexFile, number: int, best: Passage, taken: set[int]) -> dict[int, Passage]:
    """Add the passage below and the one above in turn, while they fit."""

    def walk(step: int) -> Iterator[tuple[int, Passage]]:
        at = number + step
        while at not in taken and (other := index.read_passage(at)):
            if not _is_within(other, best, or_below=step > 0):
                return
            yield at, other
            at += step

    parts, size, sides = {number: best}, len(best.text), [walk(1), walk(-1)]
    while sides:
        side = sides.pop(0)
        at, other = next(side, (0, None))
        if other and (wider := size + len(_GAP) + len(other.text)) <= LIMIT:
            parts[at], size = other, wider
            sides.append(side)
    return parts


def _is_within(other: Passage, best: Passage, or_below: bool) -> bool:
    """Whether it is in the same section, or with `or_below` in one of its subsections."""
    is_below = or_below and (other.heading or "").startswith(f"{best.heading} > ")
    is_on_page = (other.source, other.page, other.sheet) == (best.source, best.page, best.sheet)
    return is_on_page and (other.heading == best.heading or is_below)
