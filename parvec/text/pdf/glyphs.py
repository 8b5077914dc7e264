"""The glyphs of a page, in rows, as PDFium finds them."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

# Scripts in which a font draws one syllable with several glyphs, and those written from the right.
_SHAPED = re.compile("[\u0590-\u0fff\u1000-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LINE_END_HYPHENS = (0x02, 0xFFFE)  # PDFium's marks for a hyphen and the line's end after it
# In ems: how far a glyph may be above or below the last, and beside the row, and still be in it.
_ABOVE, _BESIDE = 0.6, 2.0


@dataclass(slots=True)
class Glyph:
    text: str  # several letters for a ligature
    left: float
    right: float
    baseline: float
    size: float
    is_spaced: bool = False  # PDFium sees a gap before it

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def is_mark(self) -> bool:
        return all(unicodedata.category(letter) == "Mn" for letter in self.text)


@dataclass
class Row:
    glyphs: list[Glyph]
    is_upright: bool

    @property
    def is_shaped(self) -> bool:
        return _SHAPED.search("".join(glyph.text for glyph in self.glyphs)) is not None


def rows_of(page: Any) -> list[Row]:
    """PDFium also ends a line at raised letters, and within Arabic, so its lines are joined."""
    text_page = page.get_textpage()
    rows: list[Row] = []
    owners: dict[int, Glyph] = {}
    for piece in _pieces(text_page, owners):
        if rows and _goes_on(rows[-1], piece):
            last, first = rows[-1].glyphs[-1], piece.glyphs[0]
            first.is_spaced = first.left - last.right > 0.15 * max(last.size, first.size)
            rows[-1].glyphs += piece.glyphs
        else:
            rows.append(piece)
    if shaped := [row for row in rows if row.is_shaped]:
        for row in (row for row in shaped if row.is_upright):
            # A space with no width is PDFium's guess, which may be on the wrong side of its glyph.
            row.glyphs = [g for g in row.glyphs if g.text != " " or g.left < g.right]
        _add_unlisted(page, owners, shaped)
    return rows


def _pieces(text_page: Any, owners: dict[int, Glyph]) -> Iterator[Row]:
    """PDFium's lines. `owners` gets the last glyph of each text object, by its address."""
    import pypdfium2.raw as pdfium

    x, y = ctypes.c_double(), ctypes.c_double()
    box, matrix, raw = pdfium.FS_RECTF(), pdfium.FS_MATRIX(), text_page.raw
    glyphs: list[Glyph] = []
    is_spaced, is_upright, size, last_place, drawn = False, True, 0.0, None, None
    for index in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(raw, index)
        is_hyphen = code in _LINE_END_HYPHENS and pdfium.FPDFText_IsHyphen(raw, index)
        owner = _address(pdfium.FPDFText_GetTextObject(raw, index))
        is_added = code in (10, 13, 32) and (not owner or pdfium.FPDFText_IsGenerated(raw, index))
        if is_added:
            is_spaced = code == 32
        else:
            if owner != drawn:
                pdfium.FPDFText_GetMatrix(raw, index, matrix)
                size = abs(pdfium.FPDFText_GetFontSize(raw, index)) * math.hypot(matrix.c, matrix.d)
                is_upright = matrix.a > 10 * abs(matrix.b)
            pdfium.FPDFText_GetCharOrigin(raw, index, x, y)
            pdfium.FPDFText_GetLooseCharBox(raw, index, box)
            letter = "-" if is_hyphen else _letter(code)
            place = None if letter == " " else (owner, x.value, y.value)
            if glyphs and place and place == last_place and not is_spaced:
                last = glyphs[-1]
                last.text += letter
                last.left, last.right = min(last.left, box.left), max(last.right, box.right)
            else:
                glyphs.append(Glyph(letter, box.left, box.right, y.value, size, is_spaced))
            owners[owner] = glyphs[-1]
            is_spaced, last_place, drawn = False, place, owner
        if glyphs and (is_hyphen or (is_added and code != 32)):
            yield Row(glyphs, is_upright)
            glyphs = []
    if glyphs:
        yield Row(glyphs, is_upright)


def _letter(code: int) -> str:
    return chr(code) if code < 0x110000 else "\ufffd"


def _address(pointer: Any) -> int:
    return ctypes.addressof(pointer.contents) if pointer else 0


def _goes_on(row: Row, piece: Row) -> bool:
    if not (row.is_upright and piece.is_upright):
        return False
    recent = row.glyphs[-200:]
    last = next((glyph for glyph in reversed(recent) if not glyph.is_mark), recent[-1])
    first = next((glyph for glyph in piece.glyphs if not glyph.is_mark), None)
    em = max(last.size, (first or last).size)
    if abs((first or piece.glyphs[0]).baseline - last.baseline) > (_ABOVE if first else 1) * em:
        return False
    (left, right), (start, end) = extent(recent), extent(piece.glyphs)
    return max(start - right, left - end) < _BESIDE * em


def extent(glyphs: list[Glyph]) -> tuple[float, float]:
    return min(glyph.left for glyph in glyphs), max(glyph.right for glyph in glyphs)


def _add_unlisted(page: Any, owners: dict[int, Glyph], rows: list[Row]) -> None:
    """PDFium lists neither a space that is drawn by itself, nor any but a syllable's first part."""
    import pypdfium2.raw as pdfium

    row_of = {id(glyph): row for row in rows for glyph in row.glyphs}
    last = None
    drawn = list(page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT], max_depth=1))
    for one, after in zip_longest(drawn, drawn[1:]):
        if (address := _address(one.raw)) in owners:
            last = owners[address]
        elif last and id(last) in row_of:
            left, bottom, right, top = one.get_bounds()
            if abs((bottom + top) / 2 - last.baseline) > last.size:
                continue
            if top == bottom:
                width = abs(after.get_matrix().e - left) if after else 0
                if blank := _blank(last, width):
                    at = left + min(width, last.size / 4) / 2
                    row_of[id(last)].glyphs.append(Glyph(blank, at, at, last.baseline, last.size))
            elif max(left - last.right, last.left - right) < 0.2 * last.size:
                last.left, last.right = min(last.left, left), max(last.right, right)


def _blank(last: Glyph, width: float) -> str:
    """What is drawn with no ink. In Persian, one with no width keeps letters from joining."""
    if width > 0.1 * last.size:
        return " "
    return "\u200c" if unicodedata.bidirectional(last.text[0]) == "AL" else ""
