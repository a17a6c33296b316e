"""Plain text: paragraphs, and the lines that look like headings."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

from gluonqa.data.sources import read_text
from gluonqa.documents.blocks import Block, Kind, slice_runs
from gluonqa.documents.formats.verbatim import SourceText

_MARKED = re.compile(
    r"(?P<hashes>#{1,6}) +(?P<after>[^\r\n]++)\Z"
    r"|(?:[=*#~-]{3,}+\s++)?(?P<above>\w[^\r\n]{0,99}+)(?:\r\n?|\n)"
    r"(?P<rule>[=*#~-]){3,}+[ \t]*+(?:[\r\n]\s*+|\Z)"
)
_TITLE = re.compile(
    r"(?P<number>\d{1,2}(?:\.\d{1,2})*+\.? +)?(?P<initial>[^\W\d_])[^\r\n\t:;|=]{1,70}(?<![.,!。])"
)
_MOST_WORDS = 8  # of a heading that nothing marks
_SHORTEST_BODY = 100  # characters below such a heading


def read_blocks(path: Path) -> Iterator[Block]:
    """Read a text file."""
    source = SourceText(read_text(path))
    paragraphs = chain(source.paragraphs(0, len(source.text)), [Block(Kind.PROSE, [])])
    for number, (block, following) in enumerate(pairwise(paragraphs)):
        text = block.text
        if marked := _MARKED.match(text):
            ranges = (
                marked.span("after" if marked["hashes"] else "above"),
                (marked.end(), len(text)),
            )
            title, rest = slice_runs(block.runs, ranges)
            level = len(marked["hashes"] or "") or (1 if marked["rule"] == "=" else 2)
            yield Block(Kind.HEADING, title, level)
            yield Block(Kind.PROSE, rest)
        elif (level := _guess_level(text)) and len(following.text) >= _SHORTEST_BODY:
            yield Block(Kind.HEADING, block.runs, level if number else 1)
        else:
            yield block


def _guess_level(text: str) -> int:
    """The level of a short line that is no sentence, or else 0."""
    title = _TITLE.fullmatch(text)
    if not title or len(text.split()) > _MOST_WORDS or title["initial"].islower():
        return 0
    return 2 + (title["number"] or "").rstrip(". ").count(".")
