"""Word documents, as they read with every tracked change accepted."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gluonqa.data.formats.workbooks import COMPOUND_FILE
from gluonqa.data.sources import read_bytes, report_read_errors
from gluonqa.documents.blocks import Block, Kind, Run, Runs, classify_paragraph
from gluonqa.documents.formats.packages import open_package
from gluonqa.documents.formats.tables import MOST_COLUMNS, table_blocks
from gluonqa.errors import InputError

_MOST_XML_MIB = 100
# Deleted text, the second copy of a text box, a ruby's reading, and formatting.
_UNREAD = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr", "sectPr", "tblPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes"}
_HEADING_STYLE = re.compile(r"heading ?([1-9])")
_CODE_STYLE = re.compile(r"\bcode|sourcecode|preformatted|verbatim")
_BODY_LEVEL = 10  # Word's outline level for what is no heading
_LONGEST_BOLD_HEADING = 80
_OFF = ("0", "false", "off")


def read_blocks(path: Path) -> Iterator[Block]:
    """Read a DOCX file. Notes and text boxes follow the paragraph that they belong to."""
    content = read_bytes(path)
    if content.startswith(COMPOUND_FILE):
        raise InputError(
            f"{path} needs a password, or is in Word's old format. Save it as .docx without one."
        )
    with open_package(path, content, _MOST_XML_MIB) as archive, report_read_errors(path):
        main = _find_parts(archive, "")["officeDocument"]
        names = _find_parts(archive, main)
        wanted = {"styles", *_NOTES.values()}.intersection(names)
        parts = {kind: _parse(archive, names[kind]) for kind in wanted}
        body = _parse(archive, main)
    return _Document(parts).read_flow(body)


def _find_parts(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The members to which a part refers, by the kind of relationship."""
    folder, name = posixpath.split(part)
    listing, members = posixpath.join(folder, "_rels", f"{name}.rels"), set(archive.namelist())
    found = {} if part else {"officeDocument": "word/document.xml"}
    for each in _parse(archive, listing) if listing in members else ():
        target = posixpath.normpath(posixpath.join(folder, each.get("Target", ""))).lstrip("/")
        if target in members and target.endswith(".xml"):
            found[posixpath.basename(each.get("Type", ""))] = target
    return found


def _parse(archive: zipfile.ZipFile, member: str) -> Element:
    """Parse a part and drop its namespaces, which differ between the standard's two variants."""
    with archive.open(member) as file:
        root = ElementTree.parse(file).getroot()
    local = cache(lambda name: name.rpartition("}")[2])
    for element in root.iter():
        element.tag = local(element.tag)
        if element.items():
            element.attrib = {local(name): value for name, value in element.items()}
    return root


def _get(element: Element | None, *tags: str) -> str | None:
    """The value of a property at this path. One that is merely present is on."""
    for tag in tags:
        element = None if element is None else element.find(tag)
    return None if element is None else element.get("val", "on")


def _is_on(element: Element | None, *tags: str) -> bool:
    return _get(element, *tags) not in (None, *_OFF)


