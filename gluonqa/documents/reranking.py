"""Ordering the passages that BM25 found, with a cross-encoder where there is one."""

import os
import threading
from collections.abc import Sequence

import numpy as np

from gluonqa.documents.index_file import make_title
from gluonqa.documents.passages import Passage
from gluonqa.documents.splitting import TARGET
from gluonqa.errors import InputError
from gluonqa.progress import say, show_messages
from gluonqa.reader.arguments import check_threads
from gluonqa.reader.reranker import DEFAULT_RERANKER, Reranker

type RerankerChoice = str | os.PathLike[str] | Reranker | None

_BM25_WEIGHT = 4.0  # of a passage's share of the best BM25, beside the cross-encoder's logit


class Ranker:
    """Loads its cross-encoder when it is first needed."""

    def __init__(self, choice: RerankerChoice, threads: int | None) -> None:
        check_threads(threads)
        self._choice, self._threads = choice, threads
        self._lock = threading.Lock()

    def score(self, query: str, passages: Sequence[Passage]) -> list[float]:
        """Compute each passage's log-odds of being relevant. Its own score is BM25's."""
        if not passages:
            return []
        bm25 = np.array([each.score for each in passages], float)
        logits = _BM25_WEIGHT * (bm25 / (bm25.max() or 1) - 1)
        if reranker := self.load():
            texts = [f"{each.heading or make_title(each)}: {each.text}" for each in passages]
            logits += reranker.score(query, texts)
            # It overrates a stub that only names its topic, such as a chapter's first line.
            logits += np.log([min(len(each.text) / TARGET, 1) for each in passages])
        return logits.tolist()

    def load(self) -> Reranker | None:
        """Give the cross-encoder. Offline, the default one gives way to BM25, and says so."""
        with self._lock, show_messages():
            if isinstance(self._choice, str | os.PathLike):
                try:
                    self._choice = Reranker.load(self._choice, self._threads)
                except InputError as error:
                    if self._choice != DEFAULT_RERANKER:
                        raise
                    say(f"{error} Ranking by keywords alone, which finds fewer answers.")
                    self._choice = None
            return self._choice
