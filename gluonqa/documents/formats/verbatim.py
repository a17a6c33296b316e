"""Quoting a text file by its offsets, which plain text, Markdown and reST have in common."""

import re
import string
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from gluonqa.documents.blocks import Block, Kind, Run, classify_paragraph
from gluonqa.documents.passages import NO_OFFSET

_LONE_RETURN = re.compile(r"\r(?!\n)")
_LINE_END = re.compile(r"\n")
_LINE = re.compile(r"(?P<above>(?:[^\S\n]*+\n)*+)(?P<indent>[^\S\n]*+)(?P<text>[^\n]++)")
_PARAGRAPH = re.compile(r"\S[^\n]*+(?:\n[^\S\n]*+\S[^\n]*+)*+")
_DATA_URI = re.compile(
    r"""data:\w++/[\w.+-]++(?:;[\w=.-]++)*+,(?:(?<=base64,)[\w+/=%-]++|[^\s)"'>]++)"""
)
_WORD_OR_SPACE = re.compile(r"\S+|\s+")
_DECORATION = string.punctuation + string.whitespace
_LONGEST_MARKUP = 2000  # characters between two words


class Line(NamedTuple):
    """A line that isn't blank. Its range leaves out the white space around it."""

    start: int
    end: int
    indent: int  # in columns
    follows_blank: bool


class SourceText:
    """A file's decoded text, from which runs are cut.

    Attributes:
        original: The text as it was decoded.
        text: The text to parse. It has the file's offsets, and every line ends in a line feed.
    """

    def __init__(self, original: str) -> None:
        self.original = original
        self.text = _LONE_RETURN.sub("\n", original)
        self._line_starts = array("q", (each.end() for each in _LINE_END.finditer(self.text)))
        self._omitted: list[tuple[int, int]] = []
        self.omit(each.span() for each in _DATA_URI.finditer(original))

    def omit(self, ranges: Iterable[tuple[int, int]]) -> None:
        """Leave these ranges out of whatever is quoted."""
        ordered, self._omitted = sorted([*self._omitted, *ranges]), []
        for start, end in ordered:
            if self._omitted and start <= self._omitted[-1][1]:
                start, earlier_end = self._omitted.pop()
                end = max(end, earlier_end)
            self._omitted.append((start, end))

    def line_at(self, offset: int) -> int:
        """The line, from 1, on which a character stands."""
        return 1 + bisect_right(self._line_starts, offset)

    def lines(self, start: int) -> Iterator[Line]:
        """The lines from an offset on, except blank ones."""
        while found := _LINE.match(self.text, start):
            above, indent, text = found.groups()
            first, start = found.span("text")
            end = first + len(text.rstrip())
            yield Line(first, end, len(indent.expandtabs()), above.count("\n") > 1)

    def quote(self, start: int, end: int, keep_indent: bool = False) -> list[Run]:
        """The runs of a range, without the white space around it."""
        text = self.text[start:end].rstrip()
        end = start + len(text)
        space = len(text) - len(text.lstrip())
        start += text.rfind("\n", 0, space) + 1 if keep_indent else space
        runs = []
        first = bisect_right(self._omitted, start, key=itemgetter(1))
        for index in range(first, len(self._omitted)):
            gap_start, gap_end = self._omitted[index]
            if gap_start >= end:
                break
            if gap_start > start:
                runs.append(self._run(start, gap_start))
            start = gap_end
        return [*runs, self._run(start, end)] if start < end else runs

    def paragraphs(self, start: int, end: int) -> Iterator[Block]:
        """The paragraphs of a range, which blank lines divide. A rule is none."""
        for found in _PARAGRAPH.finditer(self.text, start, end):
            if found[0].lstrip(_DECORATION):
                yield Block(classify_paragraph(found[0]), self.quote(*found.span()))

    def code(self, start: int, end: int) -> Block:
        """A range as a block of code, with the indentation of its first line."""
        line_start = self.text.rfind("\n", 0, start) + 1
        if self.text[line_start:start].isspace():
            start = line_start
        return Block(Kind.CODE, self.quote(start, end, keep_indent=True))

    def _run(self, start: int, end: int) -> Run:
        return Run(self.original[start:end], start, self.line_at(start))


class Aligner:
    """Finds the words of a range again, after a parser that keeps no offsets has read it."""

    def __init__(self, source: SourceText, start: int, end: int) -> None:
        self._source, self._cursor, self._end = source, start, end

    def align(self, text: str) -> list[Run]:
        """The runs of the next text that the parser gave."""
        runs = []
        for token in _WORD_OR_SPACE.findall(text):
            reach = self._cursor + len(token) + (0 if token.isspace() else _LONGEST_MARKUP)
            offset = self._source.original.find(token, self._cursor, min(reach, self._end))
            if offset < 0:
                runs.append(Run(token, NO_OFFSET, self._source.line_at(self._cursor)))
            else:
                runs.append(Run(token, offset, self._source.line_at(offset)))
                self._cursor = offset + len(token)
        return runs
