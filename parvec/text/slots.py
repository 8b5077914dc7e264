"""Finds the place in a typed sentence that a question is about."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from parvec.errors import ParvecError
from parvec.text.documents import Token
from parvec.text.lemmas import are_forms

Splitter = Callable[[str], list[Token]]
_BRACKETED = re.compile(r"\[([^\[\]]+)\]")
_BLANK = re.compile(r"(?<!\w)_{2,}(?!\w)")


class Place(NamedTuple):
    """The stretch `text[start:end]` of a sentence; it is empty if the sentence has a blank."""

    text: str
    start: int
    end: int


def find_place(sentence: str, target: str | None, split: Splitter, language: str) -> Place:
    """The place of `target`, whose words are joined by spaces, or of a form of it.

    Brackets around the target mark the occurrence meant; other brackets are text.
    """
    text = unicodedata.normalize("NFC", sentence)
    wanted = target.split(" ") if target else []

    def same(tokens: list[Token]) -> bool:
        return [token.form for token in tokens] == wanted

    def akin(tokens: list[Token]) -> bool:
        pairs = zip(tokens, wanted, strict=False)
        return len(tokens) == len(wanted) and all(are_forms(t.form, w, language) for t, w in pairs)

    blanks = list(_BLANK.finditer(text))
    bracketed = list(_BRACKETED.finditer(text))
    if target:
        marks = [m for m in bracketed if same(split(m[1]))] or [
            m for m in bracketed if akin(split(m[1]))
        ]
    else:
        marks = [] if blanks else bracketed
    if len(marks) > 1 or (len(blanks) > 1 and not marks):
        raise ParvecError("the sentence marks more than one place", "keep one [mark] or one __")
    if marks:
        start, end = marks[0].span()
        word = marks[0][1].strip()
        return Place(text[:start] + word + text[end:], start, start + len(word))
    if blanks:
        start, end = blanks[0].span()
        word = target or ""
        return Place(text[:start] + word + text[end:], start, start + len(word))
    if not target:
        raise ParvecError(
            "the sentence has no blank", 'write __ for the slot, as in "I __ my phone"'
        )

    tokens = split(text)
    runs = [tokens[i : i + len(wanted)] for i in range(len(tokens) - len(wanted) + 1)]
    found = [run for run in runs if same(run)] or [run for run in runs if akin(run)]
    if not found:
        raise ParvecError(f'"{target}" is not in the sentence', "add it, or write __ in its place")
    if len(found) > 1:
        raise ParvecError(
            f'"{target}" occurs {len(found)} times in the sentence',
            f"put brackets around the one that you mean: [{text[found[0][0].start : found[0][-1].end]}]",
        )
    return Place(text, found[0][0].start, found[0][-1].end)
