"""The word that a page is about, and the addresses of the lines behind what is said of it."""

from dataclasses import dataclass
from typing import Self

from parvec import ParvecError
from parvec.web import phrasing
from parvec.web.fields import Pairs
from parvec.web.visit import Row, Visit

ENTRY_WINDOW = 3  # that of ENTRY's collocates
_QUOTE = "'"


@dataclass(frozen=True)
class Headword:
    text: str
    is_lemma: bool
    filters: Pairs  # which go with it from page to page

    @classmethod
    def of(cls, visit: Visit) -> Self:
        if not (text := " ".join(visit.text("q").split())):
            raise ParvecError("no word is given", "type one in the search box")
        return cls(text, bool(visit.text("lemma")), visit.choice().pairs)

    @property
    def target(self) -> str:
        return ("LEMMA " if self.is_lemma else "") + phrasing.word(self.text)

    @property
    def pairs(self) -> Pairs:
        return [("q", self.text), *([("lemma", "1")] if self.is_lemma else [])]

    def at(self, path: str, **named: object) -> str:
        return phrasing.address(path, [*self.pairs, *self.filters], **named)


def sense_key(row: Row) -> str:
    """A sense in an address: by its id, since labels can change its number and its name."""
    return f":{row['sense_id']}"


def sense_asked(visit: Visit) -> str | None:
    """The address's sense, as it is written after SENSE."""
    if (key := visit.text("sense")).startswith(":"):
        return phrasing.quoted(key[1:])
    return str(visit.number("sense", 0)) if key else None


def line_address(context_id: int) -> str:
    return phrasing.address("/line", id=context_id)


@dataclass(frozen=True)
class SenseLinks:
    """For a row of ENTRY."""

    headword: Headword
    row: Row

    line = staticmethod(line_address)

    def lines(self, **named: object) -> str:
        return self.headword.at("/lines", sense=sense_key(self.row), **named)

    def substitute(self, word: str) -> str:
        return self.lines(fitting=word)

    def collocate(self, word: str) -> str:
        """The sample is drawn from the lines that have the word, or it might have none of them."""
        has_it = f"concat(before, after) ILIKE {phrasing.quoted(f'%{word}%', _QUOTE)}"
        own = dict(self.headword.filters).get("where")
        where = f"({own}) AND {has_it}" if own else has_it
        return self.lines(near=word, window=ENTRY_WINDOW, where=where)
