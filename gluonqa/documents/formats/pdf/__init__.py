"""PDF, which holds only letters and their positions: lines, columns and tables are inferred."""

from collections.abc import Iterator
from pathlib import Path

from gluonqa.documents.blocks import Block, Kind, Run, classify_paragraph
from gluonqa.documents.formats.pdf.columns import split_columns
from gluonqa.documents.formats.pdf.extraction import extract
from gluonqa.documents.formats.pdf.grids import Grid, find_grids
from gluonqa.documents.formats.pdf.headings import find_headings
from gluonqa.documents.formats.pdf.hyphens import Dehyphenator
from gluonqa.documents.formats.pdf.margins import remove_running_lines
from gluonqa.documents.formats.pdf.paragraphs import Paragraph, find_paragraphs, join_lines
from gluonqa.documents.formats.pdf.spans import Face, Span, find_body_style
from gluonqa.documents.formats.tables import table_blocks
from gluonqa.errors import InputError

_BAND_GAP = 2  # times the body's size, between baselines


def read_blocks(path: Path) -> Iterator[Block]:
    """Read the pages of a PDF that have text."""
    pages, outline = extract(path)
    if not any(page.spans for page in pages):
        raise InputError(f"{path} has no text. If it is a scan, add a text layer with OCR.")
    body = find_body_style(span for page in pages for span in page.spans)
    texts = remove_running_lines(pages, body)
    hyphens = Dehyphenator(span.text for spans in texts for span in spans)
    layout = find_paragraphs([[*_arrange(spans, body.size)] for spans in texts])
    levels = find_headings(layout, outline, body)
    for page, parts in enumerate(layout, 1):
        for part in parts:
            if isinstance(part, Grid):
                blocks = _read_grid(part, hyphens)
                yield from (block._replace(page=page) for block in blocks)
            elif part in levels:
                title = hyphens.join(line.text for line in part.lines)
                yield Block(Kind.HEADING, [Run(title)], levels[part], page)
            else:
                yield _read_paragraph(part, body.face, hyphens)._replace(page=page)


def _arrange(spans: list[Span], body_size: float) -> Iterator[Span | Grid]:
    """Put a page in reading order: column by column, and band by band down each column.

    A band is read in the order in which it was drawn, which keeps two addresses side by side apart.
    """
    for turns in sorted({span.turns for span in spans}):
        for column in split_columns([span for span in spans if span.turns == turns]):
            bands: list[list[Span | Grid]] = []
            for part in sorted(find_grids(column), key=lambda each: each.y):
                if not bands or part.y - bands[-1][-1].y > _BAND_GAP * body_size:
                    bands.append([])
                bands[-1].append(part)
            for band in bands:
                yield from sorted(band, key=lambda each: each.order)


def _read_grid(grid: Grid, hyphens: Dehyphenator) -> Iterator[Block]:
    return table_blocks(
        [[Run(hyphens.join(span.text for span in cell))] if cell else () for cell in row]
        for row in grid.rows
    )


def _read_paragraph(paragraph: Paragraph, body_face: Face, hyphens: Dehyphenator) -> Block:
    if body_face is not Face.MONOSPACED and paragraph.style.face is Face.MONOSPACED:
        return Block(Kind.CODE, [Run("\n".join(line.text for line in paragraph.lines))])
    text = join_lines(paragraph, hyphens)
    return Block(classify_paragraph(text), [Run(text)])
