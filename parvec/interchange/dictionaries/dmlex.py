"""The entries of DMLex, as JSON or as XML."""

import json
from collections.abc import Iterator
from typing import Any

from parvec.interchange.dictionaries.records import Citation, Fault, SenseRecord, part_of_speech
from parvec.text.files import Source
from parvec.text.tei.elements import Element, tidy


def read_json(source: Source) -> Iterator[SenseRecord | Fault] | None:
    """None if the file is some other JSON, which may be a table."""
    with source.text() as stream:
        text = stream.read()
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise source.error(f"the JSON is broken ({error.msg})", error.lineno) from error
    except RecursionError as error:
        raise source.error("the JSON is nested too deep") from error
    if isinstance(data, dict) and isinstance(data.get("entries"), list):
        return _entries(data["entries"])
    entries = data if isinstance(data, list) else [data]
    has_senses = any(isinstance(entry, dict) and "senses" in entry for entry in entries)
    return _entries(entries) if has_senses else None


def _entries(entries: list[Any]) -> Iterator[SenseRecord | Fault]:
    for number, entry in enumerate(entries, 1):
        try:
            headword = tidy(entry["headword"])
            senses = [_sense(headword, entry, sense) for sense in entry.get("senses", [])]
        except KeyError as lacking:
            yield Fault(None, f"entry {number} lacks the field {lacking}")
        except (TypeError, AttributeError):
            yield Fault(None, f"entry {number} is not of the form that DMLex gives it")
        else:
            yield from senses
            if not senses:
                yield Fault(None, f'"{headword}" has no sense')


def _sense(headword: str, entry: dict[str, Any], sense: dict[str, Any]) -> SenseRecord:
    """DMLex has no order of senses across entries, so one that mixes parts of speech labels them."""
    tags = entry.get("partsOfSpeech", [])
    own = [label for label in sense.get("labels", []) if label in tags]
    pos = next(iter(own or tags * (len(tags) == 1)), "")
    return SenseRecord(
        headword,
        None,
        tidy(sense.get("id", "")) or None,
        tidy(sense.get("indicator", "")) or None,
        part_of_speech(pos) or None,
        "; ".join(tidy(each["text"]) for each in sense.get("definitions", [])) or None,
        list(map(_example, sense.get("examples", []))),
    )


def _example(example: dict[str, Any]) -> Citation:
    text = example["text"]
    for marker in example.get("headwordMarkers", [])[:1]:
        start, end = marker["startIndex"], marker["endIndex"]
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    source = example.get("sourceElaboration") or example.get("sourceIdentity") or ""
    return Citation(tidy(text), tidy(source) or None)


def read_xml(root: Element) -> Iterator[SenseRecord | Fault]:
    entries = [root] if root.name == "entry" else root.find("entry")
    return _entries([_as_json(entry.loaded()) for entry in entries])


def _as_json(entry: Element) -> dict[str, Any]:
    def text(element: Element) -> dict[str, str]:
        return {"text": _first(element, "text")}

    senses = [
        {
            "id": sense.get("id"),
            "indicator": _first(sense, "indicator"),
            "definitions": list(map(text, sense.find("definition"))),
            "examples": [each.attributes | text(each) for each in sense.find("example")],
        }
        for sense in entry.find("sense")
    ]
    tags = [child.get("tag") for child in entry.elements() if child.name == "partOfSpeech"]
    return {"headword": _first(entry, "headword"), "partsOfSpeech": tags, "senses": senses}


def _first(element: Element, name: str) -> str:
    return next((child.text() for child in element.elements() if child.name == name), "")
