"""A passage, and the place in its file of any part of it."""

from bisect import bisect_right
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

NO_OFFSET = -1
NO_LINE = 0


class Location(NamedTuple):
    """Where a range of a passage stands in its file. What the format doesn't tell is None."""

    line: int | None  # or the row of a sheet
    start: int | None  # in the file's decoded text
    end: int | None


@dataclass(frozen=True, slots=True)
class Passage:
    """A few paragraphs, rows or lines of code from one section of a file.

    Attributes:
        text: Its blocks, with a blank line between them.
        source: The file's path.
        heading: The headings above it, joined by " > ".
        page: The page of a PDF, from 1.
        line: The line on which it starts, or the row of a sheet or a CSV file, from 1.
        sheet: The sheet of a workbook.
        origins: For each run of `text`, its start, its offset in the file if it is verbatim, and
            its line. `locate` reads them.
        score: How well it matches a query, if it comes from a search.
        stale: Whether its file has changed since it was indexed.
    """

    text: str
    source: str
    heading: str | None
    page: int | None
    line: int | None
    sheet: str | None
    origins: tuple[tuple[int, int, int], ...] = ()
    score: float | None = None
    stale: bool = False

    def locate(self, start: int, end: int) -> Location:
        """Find `text[start:end]` in the file. It has offsets if it lies in one verbatim run."""
        following = bisect_right(self.origins, start, key=itemgetter(0))
        if not following:
            return Location(self.line, None, None)
        position, offset, line = self.origins[following - 1]
        if offset == NO_OFFSET:
            return Location(line or self.line, None, None)
        line += count_line_ends(self.text[position:start])
        if following < len(self.origins) and end > self.origins[following][0]:
            return Location(line, None, None)
        return Location(line, offset + start - position, offset + end - position)


def count_line_ends(text: str) -> int:
    """Count the line ends of Unix, Windows and the old Mac."""
    return text.count("\n") + text.count("\r") - text.count("\r\n")
