"""Reads what is typed in the search box: words, with wildcards and choices, or a pattern of CQL."""

import re
import unicodedata
from typing import NamedTuple

from parvec import Interrupted, ParvecError
from parvec.web import phrasing
from parvec.web.visit import Visit

_STRAIGHT_QUOTES = str.maketrans("“”„«»", '"""""')
_CQL = re.compile(r'\[\s*\]|\[[^\]]*=|^[(\s]*"')
_QUOTED_WORDS = re.compile(r'"([^"\\|.*+?(\[{]+|[^"]* [^"]*)"')
_WILDCARD = re.compile(r"\.?\*|\?|\[[^\]\s]+\]|\([^()\s|]*(?:\|[^()\s|]*)+\)")
_CHOICE = re.compile(r"\|(?![^()]*\))")  # one that is not in brackets


class Search(NamedTuple):
    pattern: str
    reading: str  # the same in words


def _unquoted(typed: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(typed.split()))
    straight = text.translate(_STRAIGHT_QUOTES)
    if quoted := _QUOTED_WORDS.fullmatch(straight):
        return quoted[1].strip()
    return straight if _is_cql(straight) else text


def _is_cql(text: str) -> bool:
    return len(text) > 1 and bool(_CQL.search(text))


def plain_words(visit: Visit, typed: str) -> str | None:
    """The word or the exact phrase, if that is all that is asked for."""
    text = _unquoted(typed)
    if len(text) > 1 and (_is_cql(text) or _WILDCARD.search(text) or "|" in text):
        return None
    return None if visit.text("lemma") and len(_tokens(visit, text)) > 1 else text


def read(visit: Visit) -> Search:
    """A bar with spaces round it parts whole phrases, and one without parts words."""
    text = _unquoted(visit.text("search"))
    if _is_cql(text):
        return Search(text, "a pattern of CQL")
    phrases = [_series([_choice(visit, s) for s in part.split()]) for part in text.split(" | ")]
    patterns, readings = zip(*phrases, strict=True)
    return Search(" | ".join(patterns), "; or ".join(readings))


def _series(parts: list[Search]) -> Search:
    return Search(" ".join(p.pattern for p in parts), ", then ".join(p.reading for p in parts))


def _choice(visit: Visit, stretch: str) -> Search:
    words = list(filter(None, _CHOICE.split(stretch))) or [stretch]
    options = [_series([_token(visit, t) for t in _tokens(visit, word)]) for word in words]
    if len(options) == 1:
        return options[0]
    patterns, readings = zip(*options, strict=True)
    return Search(f"({' | '.join(patterns)})", " or ".join(readings))


def _tokens(visit: Visit, text: str) -> list[str]:
    """Cut as the corpus was, with a wildcard taken for letters."""
    if len(visit.session.query("FROM words WHERE count > 0 AND word = ?", [text])):
        return [text]
    masked = _WILDCARD.sub(lambda wildcard: "x" * len(wildcard[0]), text)
    spans = visit.session.tokenize(masked).select("start", "end").rows()
    return [text[start:end] for start, end in spans]


def _token(visit: Visit, text: str) -> Search:
    if text in ("*", ".*"):
        return Search("[]", "any one token")
    is_lemma = bool(visit.text("lemma"))
    if _WILDCARD.search(text) and len(text) > 1:
        regex, reading = _regex(text), f"a word like {text}"
    else:
        text = _lemma(visit, text) if is_lemma else text
        regex, reading = _escaped(text), f"“{text}”"
    if is_lemma:
        return Search(f'[lemma="{regex}"]', f"any form of {reading}")
    return Search(f'"{regex}"', reading)


def _lemma(visit: Visit, word: str) -> str:
    try:
        found = visit.run(f"CONTEXTS LEMMA {phrasing.word(word)} SHOW lemma TOP 1").rows
    except Interrupted:
        raise
    except ParvecError:  # the corpus lacks it, and the pattern finds nothing
        return word
    return str(found["lemma"][0]) if len(found) else word


def _escaped(text: str, signs: str = r'["\\.^$|?*+()\[\]{}]') -> str:
    return re.sub(signs, r"\\\g<0>", text)


def _regex(text: str) -> str:
    parts = re.split(f"({_WILDCARD.pattern})", text)
    usual = {"*": ".*", ".*": ".*", "?": "."}
    parts[::2] = map(_escaped, parts[::2])
    parts[1::2] = (usual.get(part) or _escaped(part, r'["\\.*?+]') for part in parts[1::2])
    return "".join(parts)
