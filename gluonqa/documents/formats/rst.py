"""reStructuredText, by its lines and their indentation.

docutils' parser keeps no offsets, and gives up on any directive that it doesn't know, which is most
of Sphinx's.
"""

import re
from collections.abc import Generator, Iterator
from itertools import takewhile
from pathlib import Path

from gluonqa.data.sources import read_text
from gluonqa.documents.blocks import LIST_MARKER, Block, Kind, Run, Runs
from gluonqa.documents.formats import rst_tables
from gluonqa.documents.formats.verbatim import Aligner, Line, SourceText
lazy from gluonqa.documents.formats.html import fragment_blocks

type _Reading = Generator[Block, None, int]  # returns the offset at which to go on

_ADORNMENT = r"[!-/:-@\[-`{-~]"
_TITLE = re.compile(
    rf"(?:(?P<over>{_ADORNMENT})(?P=over)*+[ \t\r]*+\n[ \t]*+)?(?P<title>\S[^\n]*+)\n"
    rf"(?P<line>(?P<under>{_ADORNMENT})(?P=under)*+)[ \t\r]*+$",
    re.MULTILINE,
)
_EXPLICIT_MARKUP = re.compile(r"\.\.(?:\s|$)")
_DIRECTIVE = re.compile(r"\.\. +(?P<name>\w[\w.+-]*+(?::\w[\w.+-]*+)*+) ?::(?=\s|$)")
# A footnote, a citation, a link's address, or the text of a substitution.
_DEFINITION = re.compile(r"\.\. +(?=\[\S+\]|_[^\n:]++:\s++\w++://|\|[^\n|]++\| +replace::)")
_OPTION = re.compile(r":(?P<name>[\w-]++):(?=\s|$)")
_SHORTEST_UNDERLINE = 4  # unless it is as long as its title

_CODE = {
    *("code", "code-block", "doctest", "graphviz", "ipython", "math", "mermaid", "parsed-literal"),
    *("productionlist", "prompt", "sourcecode", "testcode", "testoutput"),
}
# Directives that show no text of this file, those that only wrap their content, and those
# whose name adds nothing to their title.
_OMITTED = {
    *("contents", "currentmodule", "default-role", "highlight", "image", "include", "index"),
    *("literalinclude", "meta", "raw", "role", "sectnum", "tabularcolumns", "testsetup", "toctree"),
}
_WRAPPERS = {
    "container",
    "figure",
    "grid",
    "grid-item",
    "only",
    "rst-class",
    "tab-set",
    "table",
    "tabs",
}
_TITLED = {
    *("admonition", "card", "dropdown", "grid-item-card", "group-tab", "rubric", "sidebar", "tab"),
    *("tab-item", "topic"),
}
_TABLES = {"csv-table", "list-table", "table"}


def read_blocks(path: Path) -> Iterator[Block]:
    """Read a reST file. What it includes from other files is not read."""
    source = SourceText(read_text(path))
    styles: dict[tuple[str | None, str], int] = {}  # a title's level is when its style came first
    position = 0
    while line := next(source.lines(position), None):
        if title := _match_title(source, line):
            level = styles.setdefault((title["over"], title["under"]), len(styles) + 1)
            yield Block(Kind.HEADING, source.quote(*title.span("title")), level)
            position = title.end()
        elif directive := _DIRECTIVE.match(source.text, line.start, line.end):
            position = yield from _read_directive(source, line, directive)
        elif _EXPLICIT_MARKUP.match(source.text, line.start, line.end):
            position = yield from _read_explicit_markup(source, line)
        elif table := rst_tables.read_drawn_table(source, line):
            blocks, position = table
            yield from blocks
        else:
            position = yield from _read_paragraph(source, line)


def _match_title(source: SourceText, line: Line) -> re.Match[str] | None:
    title = None if line.indent else _TITLE.match(source.text, line.start)
    if title and len(title["line"]) >= min(len(title["title"].rstrip()), _SHORTEST_UNDERLINE):
        return title
    return None


