"""What every format is read into: blocks of text, made of runs that know their place."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from gluonqa.documents.passages import NO_LINE, NO_OFFSET, count_line_ends

LIST_MARKER = re.compile(r"[-*+–•◦▪‣·●○■](?=\s|$)|\(?(?:\d{1,3}|[a-z#]|[ivx]{2,4})[.)](?=\s|$)")


class Kind(Enum):
    """What a block is, as far as that decides where a passage may end."""

    HEADING = auto()
    LABEL = auto()  # a caption or a term, which belongs to what follows it
    PROSE = auto()
    ITEM = auto()  # of a list
    CODE = auto()
    ROW = auto()


class Run(NamedTuple):
    """A stretch of text. It has an offset if the file's decoded text holds it verbatim."""

    text: str
    offset: int = NO_OFFSET
    line: int = NO_LINE


type Runs = Sequence[Run]


class Block(NamedTuple):
    """A heading, a paragraph, a list's item, a piece of code or a table's row."""

    kind: Kind
    runs: Runs
    level: int = 0  # of a heading; it ends the sections of this level or a higher one
    page: int | None = None
    sheet: str | None = None

    @property
    def text(self) -> str:
        """The text of all its runs."""
        return join_runs(self.runs)


def join_runs(runs: Runs) -> str:
    """Concatenate the runs' text."""
    return runs[0].text if len(runs) == 1 else "".join([run.text for run in runs])


def classify_paragraph(text: str) -> Kind:
    """Tell a list's item from prose, by its marker."""
    return Kind.ITEM if LIST_MARKER.match(text) else Kind.PROSE


def slice_runs(runs: Runs, ranges: Iterable[tuple[int, int]]) -> Iterator[list[Run]]:
    """Yield the runs of each range of the text, in one pass. The ranges ascend, and are apart."""
    remaining = iter(runs)
    run, position = Run(""), 0
    line, counted = NO_LINE, 0  # the line at this index of the run
    for start, end in ranges:
        found = []
        while start < end:
            if start >= position + len(run.text):
                position += len(run.text)
                run = next(remaining)
                line, counted = run.line, 0
                continue
            index = start - position
            text = run.text[index : end - position]
            if run.offset == NO_OFFSET:
                found.append(Run(text, NO_OFFSET, line))
            else:
                line, counted = line + count_line_ends(run.text[counted:index]), index
                found.append(Run(text, run.offset + index, line))
            start += len(text)
        yield found
