"""The year in which a TEI document's work was written or first printed."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from parvec.text.tei.elements import Element

# The `type` of a date, an event or a citation that is about the work and not about an edition.
_OF_THE_WORK = re.compile(r"(?i)^(print|premiere|written|writing|compos|creat|first|orig(?!inalS))")
_OF_A_COPY = re.compile(r"(?i)digital|electronic|originalSource|modern|reprint")
_OF_SOMETHING_ELSE = re.compile(r"(?i)birth|death|born|died|access|download|retriev|digit")
_CITATIONS = frozenset({"bibl", "biblFull", "biblStruct"})
_NOT_ABOUT_THE_WORK = frozenset(
    """acquisition author availability binding birth death editor listPerson name note persName
    person provenance respStmt title""".split()
)
_ATTRIBUTES = "when when-iso notBefore from notAfter to value date".split()
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_DEATH = re.compile(r"\d{4}\s*[-–]\s*(\d{4})\b")
_FLORUIT = re.compile(r"\b(?:fl|floruit|active)\b\D*\d{4}")  # such a range ends in no death
_POSTHUMOUS = 10  # years after its author's death in which a work may well be first printed


class _Date(NamedTuple):
    year: int
    day: str  # in ISO form, if it is known


def date_of(document: Element, is_spoken: bool) -> dict[str, Any]:
    """The fields `year` and `date`; none if the header dates only a later edition."""
    created = _dates(_with_dates(document.find("creation")))
    if stated := _dates(_stated(document)):
        return {"year": min(stated + created).year}
    # A play's setting is fiction, but a transcript's is when the words were said.
    said = _dates(_with_dates(document.find("settingDesc"))) if is_spoken else []
    found = said or created + _printings(document)
    return {"year": min(found).year, "date": min(found).day} if found else {}


def _stated(document: Element) -> Iterator[Element]:
    """The dates that say that they are of the writing, the first printing or the premiere."""
    for event in document.find("listEvent", "event"):
        if _is_of_the_work(event):
            yield from _with_dates([event])
    for source in document.find("sourceDesc"):
        for element in _about_the_work(source):
            if element.name == "origDate" or (element.name == "date" and _is_of_the_work(element)):
                yield element
            elif element.name in _CITATIONS and element.get("type").lower().startswith("first"):
                yield from _with_dates([element])


def _is_of_the_work(element: Element) -> bool:
    return _OF_THE_WORK.match(element.get("type")) is not None


def _printings(document: Element) -> list[_Date]:
    """The dates of the sources, but for those that are plainly later editions."""
    dates = _dates(date for source in document.find("sourceDesc") for date in _undisputed(source))
    lives = (" ".join(author.pieces({"idno"})) for author in document.find("titleStmt", "author"))
    deaths = [int(year) for life in lives for year in _DEATH.findall(_FLORUIT.sub("", life))]
    return [date for date in dates if not deaths or date.year <= max(deaths) + _POSTHUMOUS]


def _undisputed(element: Element, is_later: bool = False) -> Iterator[Element]:
    if element.name in _CITATIONS:
        is_later = bool(_OF_A_COPY.search(element.get("type"))) or _has_editor(element)
    if element.name == "date" and not is_later:
        yield element
    for child in element.elements():
        if child.name not in _NOT_ABOUT_THE_WORK:
            yield from _undisputed(child, is_later)


def _has_editor(citation: Element) -> bool:
    """An editor beside an author has edited an older work; a newspaper has an editor alone."""
    editors = [editor for editor in citation.find("editor") if editor.get("role") in ("", "editor")]
    return bool(editors) and any(citation.find("author"))


def _about_the_work(element: Element) -> Iterator[Element]:
    yield element
    for child in element.elements():
        if child.name not in _NOT_ABOUT_THE_WORK:
            yield from _about_the_work(child)


def _with_dates(elements: Iterable[Element]) -> Iterator[Element]:
    """The elements, for their attributes, and the dates in them."""
    for element in elements:
        yield element
        yield from (inner for inner in _about_the_work(element) if inner.name == "date")


def _dates(elements: Iterable[Element]) -> list[_Date]:
    return [date for element in elements if (date := _date(element))]


def _date(element: Element) -> _Date | None:
    """A range counts as its start. Year 0 is how the BNC writes "unknown"."""
    if _OF_SOMETHING_ELSE.search(element.get("type")):
        return None
    for attribute in _ATTRIBUTES:
        given = re.match(r"(-?\d{3,4})(?!\d)(-\d\d-\d\d)?", element.get(attribute))
        if given and int(given[1]):
            is_a_day = given[2] and attribute not in ("notBefore", "notAfter")
            return _Date(int(given[1]), given[0] if is_a_day else "")
    if element.name not in ("date", "origDate"):
        return None
    # A cataloguer corrects a false imprint so: "1604 [i.e. 1704]".
    printed, _, corrected = element.text().partition("i.e.")
    years = _YEAR.findall(corrected) or _YEAR.findall(printed)
    return _Date(int(min(years)), "") if years else None
