"""Cutting a file's blocks into passages.

Blocks that are too long are cut, those that belong together are grouped, and a section's groups
are packed into passages of about `TARGET` characters.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from gluonqa.data.sentences import sentence_starts
from gluonqa.documents.blocks import LIST_MARKER, Block, Kind, Run, slice_runs
from gluonqa.documents.passages import NO_LINE, NO_OFFSET, Passage

TARGET = 600  # characters, as are the rest
LIMIT = 1500
_SHORTEST_PIECE = 200
_LONGEST_PIECE = 1200  # which leaves room for a heading, or the sentence before some code
_LONGEST_PARAGRAPH = 900
_LONGEST_LIST = 1000
_LONGEST_HEADING = 200
_LONGEST_KEY = 100
_SEPARATOR = Run("\n\n")

_ITEM_START = re.compile(rf"[\r\n][ \t]*+(?={LIST_MARKER.pattern})")
_LINE_START = re.compile(r"[\r\n]++")
_FIELD_START = re.compile(r"; ")
_WORD_START = re.compile(r"\s++")
_HEADING_MARKUP = re.compile(r"\]\([^()]*+\)|\[(?=[^\[\]]*+\]\()|`|\*\*|</?a\b[^<>]*+>")


class _Section(NamedTuple):
    """What the blocks of one passage have in common."""

    number: int
    heading: str | None
    page: int | None
    sheet: str | None


def split_passages(blocks: Iterable[Block], source: str) -> Iterator[Passage]:
    """Cut a file's blocks into passages. A section's first passage starts with its heading."""
    pieces = (piece for block in blocks for piece in _cut_block(block))
    for section, members in groupby(_assign_sections(pieces), key=lambda each: each[0]):
        for packed in _pack(_group(block for _, block in members)):
            yield _make_passage(packed, source, section)


def _cut_block(block: Block) -> Iterator[Block]:
    """Yield the block, or its pieces if it is long, or nothing if it is blank."""
    text = block.text
    if not text or text.isspace():
        return
    if block.kind is Kind.HEADING and len(text) > _LONGEST_HEADING:
        block = block._replace(kind=Kind.PROSE)
    if len(text) <= (_LONGEST_PIECE if block.kind in (Kind.CODE, Kind.ROW) else _LONGEST_PARAGRAPH):
        yield block
        return
    key = text[:_LONGEST_KEY].split("; ")[0] if block.kind is Kind.ROW else ""
    for number, runs in enumerate(slice_runs(block.runs, _find_pieces(text, block.kind))):
        if number and 0 < len(key) < _LONGEST_KEY:  # each piece of a row says whose it is
            runs.insert(0, Run(f"{key}; ", NO_OFFSET, runs[0].line))
        yield block._replace(runs=runs)


def _find_pieces(text: str, kind: Kind) -> Iterator[tuple[int, int]]:
    """Divide a long text evenly: at sentences, or else at lines, a row's fields or words."""
    sentences = [] if kind is Kind.CODE else _find_sentences(text)
    start = 0
    while start < len(text):
        rest = len(text) - start
        end = len(text)
        if rest > _LONGEST_PARAGRAPH:
            ideal = start + rest // round(rest / TARGET)
            last = min(start + _LONGEST_PIECE, len(text) - _SHORTEST_PIECE)
            cuts = _find_cuts(text, sentences, start + _SHORTEST_PIECE, last)
            end = min(cuts, key=lambda cut: abs(cut - ideal))
        piece = text[start:end].rstrip()
        if piece:
            indent = 0 if kind is Kind.CODE else len(piece) - len(piece.lstrip())
            yield start + indent, start + len(piece)
        start = end


def _find_sentences(text: str) -> list[int]:
    return sorted([*sentence_starts(text), *(each.end() for each in _ITEM_START.finditer(text))])


def _find_cuts(text: str, sentences: Sequence[int], first: int, last: int) -> Sequence[int]:
    """The best kind of place to cut that there is from `first` to `last`."""
    if cuts := sentences[bisect_left(sentences, first) : bisect_right(sentences, last)]:
        return cuts
    for pattern in (_LINE_START, _FIELD_START, _WORD_START):
        if cuts := [each.end() for each in pattern.finditer(text, first, last)]:
            return cuts
    return [last]


