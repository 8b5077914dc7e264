"""Writes statements as a person would type them. Whatever a visitor gives enters through here."""

from collections.abc import Iterable
from urllib.parse import urlencode

from parvec import frontend

# What the language could take for the start of a clause.
KEYWORDS = {
    word.lower()
    for kind in frontend.STATEMENTS.values()
    for clause in kind.clauses
    for word in clause.split()
} | {"lemma", "and", "null"}


def quoted(text: str, quote: str = '"') -> str:
    return quote + text.replace(quote, quote * 2) + quote


def word(text: str) -> str:
    return text if text.isalpha() and text.lower() not in KEYWORDS else quoted(text)


def statement(start: str, **clauses: object) -> str:
    """The start, then each clause that has a value. `with_` stands for WITH."""
    given = {name: value for name, value in clauses.items() if value not in (None, "")}
    return " ".join([start, *(f"{k.strip('_').upper()} {value}" for k, value in given.items())])


def all_of(conditions: Iterable[str]) -> str:
    return " AND ".join(filter(None, conditions))


def address(path: str, pairs: Iterable[tuple[str, object]] = (), **named: object) -> str:
    """A page's address, relative to the folder of all pages.

    A named value replaces the pairs of that name, and None removes them.
    """
    kept = [(name, value) for name, value in pairs if name not in named]
    query = urlencode([pair for pair in (*kept, *named.items()) if pair[1] not in (None, "")])
    return f".{path}?{query}" if query else f".{path}"
