"""Picks a sense's examples as GDEX does (Kilgarriff et al. 2008)."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from parvec.errors import ParvecError
from parvec.schema.steps import Quotation

_WORD = re.compile(r"\w+")
_COLLOCATE, _NEAR = 1.25, 3  # for one of the sense's collocates within so many words
_RARE_WORD = 0.93
_SAME_DOCUMENT = 0.5


class Candidate(NamedTuple):
    context_id: int
    document_id: int
    before: str
    target: str
    after: str
    worth: float  # for being typical, whole, short and able to stand alone
    rare_words: int


def pick(
    candidates: Sequence[Candidate],
    chosen: Sequence[Candidate],
    collocates: Collection[str],
    count: int,
) -> list[Candidate]:
    """Those that people have `chosen`, and then each time the best that is unlike those before it."""
    picked = list(chosen)
    wanted = {word.casefold() for word in collocates}
    merits = {each: _merit(each, wanted) for each in candidates}
    for example in chosen:
        merits = _beside(example, merits)
    while merits and len(picked) < count:
        picked.append(max(merits, key=lambda each: (round(merits[each], 6), -each.context_id)))
        merits = _beside(picked[-1], merits)
    return picked


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _merit(line: Candidate, collocates: set[str]) -> float:
    near = {*_words(line.before)[-_NEAR:], *_words(line.after)[:_NEAR]}
    return line.worth * _RARE_WORD**line.rare_words * (_COLLOCATE if near & collocates else 1)


def _beside(example: Candidate, merits: dict[Candidate, float]) -> dict[Candidate, float]:
    """What the others are worth once this one is shown. Its very words are worth nothing."""
    own = set(_words(f"{example.before} {example.after}"))
    found = {}
    for line, merit in merits.items():
        if _text(line) != _text(example):
            words = set(_words(f"{line.before} {line.after}"))
            shared = len(own & words) / max(len(own | words), 1)
            is_near = line.document_id == example.document_id
            found[line] = merit * (1 - shared) * (_SAME_DOCUMENT if is_near else 1)
    return found


def _text(line: Candidate) -> str:
    return line.before + line.target + line.after


def shortened(before: str, target: str, after: str, text: str) -> Quotation:
    """A cited example may lose words, and change its capitals and punctuation, but gain no word."""
    for found in re.finditer(rf"(?<!\w){re.escape(target)}(?!\w)", text, re.IGNORECASE):
        start, end = text[: found.start()], text[found.end() :]
        if _is_within(start, before) and _is_within(end, after):
            return {"before": start, "target": found[0], "after": end, "source": None}
    raise ParvecError(
        f'a shortened example keeps "{target}", and has only the words of its line, in their order',
        f"the line is: {before}{target}{after}",
    )


def _is_within(part: str, whole: str) -> bool:
    rest = iter(_words(whole))
    return all(word in rest for word in _words(part))
