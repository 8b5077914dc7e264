"""A page's lines of text, without the marks of notes and the numbers of lines."""

import re
import statistics
import unicodedata
from collections import Counter, defaultdict
from itertools import groupby, pairwise
from typing import NamedTuple

from parvec.text import note_marks
from parvec.text.letters import is_unspaced
from parvec.text.pdf.glyphs import Glyph, Row, extent
from parvec.text.pdf.scripts import in_reading_order, with_accents

_SMALLER, _HIGHER = 0.9, 0.15  # of the line's size, for a glyph to be raised
_APART = 0.6  # ems between a line and its number, at least
_FEWEST_NUMBERS = 3
_YEARS = range(1_500, 2_100)
# TeX's older fonts have ligatures where Unicode has control codes.
_LIGATURES = str.maketrans(
    dict(
        zip(
            "\x0b\x0c\x0e\x0f\x1b\x1c\x1d\x1e\x1f",
            "ff fi ffi ffl ff fi fl ffi ffl".split(),
            strict=True,
        )
    )
)
_BY_A_LETTER = re.compile(r"(?<=[a-z])[\x0b-\x1f]|[\x0b-\x1f](?=[a-z])")


class Line(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    marks: list[str]  # that were taken out of it
    opening_mark: str | None  # a raised one, with which it starts
    ends_in_space: bool  # one that the file draws


def lines_of(rows: list[Row], left_out: Counter[str]) -> list[Line]:
    ordered = [
        in_reading_order(row.glyphs)
        if row.is_upright and row.is_shaped
        else with_accents(row.glyphs)
        for row in rows
    ]
    numbers = _line_numbers(ordered)
    left_out["page furniture"] += len(numbers)
    taken = {id(glyph) for number in numbers for glyph in number}
    lines = []
    for row, glyphs in zip(rows, ordered, strict=True):
        kept = [glyph for glyph in glyphs if id(glyph) not in taken]
        if kept and (line := _line(kept, row.is_upright)).text:
            left_out["notes"] += len(line.marks) + bool(line.opening_mark)
            lines.append(line)
    return lines


def _line(glyphs: list[Glyph], is_upright: bool) -> Line:
    # Raised glyphs may be most of a short line, but seldom of its letters.
    letters = [glyph for glyph in glyphs if glyph.text.isalpha()] or glyphs
    size = statistics.median_high(glyph.size for glyph in letters)
    baseline = statistics.median_low(glyph.baseline for glyph in letters)

    for last, glyph in pairwise(glyphs):  # Chinese is justified by spreading its characters
        if glyph.is_spaced and is_unspaced(last.text[-1]) and is_unspaced(glyph.text[0]):
            glyph.is_spaced = glyph.left - last.right > size / 2

    def is_raised(glyph: Glyph) -> bool:
        return glyph.size < _SMALLER * size and glyph.baseline > baseline + _HIGHER * size

    runs = [(raised, _text(list(run))) for raised, run in groupby(glyphs, is_raised)]
    text, marks, opening_mark = "", [], None
    for (raised, run), (_, after) in pairwise([*runs, (False, "")]):
        kept = note_marks.as_text(run, text, after) if raised and is_upright else run
        if run.strip() and not kept.strip():
            if text.strip():
                marks.append(run.strip())
            else:
                opening_mark = run.strip()
        text += kept
    text, _ = note_marks.without_typed_marks(text)
    text, ends_in_space = " ".join(text.split()), text.endswith(" ")
    return Line(text, *extent(glyphs), baseline, size, marks, opening_mark, ends_in_space)


def _text(glyphs: list[Glyph]) -> str:
    text = "".join(" " + glyph.text if glyph.is_spaced else glyph.text for glyph in glyphs)
    text = _BY_A_LETTER.sub(lambda code: code[0].translate(_LIGATURES), text).replace(
        "\0", "\ufffd"
    )
    # PDFium gives a letter beyond the first plane as two halves.
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return unicodedata.normalize("NFC", whole)


def _line_numbers(rows: list[list[Glyph]]) -> list[list[Glyph]]:
    """Numbers that stand apart from their lines, one below another, and rise in equal steps."""
    columns = defaultdict(list)
    for number in (found for glyphs in rows for found in _outer_numbers(glyphs)):
        columns[round(number[0].size)].append(number)
    numbers = []
    for size, some in columns.items():
        some.sort(key=lambda number: number[0].left)
        cuts = [i for i in range(1, len(some)) if some[i][0].left - some[i - 1][0].left > size]
        for start, end in pairwise([0, *cuts, len(some)]):
            numbers += _in_steps(sorted(some[start:end], key=lambda number: -number[0].baseline))
    return numbers


def _outer_numbers(glyphs: list[Glyph]) -> list[list[Glyph]]:
    inked = [glyph for glyph in glyphs if not glyph.text.isspace()]
    if not inked or not (inked[0].text.isdecimal() or inked[-1].text.isdecimal()):
        return []
    cuts = [
        index
        for index, (last, glyph) in enumerate(pairwise(inked), 1)
        if max(glyph.left - last.right, last.left - glyph.right) > _APART * glyph.size
    ]
    ends = [inked[: cuts[0]], inked[cuts[-1] :]] if cuts else [inked]
    return [end for end in ends if len(end) <= 5 and all(g.text.isdecimal() for g in end)]


def _in_steps(column: list[list[Glyph]]) -> list[list[Glyph]]:
    values = [int("".join(glyph.text for glyph in number)) for number in column]
    steps = Counter(after - before for before, after in pairwise(values))
    if len(values) < _FEWEST_NUMBERS or all(value in _YEARS for value in values):
        return []
    ((step, count),) = steps.most_common(1)
    return column if step in (1, 2, 3, 4, 5, 10) and count >= max(0.7 * steps.total(), 2) else []
