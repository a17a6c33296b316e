"""The options by which a command names documents, or an index of them."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from gluonqa.cli.options import PATH
from gluonqa.errors import InputError
lazy from gluonqa.documents.collection import find_files
lazy from gluonqa.documents.index import Index
lazy from gluonqa.reader.reranker import DEFAULT_RERANKER

reranker_option = click.option(
    "--reranker",
    metavar="MODEL",
    help="A cross-encoder that ranks passages, or `none`.  [default: MiniLM, downloaded once]",
)


class Documents(NamedTuple):
    """Where to look, and how to rank what is found."""

    files: tuple[Path, ...]
    index_path: Path | None
    reranker: str | None

    @property
    def is_given(self) -> bool:
        """Whether the user named any."""
        return bool(self.files or self.index_path)

    def open(self, threads: int | None, without: Sequence[Path] = ()) -> Index:
        """Open the index, or read the files, except those that the command itself works on."""
        reranker = choose_reranker(self.reranker)
        if self.index_path:
            return Index.open(self.index_path, reranker=reranker, threads=threads)
        return Index.build(find_files(self.files, without), reranker=reranker, threads=threads)

    def split_arguments(self, words: Sequence[str], noun: str) -> tuple[str, Documents]:
        """Tell the query from the files that `--file *.txt` leaves among the arguments."""
        more_files = [each for each in words if self.files and os.path.lexists(each)]
        queries = [each for each in words if each not in more_files]
        if not queries:
            raise InputError(f"The {noun} is missing: every argument is a file.")
        if len(queries) > 1:
            listed = ", ".join(map(repr, queries))
            raise InputError(
                f"Only one of {listed} can be the {noun}. Is it in quotes? Do the files exist?"
            )
        return queries[0], self._replace(files=(*self.files, *map(Path, more_files)))


def choose_reranker(name: str | None) -> str | None:
    """Turn the value of --reranker into the argument of `Index`."""
    return None if name == "none" else name or DEFAULT_RERANKER


def documents_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --file, --index and --reranker. The command gets them together, as `documents`."""

    @click.option("--file", "files", type=PATH, multiple=True, help="Documents, or their folders.")
    @click.option(
        "--index", "index_path", type=PATH, metavar="FILE", help="What `gluonqa index` wrote."
    )
    @reranker_option
    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        documents = Documents._make(map(given.pop, Documents._fields))
        if documents.files and documents.index_path:
            raise InputError("Choose one of --file and --index.")
        if documents.reranker and not documents.is_given:
            raise InputError("--reranker ranks the passages of --file or --index. Give one.")
        command(documents=documents, **given)

    return gathered
