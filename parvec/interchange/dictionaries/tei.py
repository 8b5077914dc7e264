"""The entries of TEI Lex-0, and of the TEI dictionaries that it is a subset of."""

from collections.abc import Iterator

from parvec.interchange.dictionaries.records import Citation, Fault, SenseRecord, part_of_speech
from parvec.text.tei.elements import Element, tidy

_ENTRIES = ("entry", "re", "hom")
_NOT_TEXT = ("note", "bibl")


def read_tei(element: Element) -> Iterator[SenseRecord | Fault]:
    if element.name == "entry":
        yield from _entry(element.loaded(), None, None)
    else:
        for child in element.elements():
            yield from read_tei(child)


def _entry(entry: Element, headword: str | None, pos: str | None) -> Iterator[SenseRecord | Fault]:
    """A homograph has the headword of the entry around it. A related entry has its own."""
    forms = [form for form in _own(entry, "form") if form.get("type") in ("lemma", "")]
    forms = forms or _own(entry, "form") * (headword is None or entry.get("type") == "relatedEntry")
    spellings = (orth.get("expand") or orth.text() for form in forms for orth in form.find("orth"))
    if own := next(filter(None, spellings), None):
        headword, pos = own, None
    pos = next(filter(None, map(_pos, [entry, *forms])), pos)
    if headword is None and _own(entry, "sense", "def"):
        yield Fault(entry.line, "the entry has no headword")
    elif headword and not _own(entry, "sense", "def", *_ENTRIES):
        yield Fault(entry.line, f'"{headword}" has no sense')
    else:
        yield from _within(entry, headword, pos)


def _within(
    element: Element, headword: str | None, pos: str | None
) -> Iterator[SenseRecord | Fault]:
    """Subsenses are senses. One that only heads others is none."""
    pos = _pos(element) or pos
    gloss = "; ".join(filter(None, (d.text(_NOT_TEXT) for d in _own(element, "def"))))
    examples = list(_examples(element, headword or ""))
    is_sense = element.name == "sense" and (examples or not _own(element, "sense"))
    if headword and (gloss or is_sense):
        hints = (usg.text() for usg in _own(element, "usg") if usg.get("type") == "hint")
        name, own_id = next(hints, None), element.get("xml:id") or None
        yield SenseRecord(headword, element.line, own_id, name, pos, gloss or None, examples)
    for child in element.elements():
        if child.name == "sense":
            yield from _within(child, headword, pos)
        elif child.name in _ENTRIES:
            yield from _entry(child, headword, pos)


def _own(element: Element, *names: str) -> list[Element]:
    return [child for child in element.elements() if child.name in names]


def _pos(element: Element) -> str | None:
    for group in _own(element, "gramGrp"):
        for gram in group.elements():
            if gram.name == "pos" or gram.get("type") == "pos":
                return gram.get("norm") or part_of_speech(gram.text() or gram.get("value")) or None
    return None


def _examples(sense: Element, headword: str) -> Iterator[Citation]:
    for cit in _own(sense, "cit"):
        if cit.get("type") in ("example", ""):
            source = next((bibl.text() for bibl in _own(cit, "bibl")), None)
            for quote in _own(cit, "quote", "q"):
                yield Citation(tidy("".join(_marked(quote, headword))), source, line=quote.line)


def _marked(element: Element, headword: str) -> Iterator[str]:
    """Its text, with brackets around a reference to the headword, which may be empty or a tilde."""
    for child in element.children:
        if isinstance(child, str):
            yield child
        elif child.name == "oRef" or child.get("type") == "oRef":
            yield f"[{child.text().replace('~', headword) or headword}]"
        elif child.name not in _NOT_TEXT:
            yield from _marked(child, headword)
