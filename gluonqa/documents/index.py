"""Searching a collection of documents, and answering from it."""

import functools
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from gluonqa.documents.answers import HITS_READ, CitedAnswer, answer_from
from gluonqa.documents.collection import Collection, Paths, find_files
from gluonqa.documents.index_file import IndexFile
from gluonqa.documents.index_updates import index_in_memory, locate_file, update_index
from gluonqa.documents.passages import Passage
from gluonqa.documents.queries import check_query, correct_spelling
from gluonqa.documents.reranking import Ranker, RerankerChoice
from gluonqa.documents.retrieval import Hit, retrieve
from gluonqa.errors import InputError
from gluonqa.model.storage import BUNDLED, open_model
from gluonqa.progress import make_printable, say, show_messages
from gluonqa.reader import Reader
from gluonqa.reader.arguments import Options, check_count
from gluonqa.reader.reranker import DEFAULT_RERANKER


class Index:
    """The passages of some files, found by BM25 and then reranked. Threads may call it at once.

    Make one with `build` or `open`.
    """

    def __init__(self, file: IndexFile, path: Path | None, ranker: Ranker) -> None:
        self._file, self._path, self._ranker = file, path, ranker

    @classmethod
    def build(
        cls,
        paths: Paths | Collection,
        out: str | os.PathLike[str] | None = None,
        *,
        reranker: RerankerChoice = DEFAULT_RERANKER,
        threads: int | None = None,
    ) -> Self:
        """Index some files. Those that can't be read are named to the logger "gluonqa".

        Args:
            paths: Files, and folders of them.
            out: The index's file. If it exists, only what changed is read, and whatever is not
                among `paths` is forgotten. With None, the index is kept in memory.
            reranker: A cross-encoder: "hf:OWNER/NAME", a folder or a `Reranker`. It is loaded at
                the first search. None ranks by BM25 alone.
            threads: The most cores that the reranker uses. None stands for all.
        """
        collection = paths if isinstance(paths, Collection) else find_files(paths)
        ranker = Ranker(reranker, threads)
        with show_messages():
            if out is None:
                return cls(index_in_memory(collection), None, ranker)
            with _reporting_damage(Path(out)):
                update_index(collection, Path(out))
        return cls.open(out, reranker=reranker, threads=threads)

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        reranker: RerankerChoice = DEFAULT_RERANKER,
        threads: int | None = None,
    ) -> Self:
        """Open an index's file. Later searches follow its updates.

        Args:
            path: What `build` or `gluonqa index` wrote.
            reranker: As for `build`.
            threads: As for `build`.
        """
        return cls(IndexFile.read(Path(path)), Path(path).absolute(), Ranker(reranker, threads))

    def load_reranker(self) -> None:
        """Load the reranker now, rather than at the first search."""
        self._ranker.load()

    def search(self, query: str, top_k: int = 3) -> list[Passage]:
        """Find the passages that suit a query, best first. Each has a word of it.

        Args:
            query: A question or some keywords, as plain text.
            top_k: The most passages to give.
        """
        check_query(query, "The query")
        check_count(top_k, "top_k")
        _, hits = self._retrieve(query, top_k, needs_match=True)
        return [each.join() for each in hits]

    def answer(
        self,
        question: str,
        reader: Reader,
        top_k: int = 1,
        max_answer_tokens: int | None = None,
        min_score: float | None = None,
    ) -> list[CitedAnswer]:
        """Find the answers in the best passages. They come best first, each with its passage.

        Args:
            question: What to ask.
            reader: Reads the passages.
            top_k: The most answers to give.
            max_answer_tokens: The longest answer. None stands for the model's own cap.
            min_score: Answers with a lower score are left out. With None the list is empty if no
                answer is good enough, and 0 always answers.
        """
        return self.consult(question, reader, top_k, max_answer_tokens, min_score)[0]

    def consult(
        self,
        question: str,
        reader: Reader,
        top_k: int = 1,
        max_answer_tokens: int | None = None,
        min_score: float | None = None,
    ) -> tuple[list[CitedAnswer], list[Passage]]:
        """Give what `answer` gives, and also the passages that were read, best first."""
        check_query(question, "The question", reader.model)
        options = Options.for_model(reader.model, top_k, max_answer_tokens, min_score)
        question, hits = self._retrieve(question, max(top_k, HITS_READ), needs_match=False)
        return answer_from(hits, question, reader, options), [each.join() for each in hits]

    def _retrieve(self, typed: str, count: int, needs_match: bool) -> tuple[str, list[Hit]]:
        """Give the query with its typos corrected, and its best hits."""
        if self._path and not self._file.is_at(self._path):
            self._file = IndexFile.read(self._path)
        file = self._file  # which another thread may replace
        with _reporting_damage(self._path):
            if (query := correct_spelling(typed, file.count_words, _is_english)) != typed:
                say(f"Searching for: {make_printable(query)}")
            hits = retrieve(file, self._ranker, query, count, needs_match)
        return query, [self._check_file(each) for each in hits]

    def _check_file(self, hit: Hit) -> Hit:
        if not self._path:
            return hit
        source, stale = locate_file(hit.file, self._path)
        return hit._replace(parts=[replace(x, source=source, stale=stale) for x in hit.parts])


@contextmanager
def _reporting_damage(path: Path | None) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise InputError(f"Can't use {path}: {error}. Check the room on its disk.") from None
        raise InputError(
            f"{path} is damaged ({error}). Delete it, and run `gluonqa index` again."
        ) from None


def _is_english(word: str) -> bool:
    return word in _load_english_words()


@functools.cache
def _load_english_words() -> frozenset[str]:
    """The bundled reader's word pieces serve as a list of common English words."""
    return frozenset(open_model(BUNDLED, fast=True).vocabulary.lists["pieces"])