def _indented(source: SourceText, after: Line, indent: int) -> Iterator[Line]:
    """The lines below one, for as long as they are indented further than `indent`."""
    return takewhile(lambda line: line.indent > indent, source.lines(after.end))


def _find_last_line(source: SourceText, first: Line) -> Line:
    """The end of the paragraph that starts on this line."""
    last = first
    for line in source.lines(first.end):
        if line.follows_blank or _EXPLICIT_MARKUP.match(source.text, line.start, line.end):
            break
        last = line
    return last


def _read_paragraph(source: SourceText, first: Line) -> _Reading:
    """Read a paragraph, and the literal block that it announces by ending in two colons."""
    last = _find_last_line(source, first)
    if source.text.startswith(">>>", first.start):
        yield source.code(first.start, last.end)
        return last.end
    yield from source.paragraphs(first.start, last.end)
    return (yield from _read_literal_block(source, last))


def _read_literal_block(source: SourceText, above: Line) -> _Reading:
    if source.text.endswith("::", above.start, above.end):
        marker = LIST_MARKER.match(source.text, above.start, above.end)
        indent = above.indent + (len(marker[0]) + 1 if marker else 0)
        if code := list(_indented(source, above, indent)):
            yield source.code(code[0].start, code[-1].end)
            return code[-1].end
    return above.end


def _read_explicit_markup(source: SourceText, first: Line) -> _Reading:
    """Read a definition. Anything else is a comment or a label, and is passed over."""
    body = list(_indented(source, first, first.indent))
    if first.end - first.start == len("..") and body and body[0].follows_blank:
        return first.end  # an empty comment only ends the construct above it
    end = (body or [first])[-1].end
    if definition := _DEFINITION.match(source.text, first.start, end):
        yield from source.paragraphs(definition.end(), end)
    return end


def _read_directive(source: SourceText, first: Line, directive: re.Match[str]) -> _Reading:
    """Read a directive. The content of most is ordinary reST, and is left to the caller."""
    name = directive["name"].lower()
    options, last = _read_options(source, first)
    argument = source.quote(directive.end(), first.end)
    if name in _TABLES:
        yield Block(Kind.LABEL, argument)
    if name in _WRAPPERS:
        return last.end
    if name in _CODE or name in _OMITTED or name in _TABLES:
        body = list(_indented(source, last, first.indent))
        if name == "math":
            yield Block(Kind.CODE, argument)
        if body:
            yield from _read_content(source, name, options, body)
        return (body or [last])[-1].end
    if argument and last is first:  # it may be a paragraph that goes on below
        last = _find_last_line(source, first)
        argument = source.quote(directive.end(), last.end)
    label = [*source.quote(*directive.span("name")), Run(": " if argument else ":"), *argument]
    yield Block(Kind.LABEL, argument if name in _TITLED else label)
    return last.end


def _read_options(source: SourceText, first: Line) -> tuple[dict[str, Runs], Line]:
    """The options right below a directive, and the last line of those or of the directive."""
    ranges: dict[str, tuple[int, int]] = {}
    name, start, last = "", 0, first
    for line in _indented(source, first, first.indent):
        option = _OPTION.match(source.text, line.start, line.end)
        if line.follows_blank or not (option or name):
            break
        if option:
            name, start = option["name"], option.end()
        ranges[name], last = (start, line.end), line
    return {name: source.quote(*each) for name, each in ranges.items()}, last


def _read_content(
    source: SourceText, name: str, options: dict[str, Runs], body: list[Line]
) -> Iterator[Block]:
    start, end = body[0].start, body[-1].end
    if name in _CODE:
        yield Block(Kind.LABEL, options.get("caption", []))
        yield source.code(start, end)
    elif name == "list-table":
        yield from rst_tables.read_list_table(source, body, options)
    elif name == "csv-table":
        yield from rst_tables.read_csv_table(source, start, end, options)
    elif name == "raw" and source.text.startswith("<", start):
        yield from fragment_blocks(source.text[start:end], Aligner(source, start, end).align)
