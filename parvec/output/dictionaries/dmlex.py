"""DMLex 1.0, as JSON. It has no place for frequencies or collocates."""

import json
from pathlib import Path

from parvec.output.dictionaries.entries import Entry, Row, dictionary_of, pos_of, text_of
from parvec.output.rows import Rows

_CORPUS = "corpus"


def write_dmlex(rows: Rows, path: Path) -> None:
    dictionary = dictionary_of(rows)
    tags = sorted(set(filter(None, map(pos_of, dictionary.senses()))))
    entries = list(map(_entry, dictionary.entries))
    labels = {label for e in entries for sense in e["senses"] for label in sense.get("labels", ())}
    about = "; ".join(f"{name}: {fact}" for name, fact in dictionary.about.items())
    resource = _filled(
        title=dictionary.title,
        langCode=dictionary.language,
        entries=entries,
        partOfSpeechTags=[{"tag": tag} for tag in tags],
        labelTags=[{"tag": tag, "description": "part of speech"} for tag in sorted(labels)],
        sourceIdentityTags=[_filled(tag=_CORPUS, description=about)],
    )
    path.write_text(json.dumps(resource, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def _filled(**fields: object) -> Row:
    return {name: value for name, value in fields.items() if value}


def _entry(entry: Entry) -> Row:
    """A headword is one entry, so that its senses keep their order. Labels part its nouns and verbs."""
    tags = list(dict.fromkeys(map(pos_of, entry.senses)))
    senses = [
        _filled(
            id=sense["sense_id"],
            indicator=sense["name"],
            labels=[pos_of(sense)] if sense["pos"] and len(tags) > 1 else None,
            definitions=sense["gloss"] and [{"text": sense["gloss"]}],
            examples=list(map(_example, sense["examples"])),
        )
        for sense in entry.senses
    ]
    own_id = entry.senses[0]["sense_id"].rpartition(".")[0]
    return _filled(
        id=own_id, headword=entry.headword, partsOfSpeech=list(filter(None, tags)), senses=senses
    )


def _example(example: Row) -> Row:
    start = len(example["before"])
    return _filled(
        text=text_of(example),
        sourceIdentity=_CORPUS if example["context_id"] is not None else None,
        sourceElaboration=example["source"],
        headwordMarkers=[{"startIndex": start, "endIndex": start + len(example["target"])}],
    )
