"""Files of items: a word in a sentence, to be paraphrased."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from parvec.engine.items import Request, refusal
from parvec.errors import ParvecError
from parvec.interchange.subvecs import Instance, Vector, is_instance, read_instance, read_subvecs
from parvec.progress import log
from parvec.query.syntax import Reference
from parvec.text.files import Source
from parvec.text.records import json_records, parquet_records
from parvec.text.slots import Place
from parvec.text.tables import find_table

_PARTS_OF_SPEECH = {"n": "NOUN", "v": "VERB", "a": "ADJ", "j": "ADJ", "r": "ADV"}
_TREEBANK = {"``": '"', "''": '"', "-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]"}
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]]+|n't|'(s|m|d|re|ve|ll)", re.IGNORECASE)


@dataclass
class Item:
    """The `place` is known if the file gives an index or an offset; else it has to be found."""

    id: str
    word: str
    sentence: str
    place: Place | None = None
    lemma: str | None = None
    pos: str | None = None
    instance: Instance | None = None
    vector: Vector | None = None

    @property
    def name(self) -> str:
        return self.instance.name if self.instance else self.word

    def request(self) -> Request:
        return Request(
            self.id, self.word, Reference(self.place or self.sentence, None, self.vector)
        )


def from_instance(instance: Instance, vector: Vector | None = None) -> Item:
    """The tokens are put back together as running text, for any tokeniser or model to read."""
    text, start, quoting, tight = "", 0, False, True
    for index, token in enumerate(instance.tokens):
        token = token if index == instance.position else _TREEBANK.get(token.lower(), token)
        joins = bool(_JOINS_LEFT.fullmatch(token)) or (token == '"' and quoting)
        if index == instance.position or (index == instance.position + 1 and token[0].isalpha()):
            joins = False
        text += "" if tight or joins else " "
        start = len(text) if index == instance.position else start
        text += token
        quoting ^= token == '"'
        tight = token in "([$" or (token == '"' and quoting)
    word = instance.tokens[instance.position]
    lemma, _, tag = (
        instance.name.partition(".") if instance.name.count(".") < 2 else _two_tags(instance.name)
    )
    pos = _PARTS_OF_SPEECH.get(tag.lower())
    place = Place(text, start, start + len(word))
    return Item(instance.id, word, text, place, lemma if pos else None, pos, instance, vector)


def _two_tags(name: str) -> tuple[str, str, str]:
    """As in "bar.n.v", SemEval's name for a noun's item that is really a verb, or "u.s..N"."""
    lemma, dot, tag = name.rpartition(".")
    return re.sub(r"\.[nvar]$", "", lemma), dot, tag


def benchmark_lines(source: Source) -> Iterator[tuple[int, str]]:
    """SemEval's and CoInCo's published files have a few stray bytes, which must not stop a run."""
    warned = False
    for number, line in replace(source, errors="replace").lines():
        if "\ufffd" in line and not warned:
            warned = True
            log.warning(
                "%s, line %d: some words are not UTF-8; see --encoding", source.name, number
            )
        yield number, line


def read_items(source: Source) -> list[Item]:
    found = gather_items(source)
    if faults := [fault for fault in found if isinstance(fault, ParvecError)]:
        raise refusal(faults)
    return [item for item in found if isinstance(item, Item)]


def gather_items(source: Source) -> list[Item | ParvecError]:
    """Each item of a file, or what is wrong with it."""
    items: list[Item | ParvecError]
    if source.suffix == ".subvecs":
        items = [from_instance(*pair) for pair in read_subvecs(source)]
    elif source.suffix in (".jsonl", ".ndjson", ".json", ".parquet"):
        records = parquet_records(source) if source.suffix == ".parquet" else json_records(source)
        items = from_records(source, records)
    elif source.suffix == ".preprocessed" or _has_instances(source):
        lines = [(number, line) for number, line in benchmark_lines(source) if line.strip()]
        first = next(
            (i for i, (_, line) in enumerate(lines) if line.strip().count("\t") > 1), 0
        )  # after any title
        items = [_or_fault(_from_line, source, *pair) for pair in lines[first:]]
    else:
        items = from_records(source, find_table(source, ["word", "sentence"]))
    if not items:
        raise source.error("found no items")
    return items


def _or_fault(read: Callable[..., Item], *arguments: Any) -> Item | ParvecError:
    try:
        return read(*arguments)
    except ParvecError as error:
        return error


def _from_line(source: Source, number: int, line: str) -> Item:
    return from_instance(read_instance(source, number, line))


def _has_instances(source: Source) -> bool:
    head = islice(replace(source, errors="replace").lines(), 100)
    return any(is_instance(line) and "." in line.split("\t")[0] for _, line in head)


def from_rows(rows: Iterable[Mapping[str, Any]]) -> list[Item | ParvecError]:
    return from_records(Source.of("items"), enumerate(map(dict, rows), 1))


def from_records(
    source: Source, records: Iterable[tuple[int, dict[str, Any]]]
) -> list[Item | ParvecError]:
    """An item without an id is known by its number."""
    return [
        _or_fault(_from_record, source, line, record, n)
        for n, (line, record) in enumerate(records, 1)
    ]


def _from_record(source: Source, line: int, record: dict[str, Any], count: int) -> Item:
    word, sentence = record.get("word"), record.get("sentence")
    if not (isinstance(word, str) and isinstance(sentence, str) and word.strip()):
        raise source.error("an item needs a word and a sentence", line)
    identifier = record.get("id")
    item = Item(str(count if identifier is None else identifier), word.strip(), sentence)
    if (offset := record.get("offset")) not in (None, ""):
        if not re.fullmatch(r"\d+(\.0+)?", str(offset)):
            raise source.error(f"the offset {offset!r} is not a whole number", line)
        item.place = place_at(sentence, int(float(offset)), item.word)
        if item.place is None:
            raise source.error(
                f'"{word}" is not at offset {offset}', line, "offsets count characters from 0"
            )
    return item


def place_at(sentence: str, offset: int, word: str) -> Place | None:
    """The place of a word, or of a longer form of it, that starts at a character offset."""
    before, rest, word = (
        unicodedata.normalize("NFC", text) for text in (sentence[:offset], sentence[offset:], word)
    )
    found = re.match(re.escape(word) + r"\w*", rest, re.IGNORECASE)
    return Place(before + rest, len(before), len(before) + found.end()) if found else None
