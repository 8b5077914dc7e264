"""Puts glyphs in the order in which their script is read, with each accent on its letter."""

import re
import unicodedata
from functools import cache
from itertools import groupby, pairwise

from parvec.text.pdf.glyphs import Glyph

# TeX draws an accent as a sign of its own, over or under the letter.
_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_DOTTED = {"ı": "i", "ȷ": "j"}
_GAP = 0.2  # ems between two words, at least
_FROM_THE_RIGHT = ("R", "AL")
_BRACKETS = ("()", "[]", "«»")


def with_accents(glyphs: list[Glyph]) -> list[Glyph]:
    kept: list[Glyph] = []
    moved = False
    for index, glyph in enumerate(glyphs):
        if glyph.text in _ACCENTS and (letter := _letter_under(glyph, glyphs, index)):
            letter.text = _DOTTED.get(letter.text, letter.text) + _ACCENTS[glyph.text]
            moved = True
            continue
        if moved and kept:  # PDFium measured the gap from the accent
            glyph.is_spaced = glyph.left - kept[-1].right > 0.6 * _GAP * glyph.size
        kept.append(glyph)
        moved = False
    return kept


def _letter_under(accent: Glyph, glyphs: list[Glyph], index: int) -> Glyph | None:
    near = [*glyphs[index + 1 : index + 3], *glyphs[max(index - 2, 0) : index]]
    under = (g for g in near if g.text[0].isalpha() and g.text not in _ACCENTS)
    return next((glyph for glyph in under if glyph.left < accent.middle < glyph.right), None)


def in_reading_order(glyphs: list[Glyph]) -> list[Glyph]:
    """For the scripts whose order and gaps PDFium gets wrong, both come from the glyphs' places."""
    placed = _with_marks(glyphs)
    directions = [_direction(glyph.text) for glyph in placed]
    for glyph, direction in zip(placed, directions, strict=True):
        glyph.is_spaced = False
        if direction in _FROM_THE_RIGHT and len(glyph.text) > 1:
            glyph.text = _ligature(glyph.text)
    placed = _with_spaces(placed)
    if not any(direction in _FROM_THE_RIGHT for direction in directions):
        return placed
    leftwards = sum(d in _FROM_THE_RIGHT for d in directions) > directions.count("L") / 2
    ordered = _by_runs(placed[::-1] if leftwards else placed, leftwards)
    _turn_brackets(ordered)
    # Word puts the space after a Latin word on its other side.
    for last, glyph in pairwise(ordered):
        glyph.is_spaced = _direction(last.text) == "L" and _direction(glyph.text) in _FROM_THE_RIGHT
    return ordered


def _with_marks(glyphs: list[Glyph]) -> list[Glyph]:
    """From left to right, with each vowel mark as a part of the letter that it stands on."""
    letters = sorted((g for g in glyphs if not g.is_mark), key=lambda glyph: glyph.middle)
    inked = [glyph for glyph in letters if not glyph.text.isspace()]
    for mark in (glyph for glyph in glyphs if glyph.is_mark and inked):
        min(inked, key=lambda glyph: abs(glyph.middle - mark.middle)).text += mark.text
    # A syllable that is drawn in two goes may be listed twice.
    return letters[:1] + [
        glyph
        for last, glyph in pairwise(letters)
        if not (glyph.text == last.text and glyph.middle < last.right and glyph.text[1:])
    ]


def _with_spaces(glyphs: list[Glyph]) -> list[Glyph]:
    spaced = glyphs[:1]
    for last, glyph in pairwise(glyphs):
        if glyph.left - last.right > _GAP * glyph.size:
            spaced.append(Glyph(" ", last.right, glyph.left, glyph.baseline, glyph.size))
        spaced.append(glyph)
    return spaced


def _direction(text: str) -> str:
    kinds = map(unicodedata.bidirectional, text)
    return next((kind for kind in kinds if kind != "NSM"), "NSM")


def _ligature(text: str) -> str:
    """PDFium turns the letters of some ligatures round, and so lam and alef become the article."""
    marks = "".join(filter(unicodedata.combining, text))
    letters = "".join(letter for letter in text if letter not in marks)
    if letters not in _ligatures() and letters[::-1] in _ligatures():
        letters = letters[::-1]
    return letters + marks


@cache
def _ligatures() -> frozenset[str]:
    codes = (*range(0xFBEA, 0xFDFC), *range(0xFEF5, 0xFEFD))
    return frozenset(unicodedata.normalize("NFKC", chr(code)) for code in codes) | {"لله"}


def _by_runs(glyphs: list[Glyph], leftwards: bool) -> list[Glyph]:
    """Turns round each run that goes against the line's direction, such as a number in Arabic."""

    def kind(glyph: Glyph) -> str:
        direction = _direction(glyph.text)
        if direction in ("EN", "AN"):
            return "1"
        if direction in (*_FROM_THE_RIGHT, "L"):
            return "a" if (direction == "L") == leftwards else "w"  # against the line, or with it
        return "." if direction in ("CS", "ES", "ET") else " "

    kinds = "".join(map(kind, glyphs))
    runs = r"(?:1[1.]* *)?a(?:[^w]*a)?|1(?:\.?1)*" if leftwards else r"a(?:[^w]*a)?"
    ordered = list(glyphs)
    for run in re.finditer(runs, kinds):
        turned = glyphs[run.start() : run.end()][::-1]
        if not leftwards:  # a number within it was the right way round
            groups = groupby(turned, lambda glyph: kind(glyph) == "1")
            turned = [
                g for is_number, group in groups for g in list(group)[:: -1 if is_number else 1]
            ]
        ordered[run.start() : run.end()] = turned
    return ordered


def _turn_brackets(glyphs: list[Glyph]) -> None:
    """They may have been mirrored any number of times, but a space shows where one opens."""
    texts = [" ", *(glyph.text for glyph in glyphs), " "]
    for before, glyph, after in zip(texts, glyphs, texts[2:], strict=False):
        for opening, closing in map(tuple, _BRACKETS):
            if glyph.text in (opening, closing) and before[-1].isalnum() != after[0].isalnum():
                glyph.text = opening if after[0].isalnum() else closing
