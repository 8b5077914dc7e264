"""TEI Lex-0."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from parvec.interchange.dictionaries.records import TAGS
from parvec.output.dictionaries.entries import (
    Dictionary,
    Entry,
    Row,
    collocations_of,
    dictionary_of,
    frequency_of,
    pos_of,
)
from parvec.output.rows import Rows

_ID, _LANGUAGE = "xml:id", "xml:lang"
_NOT_IN_ID = re.compile(r"^[^A-Za-z]|[^A-Za-z0-9.-]")
_MIXED = ("quote",)  # whose spaces are part of their text


def write_tei(rows: Rows, path: Path) -> None:
    dictionary = dictionary_of(rows)
    root = Element("TEI", xmlns="http://www.tei-c.org/ns/1.0", type="lex-0")
    _header(SubElement(root, "teiHeader"), dictionary)
    body = _within(root, "text", "body")
    for entry in dictionary.entries:
        _entry(body, entry, dictionary.language)
    if not dictionary.entries:
        _add(body, "p", "No line matches.")
    _indent(root)
    ElementTree(root).write(path, "UTF-8", xml_declaration=True)


def _add(parent: Element, tag: str, text: str, **attributes: str) -> Element:
    child = SubElement(parent, tag, attributes)
    child.text = text
    return child


def _within(parent: Element, *tags: str) -> Element:
    for tag in tags:
        parent = SubElement(parent, tag)
    return parent


def _header(header: Element, dictionary: Dictionary) -> None:
    file = SubElement(header, "fileDesc")
    _add(SubElement(file, "titleStmt"), "title", dictionary.title)
    publication = SubElement(file, "publicationStmt")
    SubElement(publication, "publisher")
    _add(SubElement(publication, "availability", status="unknown"), "p", "No licence is stated.")
    notes = SubElement(file, "notesStmt")
    for name, fact in dictionary.about.items():
        _add(notes, "note", fact, type=name.lower())
    languages = _within(header, "profileDesc", "langUsage")
    SubElement(languages, "language", ident=dictionary.language, role="objectLanguage")


def _xml_id(text: str) -> str:
    """Validators disagree on which letters an id may have, so all but ASCII's are numbered."""
    return _NOT_IN_ID.sub(lambda found: f"_{ord(found[0]):x}_", text)


def _entry(body: Element, entry: Entry, language: str) -> None:
    own_id = _xml_id(entry.senses[0]["sense_id"].rpartition(".")[0])
    element = SubElement(body, "entry", {_ID: own_id, _LANGUAGE: language, "type": "mainEntry"})
    _add(SubElement(element, "form", type="lemma"), "orth", entry.headword)
    has_one_pos = len({sense["pos"] for sense in entry.senses}) == 1
    if has_one_pos:
        _grammar(element, entry.senses[0])
    for sense in entry.senses:
        own = SubElement(
            element, "sense", {_ID: _xml_id(sense["sense_id"]), "n": str(sense["sense"])}
        )
        if not has_one_pos:
            _grammar(own, sense)
        _sense(own, sense)


def _grammar(parent: Element, sense: Row) -> None:
    if pos := pos_of(sense):
        norm = {"norm": sense["pos"]} if sense["pos"] in TAGS else {}
        _add(SubElement(parent, "gramGrp"), "gram", pos, type="pos", **norm)


def _sense(element: Element, sense: Row) -> None:
    if sense["name"]:
        _add(element, "usg", sense["name"], type="hint")
    if sense["gloss"]:
        _add(element, "def", sense["gloss"])
    _add(element, "usg", frequency_of(sense), type="frequency", value=f"{sense['share']:.4f}")
    for example in sense["examples"]:
        cit = SubElement(element, "cit", type="example")
        quote = _add(cit, "quote", example["before"])
        _add(quote, "ref", example["target"], type="oRef").tail = example["after"]
        if example["source"]:
            _add(cit, "bibl", example["source"])
    if collocations := collocations_of(sense):
        group = SubElement(element, "gramGrp")
        for collocation in collocations:
            _add(group, "gram", collocation, type="collocate")


def _indent(element: Element, margin: str = "\n") -> None:
    """The standard library's would put spaces into an example that starts with its headword."""
    if len(element) and element.tag not in _MIXED:
        element.text = margin + "  "
        for child in element:
            _indent(child, margin + "  ")
            child.tail = margin + "  "
        element[-1].tail = margin
