"""Getting the words of a PDF, with their positions and fonts, from PDFium."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from gluonqa.data.sources import read_bytes
from gluonqa.documents.blocks import LIST_MARKER
from gluonqa.documents.formats.pdf.spans import Face, Page, Span, share_row
from gluonqa.errors import InputError
from gluonqa.progress import pluralize, say

_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents
_ENCRYPTED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
# PDFium marks a hyphen at a line's end, and gives no line end after it.
_WORD = re.compile(r"[^\s\x02\ufffe]++[\x02\ufffe]?|[\x02\ufffe]")
_PLAIN = {
    **dict.fromkeys(range(32)),
    **dict.fromkeys((0x02, 0xAD, 0x2010, 0xFFFE), "-"),
    **dict.fromkeys((0xF0A7, 0xF0B7), "•"),  # Word's bullets, in symbol fonts
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
}
_MARKER = re.compile(rf"{LIST_MARKER.pattern}|\d{{1,2}}(?:\.\d{{1,2}})++\.?")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi\b|cmbx|sfbx", re.IGNORECASE)
_MONOSPACED = re.compile(rb"courier|mono(?!type)|monl|consol|menlo|cmtt|sftt", re.IGNORECASE)
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# Gaps, as multiples of the font's size.
_NO_SPACE, _WIDEST_SPACE, _WIDEST_INDENT = 0.1, 0.8, 4
_RAISED = 0.2


class Bookmark(NamedTuple):
    """An entry of the outline. Both numbers count from 0."""

    title: str
    level: int
    page: int


def extract(path: Path) -> tuple[list[Page], list[Bookmark]]:
    """Read the pages and the outline."""
    content = read_bytes(path)
    with _LOCK, closing(_open(path, content)) as document:
        pages, damaged = [], 0
        for index in range(len(document)):
            try:
                pages.append(_read_page(document, index))
            except pdfium.PdfiumError:
                pages.append(Page([], 0, 0, 0))
                damaged += 1
        if damaged == len(pages):
            raise _damaged(path)
        if damaged:
            say(f"{path}: skipped {pluralize(damaged, 'damaged page')}.")
        return pages, list(_read_outline(document))


def _open(path: Path, content: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        # The code is that of an earlier file, if this one merely has no pages.
        if error.err_code in _ENCRYPTED and b"/Encrypt" in content:
            raise InputError(f"{path} needs a password. Save a copy without one.") from None
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged, or is no PDF. Get a fresh copy.")


def _read_outline(document: pdfium.PdfDocument) -> Iterator[Bookmark]:
    with suppress(pdfium.PdfiumError, UnicodeError):
        for entry in document.get_toc():
            if (target := entry.get_dest()) and (page := target.get_index()) is not None:
                yield Bookmark(entry.get_title(), entry.level, page)


def _read_page(document: pdfium.PdfDocument, index: int) -> Page:
    with closing(document[index]) as page, closing(page.get_textpage()) as text:
        spans = list(_TextPage(text).read_spans())
        left, bottom, right, top = page.get_bbox()
    characters = Counter({0: 0})
    for span in spans:
        characters[span.turns] += len(span.text)
    turns = characters.most_common(1)[0][0]
    return Page(spans, turns, *sorted([_turn(left, top, turns)[1], _turn(right, bottom, turns)[1]]))


def _turn(x: float, y: float, turns: int) -> tuple[float, float]:
    """A point's position along text of this direction, and down across it."""
    return ((x, -y), (y, x), (-x, y), (-y, -x))[turns]


class _TextPage:
    """Reads a page word by word, as asking PDFium about every letter would be slow."""

    def __init__(self, page: pdfium.PdfTextPage) -> None:
        self._handle = page.raw
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._matrix, self._box = raw.FS_MATRIX(), raw.FS_RECTF()
        self._font = ctypes.create_string_buffer(256)
        count = page.count_chars()
        self._text = page.get_text_range() if 0 < count < 2**20 else ""
        if len(self._text) != count:  # its indices must be PDFium's
            codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
            self._text = "".join(chr(code if code < 0x110000 else 0) for code in codes)

    def read_spans(self) -> Iterator[Span]:
        """Join the words that follow each other closely. A list's marker joins its item."""
        words: list[Span] = []
        starts_line = True
        for found in _WORD.finditer(self._text):
            if not (word := self._read_word(found)):
                continue
            if words:
                last = words[-1]
                gap = (word.left - last.right) / max(word.size, last.size)
                is_marker = starts_line and len(words) == 1 and _MARKER.fullmatch(last.text)
                widest = (
                    _WIDEST_INDENT if is_marker and not word.text[0].isdigit() else _WIDEST_SPACE
                )
                in_line = word.turns == last.turns and share_row(last, word)
                # Script from right to left comes in the order in which it is read.
                leftwards = word.left < last.left and not word.text.isascii()
                if not in_line or gap > widest or (gap < -1 and not leftwards):
                    yield self._join(words)
                    words, starts_line = [], not in_line
                elif gap > _NO_SPACE or self._text[found.start() - 1] != "\n":
                    word = word._replace(text=f" {word.text}")
            words.append(word)
        if words:
            yield self._join(words)

    def _read_word(self, found: re.Match[str]) -> Span | None:
        text = found[0].translate(_PLAIN)
        if not text:
            return None
        handle, matrix, box, first = self._handle, self._matrix, self._box, found.start()
        raw.FPDFText_GetMatrix(handle, first, matrix)
        raw.FPDFText_GetCharOrigin(handle, first, self._x, self._y)
        raw.FPDFText_GetLooseCharBox(handle, found.end() - 1, box)
        size = raw.FPDFText_GetFontSize(handle, first)
        turns = (round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) + 2 * (size < 0)) % 4
        left, y = _turn(self._x.value, self._y.value, turns)
        x1, y1 = _turn(box.left, box.top, turns)
        x2, y2 = _turn(box.right, box.bottom, turns)
        size = abs(size) * math.hypot(matrix.c, matrix.d)
        if size < 2:  # a Type 3 font has a scale of its own
            size = max(abs(y2 - y1), 1)
        if text[-1].isdigit() and (raised := self._count_raised(found, y - _RAISED * size, turns)):
            text = text[:-raised] + text[-raised:].translate(_SUPERSCRIPTS)
        return Span(text, left, max(x1, x2, left), y, size, Face.REGULAR, turns, first)

    def _count_raised(self, word: re.Match[str], above: float, turns: int) -> int:
        """How many characters end a word as a superscript, which must not read as more digits."""
        for count, index in enumerate(reversed(range(*word.span()))):
            raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
            if _turn(self._x.value, self._y.value, turns)[1] > above:
                return count
        return 0

    def _join(self, words: list[Span]) -> Span:
        middle = sorted(words, key=lambda word: word.size)[len(words) // 2]
        faces = {self._read_face(words[at].order) for at in {0, len(words) // 2, len(words) - 1}}
        units = "".join(word.text for word in words).encode("utf-16", "surrogatepass")
        return Span(
            units.decode("utf-16", "replace"),  # PDFium gives a surrogate pair as two characters
            min(word.left for word in words),
            max(word.right for word in words),
            middle.y,
            round(2 * middle.size) / 2,
            faces.pop() if len(faces) == 1 else Face.REGULAR,
            middle.turns,
            words[0].order,
        )

    def _read_face(self, index: int) -> Face:
        self._font.value = b""
        raw.FPDFText_GetFontInfo(self._handle, index, self._font, len(self._font), None)
        if _MONOSPACED.search(self._font.value):
            return Face.MONOSPACED
        return Face.BOLD if _BOLD.search(self._font.value) else Face.REGULAR
