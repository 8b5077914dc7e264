"""A TEI document's metadata, from its header."""

import re
from collections.abc import Iterable
from typing import Any

from parvec.text.documents import number_or_text
from parvec.text.tei.elements import Element, tidy
from parvec.text.tei.years import date_of

_NOT_A_NAME = frozenset({"affiliation", "email", "idno", "note", "ptr"})
_NAME_PARTS = frozenset(
    "addName date foreName forename genName name nameLink orgName placeName roleName surname".split()
)


def metadata_of(document: Element, is_spoken: bool) -> dict[str, Any]:
    """`document` is a <TEI> with its headers for children."""
    titles = list(document.find("titleStmt", "title"))
    subtitles = [title for title in titles if title.get("type") == "sub"]
    main_titles = [title for title in titles if title.get("type") != "sub"] or subtitles
    authors = _authors(document)
    terms = list(document.find("textClass", "term"))
    languages = (language.get("ident") for language in document.find("langUsage", "language"))
    fields = {
        "id": document.get("xml:id") or document.get("id"),
        "title": _first(main_titles),
        "author": next(iter(authors), ""),
        **date_of(document, is_spoken),
        "subtitle": _first(subtitles),
        "authors": "; ".join(authors) if len(authors) > 1 else "",
        "language": document.get("xml:lang") or next(languages, ""),
        "genre": _first(term for term in terms if term.get("type").startswith("genre")),
        "keywords": "; ".join(filter(None, (term.text() for term in terms))),
        "class_code": _first(document.find("textClass", "classCode")),
    }
    for description in document.find("textDesc"):
        for field in description.elements():
            value = field.get("key") or field.text() or field.get("type") or field.get("mode")
            fields.setdefault(_snake_case(field.name), number_or_text(value))
    return {name: value for name, value in fields.items() if value != ""}


def _first(elements: Iterable[Element]) -> str:
    return next(filter(None, (element.text(without={"note"}) for element in elements)), "")


def _authors(document: Element) -> list[str]:
    """Those of the file, or else that of its source."""
    for statement in document.find("titleStmt"):
        if names := list(filter(None, map(_name, statement.find("author")))):
            return list(dict.fromkeys(names))
    return list(filter(None, map(_name, document.find("sourceDesc", "author"))))[:1]


def _name(author: Element) -> str:
    """The first form of the name, without identifiers."""
    name = next(author.find("persName"), author)
    return tidy(_spaced(name)).removesuffix("()").rstrip(" ,;")


def _spaced(name: Element, text: str = "") -> str:
    """`text` and then the name, whose parts often have no space between their elements."""
    for child in name.children:
        if isinstance(child, str):
            text += child
        elif child.name not in _NOT_A_NAME:
            needs_space = child.name in _NAME_PARTS and text[-1:] not in "'’-(["
            text = _spaced(child, text + " " * needs_space)
    return text


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