def _assign_sections(blocks: Iterable[Block]) -> Iterator[tuple[_Section, Block]]:
    """Pair each block with its section. A heading with no text of its own joins the next one."""
    path: dict[int, str] = {}  # by level
    number = 0
    for (page, sheet), members in groupby(blocks, key=lambda block: (block.page, block.sheet)):
        if sheet is not None:
            path = {}
        section = _Section(number, _join_path(path), page, sheet)
        for are_headings, run in groupby(members, key=lambda block: block.kind is Kind.HEADING):
            if not are_headings:
                yield from ((section, block) for block in run)
                continue
            headings = {}  # by title, as a file's title is often its first heading too
            for block in run:
                title = " ".join(_HEADING_MARKUP.sub("", block.text).split())
                path = {level: each for level, each in path.items() if level < block.level}
                path[block.level] = title
                headings[title] = block
            number += 1
            section = _Section(number, _join_path(path), page, sheet)
            yield from ((section, block) for block in headings.values())


def _join_path(path: dict[int, str]) -> str | None:
    return " > ".join(title for title, _ in groupby(path.values()) if title) or None


def _group(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Gather the blocks that belong together, as far as they fit in a passage."""
    group: list[Block] = []
    size = 0
    for block in blocks:
        added = _measure([block])
        if group and size + added > _room_for(group[-1], block):
            carried = _take_introduction(group, block) if block.kind is Kind.CODE else []
            if group:
                yield group
            group, size = carried, _measure(carried)
        group.append(block)
        size += added
    if group:
        yield group


def _room_for(previous: Block, block: Block) -> int:
    """How large a group may grow to keep these two blocks together."""
    if previous.kind in (Kind.HEADING, Kind.LABEL) or _introduces(previous, block):
        return LIMIT
    if previous.kind in (Kind.PROSE, Kind.ITEM):
        if previous.runs[-1].text.endswith(":"):
            return LIMIT
        if block.kind is Kind.ITEM:
            return _LONGEST_LIST
    return 0


def _introduces(previous: Block, block: Block) -> bool:
    return block.kind is Kind.CODE and previous.kind in (Kind.LABEL, Kind.PROSE, Kind.ITEM)


def _take_introduction(group: list[Block], code: Block) -> list[Block]:
    """Remove from a full group the sentence that introduces the code, and return it."""
    last = group[-1]
    if not _introduces(last, code):
        return []
    text = last.text
    start = max((each for each in _find_sentences(text) if each < len(text)), default=0)
    before = len(text[:start].rstrip())
    rest, sentence = slice_runs(last.runs, [(0, before), (start, len(text))])
    introduction = last._replace(runs=sentence)
    if _measure([introduction, code]) > LIMIT:
        return []
    group[-1:] = [last._replace(runs=rest)] if rest else []
    return [introduction]


def _pack(groups: Iterable[list[Block]]) -> Iterator[list[Block]]:
    """Add a group to a passage if that brings it nearer to the target, or leaves no scrap."""
    packed: list[Block] = []
    size = 0
    for group, following in pairwise(chain(groups, [[]])):
        added = _measure(group)
        leaves_scrap = size < _SHORTEST_PIECE or (added < _SHORTEST_PIECE and not following)
        is_full = size + added / 2 > TARGET and not leaves_scrap
        if packed and (is_full or size + added > LIMIT):
            yield packed
            packed, size = [], 0
        packed += group
        size += added
    if packed:
        yield packed


def _measure(blocks: Iterable[Block]) -> int:
    size = 0
    for block in blocks:
        size += len(_SEPARATOR.text)
        for run in block.runs:
            size += len(run.text)
    return size


def _make_passage(blocks: Sequence[Block], source: str, section: _Section) -> Passage:
    runs = [run for block in blocks for run in (_SEPARATOR, *block.runs)][1:]
    origins: list[tuple[int, int, int]] = []
    position, line, expected = 0, NO_LINE, NO_OFFSET  # the offset that would extend the last origin
    for run in runs:
        is_verbatim = run.offset != NO_OFFSET
        if run.offset != expected or (not is_verbatim and run.line not in (NO_LINE, line)):
            line = run.line or line
            origins.append((position, run.offset, line))
        position += len(run.text)
        expected = run.offset + len(run.text) if is_verbatim else NO_OFFSET
    text = "".join([run.text for run in runs])
    first_line = origins[0][2] if origins else None
    return Passage(
        text, source, section.heading, section.page, first_line, section.sheet, tuple(origins)
    )
