"""Reading a file of any format into passages."""

from collections.abc import Callable, Iterable
from pathlib import Path

from gluonqa.data.sources import suffix
from gluonqa.data.tokens import has_tokens
from gluonqa.documents.blocks import Block
from gluonqa.documents.formats import plain
from gluonqa.documents.passages import Passage
from gluonqa.documents.splitting import split_passages
from gluonqa.errors import InputError
lazy from gluonqa.documents.formats import docx, html, markdown, pdf, rst, sheets

# The lambdas put off each import, and so its library's, until a file needs it.
_READERS: dict[tuple[str, ...], Callable[[Path], Iterable[Block]]] = {
    (".txt", ".text"): plain.read_blocks,
    (".md", ".markdown"): lambda path: markdown.read_blocks(path),
    (".rst",): lambda path: rst.read_blocks(path),
    (".pdf",): lambda path: pdf.read_blocks(path),
    (".docx",): lambda path: docx.read_blocks(path),
    (".xlsx", ".xlsm", ".xls"): lambda path: sheets.read_workbook(path),
    (".csv", ".tsv"): lambda path: sheets.read_csv(path),
    (".html", ".htm", ".xhtml"): lambda path: html.read_blocks(path),
}
_READER_OF = {ending: reader for endings, reader in _READERS.items() for ending in endings}
SUFFIXES = tuple(_READER_OF)  # of the files that are read when a folder is walked
_RUST_PANIC = "PanicException"  # each library has a class of its own, which is no Exception


def read_passages(path: Path) -> list[Passage]:
    """Read a file and cut it into passages. One whose suffix is unknown is plain text.

    Raises:
        InputError: The file is missing, encrypted, a scan, damaged, blank or past a limit.
    """
    try:
        read = _READER_OF.get(suffix(path)) or _READER_OF.get(suffix(path.resolve()))
        passages = list(split_passages((read or plain.read_blocks)(path), str(path)))
    except InputError, ImportError:
        raise
    except BaseException as error:  # a damaged file can make a parser raise nearly anything
        if not isinstance(error, Exception) and type(error).__name__ != _RUST_PANIC:
            raise
        raise InputError(
            f"{path} is damaged, or isn't what its name says ({type(error).__name__}: {error}). "
            "Open it and save it again."
        ) from error
    if not any(has_tokens(passage.text) for passage in passages):
        raise InputError(f"{path} is blank.")
    return passages
