"""HTML: the text that a browser would show, without the site around it."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from gluonqa.data.sources import decode, read_bytes
from gluonqa.documents.blocks import Block, Kind, Run, Runs
from gluonqa.documents.formats.boilerplate import remove_boilerplate, remove_invisible
from gluonqa.documents.formats.tables import MOST_COLUMNS, Row, table_blocks

type Placer = Callable[[str], Runs]  # gives each text its place in the file, in the file's order

_LEVELS = {f"h{level}": level for level in range(1, 7)}
_KINDS = {
    **dict.fromkeys(_LEVELS, Kind.HEADING),
    **dict.fromkeys(("caption", "dt", "legend", "summary"), Kind.LABEL),
    "li": Kind.ITEM,
}
_BLOCK_TAGS = {
    *_KINDS,
    *("address", "article", "aside", "blockquote", "body", "center", "dd", "details", "div", "dl"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "main"),
    *("nav", "ol", "p", "pre", "section", "table", "td", "th", "tr", "ul"),
}
_DECLARED_ENCODING = re.compile(rb"<meta[^>]+charset", re.IGNORECASE)
_PRESCAN = 1024  # bytes in which a browser looks for that
_SPACE = re.compile(r"\s+")
_BLANK_LINE = re.compile(r"\n\s*\n")


def read_blocks(path: Path) -> Iterator[Block]:
    """Read a web page. Its title is the heading until the first `h1`."""
    content = read_bytes(path)
    is_declared = _DECLARED_ENCODING.search(content, 0, _PRESCAN)
    page = LexborHTMLParser(content if is_declared else decode(path, content), encoding=True)
    if (body := page.body) is None:
        return
    remove_invisible(body)
    remove_boilerplate(body)
    if (title := page.css_first("head > title")) and _text_of(body):
        yield Block(Kind.HEADING, _unplaced(_text_of(title)), level=1)
    yield from _read_flow(body, _unplaced)


def fragment_blocks(html: str, place: Placer) -> Iterator[Block]:
    """Read some HTML that is embedded in another format."""
    if body := LexborHTMLParser(html).body:
        remove_invisible(body)
        yield from _read_flow(body, place)


def _unplaced(text: str) -> Runs:
    return [Run(text)] if text else []


def _walk(
    root: LexborNode, is_leaf: Callable[[LexborNode], bool]
) -> Iterator[tuple[LexborNode, bool]]:
    """Yield each node as it is entered (True), and each that is no leaf as it is left (False)."""
    stack = [(root, True)]  # no recursion, as unclosed tags nest thousands deep
    while stack:
        node, entering = stack.pop()
        if entering and node.is_element_node and not is_leaf(node):
            stack.append((node, False))
            stack += [(child, True) for child in node.iter(include_text=True)][::-1]
        yield node, entering


def _read_flow(root: LexborNode, place: Placer) -> Iterator[Block]:
    parts: list[str] = []
    enclosing = [""]  # the open tags that give their text a kind
    for node, entering in _walk(root, _is_read_whole):
        tag = node.tag or ""
        if tag not in _BLOCK_TAGS:
            parts.append(_inline_text(node) if entering else "")
            continue
        kind, level = _KINDS.get(enclosing[-1], Kind.PROSE), _LEVELS.get(enclosing[-1], 0)
        for paragraph in _BLANK_LINE.split("".join(parts)):
            if text := _tidy(paragraph, " " if level else "\n"):
                yield Block(kind, place(text), level)
        parts = []
        if tag in _KINDS:
            enclosing[len(enclosing) - (not entering) :] = [tag] if entering else []
        elif tag == "pre":
            yield Block(Kind.CODE, place(_read_code(node)))
        elif entering and _is_read_whole(node):
            yield from _read_table(node, place)


def _is_read_whole(node: LexborNode) -> bool:
    return node.tag == "pre" or (node.tag == "table" and not _is_layout(node))


def _is_layout(table: LexborNode) -> bool:
    """Whether a table only arranges things on the page."""
    if table.attrs.get("role") in ("presentation", "none"):
        return True
    rows = _list_rows(table)
    if any(cell.tag == "th" for row in rows[:2] for cell in row):
        return False
    return table.css_first("td table, h1, h2, h3, pre") is not None or all(
        len(row) < 2 for row in rows
    )


def _inline_text(node: LexborNode) -> str:
    return "\n" if node.tag == "br" else _SPACE.sub(" ", node.text_content or "")


def _tidy(text: str, line_end: str) -> str:
    return line_end.join(" ".join(words) for line in text.split("\n") if (words := line.split()))


def _text_of(root: LexborNode) -> str:
    nodes = _walk(root, lambda _: False)
    parts = (" " if node.tag in _BLOCK_TAGS else _inline_text(node) for node, _ in nodes)
    return _tidy("".join(parts), " ")


def _read_code(pre: LexborNode) -> str:
    nodes = pre.traverse(include_text=True)
    code = "".join("\n" if node.tag == "br" else node.text_content or "" for node in nodes)
    return code.lstrip("\n").rstrip()


def _list_rows(table: LexborNode) -> list[list[LexborNode]]:
    rows = (row for group in table.iter() for row in group.iter() if row.tag == "tr")
    return [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]


def _read_table(table: LexborNode, place: Placer) -> Iterator[Block]:
    for child in table.iter():
        if child.tag == "caption":
            yield Block(Kind.LABEL, place(_text_of(child)))
    nodes = [row for row in _list_rows(table) if row]
    rows = list(_spread_cells(nodes, place))
    header_rows = next((n for n, row in enumerate(nodes) if not _is_header(row)), len(nodes))
    if header_rows == len(nodes) or not (header_rows or nodes[0][0].tag == "th"):
        yield from table_blocks(rows)
    else:
        yield from table_blocks(rows, sum(map(any, rows[:header_rows])))


def _is_header(row: list[LexborNode]) -> bool:
    group = row[0].parent and row[0].parent.parent
    in_head = group is not None and group.tag == "thead"
    return in_head or all(cell.tag == "th" or not cell.text(strip=True) for cell in row)


def _spread_cells(rows: list[list[LexborNode]], place: Placer) -> Iterator[Row]:
    """Put a cell into every row and column that it spans."""
    hanging: dict[int, tuple[Runs, int]] = {}  # by column, with the first row that it leaves free
    for number, nodes in enumerate(rows):
        cells = {column: cell for column, (cell, stop) in hanging.items() if number < stop}
        column = 0
        for node in nodes:
            while column in cells:
                column += 1
            cell, stop = place(_text_of(node)), number + _span(node, "rowspan")
            for _ in range(max(min(_span(node, "colspan"), MOST_COLUMNS - column), 1)):
                cells[column], hanging[column] = cell, (cell, stop)
                column += 1
        yield [cells.get(column, ()) for column in range(max(cells) + 1)]


def _span(cell: LexborNode, attribute: str) -> int:
    value = (cell.attrs.get(attribute) or "").strip()[:5]
    return max(int(value), 1) if value.isdecimal() else 1
