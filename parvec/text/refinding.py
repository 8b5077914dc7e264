"""Finds a word again in a sentence that may have been mended."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import TypeVar

from parvec.text.slots import Place

Key = TypeVar("Key")

_REACH = 150  # characters on each side that are compared
_ENOUGH = 30  # characters that tell a place, even if its sentence was cut or joined to another
_LEAST, _LEAD = 0.85, 0.03  # the similarity of a match, and its lead over the next best


def similarity(one: Place, other: Place) -> float:
    """Of what stands around the two, from 0 to 1."""
    sides = list(zip(_sides(one), _sides(other), strict=True))
    shared = [(a[: len(b)], b[: len(a)]) for a, b in sides]
    is_enough = sum(len(a) for a, _ in shared) >= _ENOUGH
    return max(_ratio(sides), _ratio(shared) - _LEAD if is_enough else 0)


def is_mended(one: Place, other: Place) -> bool:
    return similarity(one, other) >= _LEAST


def nearest(wanted: Place, places: Mapping[Key, Place]) -> Key | None:
    """None unless one place is both near enough and clearly the nearest."""
    words = set(wanted.text.split())
    scores = {
        key: similarity(wanted, place)
        for key, place in places.items()
        if _shares_half(words, set(place.text.split()))
    }
    best, second, *_ = [*sorted(scores.values(), reverse=True), 0, 0]
    if best < _LEAST or best - second < _LEAD:
        return None
    return max(scores, key=scores.__getitem__)


def _shares_half(words: set[str], others: set[str]) -> bool:
    """A quick test, which spares most sentences the comparison of their letters."""
    return 2 * len(words & others) >= min(len(words), len(others)) - 1


def _sides(place: Place) -> tuple[str, str]:
    """Each read outwards from the word."""
    return place.text[: place.start][::-1][:_REACH].lower(), place.text[place.end :][
        :_REACH
    ].lower()


def _ratio(sides: list[tuple[str, str]]) -> float:
    matchers = (SequenceMatcher(None, a, b, autojunk=False) for a, b in sides)
    same = sum(block.size for matcher in matchers for block in matcher.get_matching_blocks())
    total = sum(len(a) + len(b) for a, b in sides)
    return 2 * same / total if total else 1
