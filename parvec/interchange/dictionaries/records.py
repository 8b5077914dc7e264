"""What every kind of dictionary is read as."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

# Universal Dependencies' tags, with the ways in which dictionaries write them.
_PARTS_OF_SPEECH = {
    "NOUN": "noun n nn s sb subst substantive substantiv substantivo sustantivo nom nomen propn",
    "VERB": "verb v vb vi vt vtr verbe verbo",
    "ADJ": "adjective adj a j jj adjectif adjektiv adjetivo",
    "ADV": "adverb adv r rb adverbe adverbio",
    "ADP": "adposition adp preposition prep",
    "DET": "determiner det article",
    "PRON": "pronoun pron",
    "CCONJ": "conjunction cconj conj",
    "NUM": "numeral num",
    "AUX": "auxiliary aux",
    "INTJ": "interjection intj interj",
}
TAGS = {tag: names.split()[0] for tag, names in _PARTS_OF_SPEECH.items()}
_BY_NAME = {name: tag for tag, names in _PARTS_OF_SPEECH.items() for name in names.split()}


class Citation(NamedTuple):
    text: str
    source: str | None = None
    form: str | None = None  # of the headword, if the dictionary marks it
    line: int | None = None


@dataclass
class SenseRecord:
    headword: str
    line: int | None
    id: str | None = None
    name: str | None = None
    pos: str | None = None
    gloss: str | None = None
    examples: list[Citation] = field(default_factory=list)


class Fault(NamedTuple):
    """Why some part of a dictionary cannot be used."""

    line: int | None
    reason: str


def part_of_speech(typed: str) -> str:
    """The tag for "n.", "n-masc" or "transitive verb". What is not known stays as it is."""
    words = re.findall(r"[^\W\d_]+", typed.lower())
    return next((_BY_NAME[word] for word in words if word in _BY_NAME), typed)


def spelt_out(pos: str) -> str:
    """As in "noun" for NOUN."""
    return TAGS.get(pos, pos)
