"""Tells the raised marks of notes from exponents and the ends of abbreviations."""

import re

from parvec.text.letters import is_hangul, is_unspaced

_NUMBERS = r"\d{1,4}[a-z]?(?: ?[,–-] ?\d{1,4})*"
_MARK = re.compile(rf"[\[(]?(?:{_NUMBERS}|[*†‡§]+)[\])]?[,.]?|(?:\[[^\]]{{1,20}}\])+|,")
_LETTER_MARK = re.compile(r"[a-z]")
_ROMAN = re.compile(r"[ivx]{1,7}")  # as word processors number endnotes
_AFTER_A_WORD = re.compile(r"[^\W\d_A-Z]{4}[^\w\s]*$")  # longer than the start of "Mme" or "XIXe"
_BASE_OF_A_POWER = re.compile(
    r"(?<![\w.,'’])(?:[b-zA-HJ-Zα-ω]|[kcdmµμn]m|ft|yd|\d{1,3}(?:\.\d+)?)$"
)
_AFTER_A_COUNT = re.compile(r"/|[B-HK-NP-UW-Z]\b")  # a fraction, or an isotope's element
_DIGITS, _RAISED_DIGITS = "0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISED = re.compile(f"[{_RAISED_DIGITS}]+")
_RAISE, _LOWER = str.maketrans(_DIGITS, _RAISED_DIGITS), str.maketrans(_RAISED_DIGITS, _DIGITS)
NEAR = 12  # characters on each side that can matter


def is_mark(text: str) -> bool:
    return _MARK.fullmatch(text.strip()) is not None


def as_text(raised: str, before: str, after: str) -> str:
    """What stays of some raised text: nothing of a note's mark, and "³" of the 3 in 10³."""
    mark, before = raised.strip(), before[-NEAR:]
    if mark.isdecimal() and (_BASE_OF_A_POWER.search(before) or _AFTER_A_COUNT.match(after)):
        return raised.translate(_RAISE)
    is_lettered = _LETTER_MARK.fullmatch(mark) and _AFTER_A_WORD.search(before)
    is_roman = _ROMAN.fullmatch(mark) and not _BASE_OF_A_POWER.search(before)
    if is_mark(mark) or is_lettered or is_roman:
        # The words on its two sides stay apart, but in Korean a noun's mark precedes its particle.
        runs_on = is_unspaced(after[:1]) or (is_hangul(after[:1]) and before[-1:].isalpha())
        is_between = before[-1:].strip() and after[:1].isalnum() and not runs_on
        return " " if is_between or raised != mark else ""
    return raised


def without_typed_marks(text: str) -> tuple[str, int]:
    """Marks may also be typed as Unicode's raised digits. Their number comes with the text."""
    dropped = 0

    def kept(found: re.Match[str]) -> str:
        nonlocal dropped
        before = text[max(found.start() - NEAR, 0) : found.start()]
        rest = as_text(found[0].translate(_LOWER), before, text[found.end() : found.end() + NEAR])
        dropped += not rest.strip()
        return rest

    return _RAISED.sub(kept, text), dropped
