"""Markdown. The parser finds the headings, code, tables and HTML; what lies between is prose."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyromark

from gluonqa.data.sources import read_text
from gluonqa.documents.blocks import Block, Kind, Runs
from gluonqa.documents.formats.tables import table_blocks
from gluonqa.documents.formats.verbatim import Aligner, SourceText
lazy from gluonqa.documents.formats.html import fragment_blocks

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
)
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t\r]*+\n(?=(?:#.*+\n|\r?\n)*+[\w\"'-]++ *[:=])"
    r"(?s:.*?)\n(?:\1|\.\.\.)[ \t\r]*+$",
    re.MULTILINE,
)
_TITLE = re.compile(r"""^title *[:=] *["']?(\w.{0,200}?)["']?\s*?$""", re.MULTILINE)
_HEADING_ID = re.compile(r"\{ ?[#:][^{}]*+\}$")
_ELEMENTS = ("Heading", "CodeBlock", "Table", "HtmlBlock")


class _Element(NamedTuple):
    """A part of the file that isn't prose."""

    name: str
    details: Any
    start: int
    end: int
    inside: list[tuple[Any, int, int]]  # the events, with their ranges


def read_blocks(path: Path) -> Iterator[Block]:
    """Read a Markdown file. Of its front matter, only the title is kept."""
    source = SourceText(read_text(path))
    done = 0
    if front_matter := _FRONT_MATTER.match(source.text):
        done = front_matter.end()
        if title := _TITLE.search(source.text, 0, done):
            yield Block(Kind.HEADING, source.quote(*title.span(1)), level=1)
    # The parser counts bytes, and only ASCII is syntax: so it gets one byte for each character.
    markdown = "\n" * done + source.text[done:].encode("ascii", "replace").decode()
    if "<!--" in markdown:
        source.omit(_find_inline_comments(markdown))
    last_table_end = markdown.rfind("</table>")
    for element in _find_elements(markdown):
        if element.start < done:
            continue
        yield from source.paragraphs(done, element.start)
        start, done = element.start, element.end
        match element.name:
            case "Heading":
                yield _read_heading(source, element)
            case "CodeBlock":
                yield source.code(start, done)
            case "Table":
                yield from _read_table(source, element)
            case "HtmlBlock":
                html = markdown[start:done]
                if html.rfind("<table") > html.rfind("</table>") and done <= last_table_end:
                    done = markdown.index("</table>", done) + len("</table>")  # past blank lines
                aligner = Aligner(source, start, done)
                yield from fragment_blocks(source.text[start:done], aligner.align)
    yield from source.paragraphs(done, len(markdown))


def _parse(markdown: str) -> Iterator[tuple[Any, pyromark.event.Range]]:
    return _PARSER.events_with_range(markdown)


def _find_inline_comments(markdown: str) -> Iterator[tuple[int, int]]:
    for event, place in _parse(markdown):
        if isinstance(event, dict) and event.get("InlineHtml", "").startswith("<!--"):
            yield place["start"], place["end"]


def _find_elements(markdown: str) -> Iterator[_Element]:
    events = _parse(markdown)
    for event, place in events:
        name, details = _unpack(event, "Start")
        if name in _ELEMENTS:
            inside = []
            for inner, where in events:
                if _unpack(inner, "End")[0] == name:
                    break
                inside.append((inner, where["start"], where["end"]))
            yield _Element(name, details, place["start"], place["end"], inside)


def _unpack(event: Any, edge: str) -> tuple[str | None, Any]:
    """The name and the details of the tag that the event starts or ends, if it does."""
    tag = event.get(edge) if isinstance(event, dict) else None
    return next(iter(tag.items())) if isinstance(tag, dict) else (tag, None)


def _read_heading(source: SourceText, heading: _Element) -> Block:
    start = min((start for _, start, _ in heading.inside), default=0)
    end = max((end for _, _, end in heading.inside), default=0)
    if anchor := _HEADING_ID.search(source.text, start, end):
        end = anchor.start()
    return Block(Kind.HEADING, source.quote(start, end), level=int(heading.details["level"][1]))


def _read_table(source: SourceText, table: _Element) -> Iterator[Block]:
    rows: list[list[Runs]] = []
    for event, start, end in table.inside:
        match event:
            case {"Start": "TableHead" | "TableRow"}:
                rows.append([])
            case {"Start": "TableCell"}:
                rows[-1].append(source.quote(start, end))
    return table_blocks(rows, header_rows=int(any(rows[0])))