def _find(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements of these kinds that are shown, through any wrappers."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNREAD and not _is_on(child, "sdtPr", "showingPlcHdr"):
            yield from _find(child, *tags)


class _Document:
    """Reads the body of a document, with its styles and notes at hand."""

    def __init__(self, parts: dict[str, Element]) -> None:
        self._styles = {each.get("styleId"): each for each in parts.pop("styles", ())}
        self._notes = {(kind, note.get("id")): note for kind in parts for note in parts[kind]}

    def read_flow(self, parent: Element) -> Iterator[Block]:
        """Read the paragraphs and tables of a body, a note, a text box or a cell."""
        for element in _find(parent, "p", "tbl"):
            asides: list[Element] = []
            if element.tag == "tbl":
                yield from self._read_table(element, asides)
            elif block := self._read_paragraph(element, asides):
                yield block
            for aside in asides:
                yield from map(_demote, self.read_flow(aside))

    def _read_text(self, paragraph: Element, asides: list[Element]) -> str:
        """A paragraph's own text. Its notes and text boxes are added to `asides`."""
        parts = []
        for run in _find(paragraph, "r"):
            if _is_on(run, "rPr", "vanish"):
                continue
            for each in _find(run, "t", "txbxContent", *_CHARACTERS, *_NOTES):
                if each.tag == "txbxContent":
                    asides.append(each)
                elif each.tag in _NOTES:
                    note = self._notes.pop((_NOTES[each.tag], each.get("id")), None)
                    asides += [] if note is None else [note]
                else:
                    parts.append(_CHARACTERS.get(each.tag) or each.text or "")
        return "".join(parts).replace("\u00ad", "")

    def _read_paragraph(self, paragraph: Element, asides: list[Element]) -> Block | None:
        text = self._read_text(paragraph, asides).rstrip()
        formats = self._list_formats(paragraph)
        style = " ".join(_get(each, "name") or "" for each in formats).strip().lower()
        style = style or (_get(paragraph, "pPr", "pStyle") or "").lower()
        if not text or style.startswith("toc "):
            return None
        if _CODE_STYLE.search(style):
            return Block(Kind.CODE, [Run(text)])
        runs = [Run(text.lstrip())]
        if (level := _find_level(formats, style)) < _BODY_LEVEL:
            return Block(Kind.HEADING, runs, level)
        if style.startswith("caption"):
            return Block(Kind.LABEL, runs)
        if len(text) <= _LONGEST_BOLD_HEADING and text[-1] not in ".,;:" and _is_bold(paragraph):
            return Block(Kind.HEADING, runs, _BODY_LEVEL)
        is_listed = any(_is_on(each, "pPr", "numPr", "numId") for each in formats)
        return Block(Kind.ITEM if is_listed else classify_paragraph(runs[0].text), runs)

    def _list_formats(self, paragraph: Element) -> list[Element]:
        """The paragraph, its style, and the styles on which that is based."""
        formats, name = [paragraph], _get(paragraph, "pPr", "pStyle")
        while name and (style := self._styles.get(name)) is not None and style not in formats:
            formats.append(style)
            name = _get(style, "basedOn")
        return formats

    def _read_table(self, table: Element, asides: list[Element]) -> Iterator[Block]:
        nodes = [(row, list(_find(row, "tc"))) for row in _find(table, "tr")]
        if len(nodes) < 2 or all(len(cells) < 2 for _, cells in nodes):  # it is there for layout
            yield from self.read_flow(table)
            return
        rows: list[list[Runs]] = []
        for row, cells in nodes:
            above = rows[-1] if rows else []
            rows.append([()] * _count_columns(row, "trPr", "gridBefore", default=0))
            for cell in cells:
                runs, column = self._read_cell(cell, asides), len(rows[-1])
                if not runs and _get(cell, "tcPr", "vMerge") in ("on", "continue"):
                    runs = above[column] if column < len(above) else ()
                rows[-1] += [runs] * _count_columns(cell, "tcPr", "gridSpan", default=1)
        marked = (_is_on(row, "trPr", "tblHeader") for row, _ in nodes)
        header_rows = next((number for number, is_header in enumerate(marked) if not is_header), 0)
        if not header_rows and sum(map(_is_bold, nodes[0][1])) > 1 and not _is_bold(nodes[1][0]):
            header_rows = 1
        yield from table_blocks(rows, header_rows or None)

    def _read_cell(self, cell: Element, asides: list[Element]) -> Runs:
        lines = (self._read_text(paragraph, asides).strip() for paragraph in _find(cell, "p"))
        return [Run(text)] if (text := "\n".join(filter(None, lines))) else ()


def _find_level(formats: list[Element], style: str) -> int:
    """A paragraph's level as a heading: 0 for the title, and `_BODY_LEVEL` if it is none."""
    for each in formats:
        if (level := _get(each, "pPr", "outlineLvl") or "").isdecimal():
            return int(level) + 1
    if heading := _HEADING_STYLE.search(style):
        return int(heading[1])
    return 0 if style.startswith("title") else _BODY_LEVEL


def _is_bold(element: Element) -> bool:
    runs = [run for run in _find(element, "r") if (run.findtext("t") or "").strip()]
    return bool(runs) and all(_is_on(run, "rPr", "b") for run in runs)


def _count_columns(element: Element, *tags: str, default: int) -> int:
    value = _get(element, *tags) or ""
    return min(int(value), MOST_COLUMNS) if value.isdecimal() else default


def _demote(block: Block) -> Block:
    """A heading in a note or a text box starts no section of the document."""
    return block._replace(kind=Kind.LABEL) if block.kind is Kind.HEADING else block
