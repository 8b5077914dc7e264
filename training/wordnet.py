"""Reads WordNet 3.0 from its archive: synsets, their definitions, and how near two are."""

import re
import tarfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

_FILES = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
_OF_SENSE_KEY = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
# Hypernym, verb group, similar adjective, see also, derived form, pertainym.
_CLOSE_RELATIONS = {"@", "$", "&", "^", "+", "\\"}


class Sense(NamedTuple):
    lemma: str
    synset: str  # its part of speech and offset, as in n06330262

    @property
    def pos(self) -> str:
        return self.synset[0]


class Synset(NamedTuple):
    definition: str
    examples: list[str]
    supersense: int
    relatives: frozenset[str]  # itself too


class WordNet:
    def __init__(self, archive: Path) -> None:
        with tarfile.open(archive) as files:
            texts = {
                Path(member.name).name: files.extractfile(member).read().decode()
                for member in files
                if member.isfile()
            }
        self.synsets = dict(
            _synset(line, pos)
            for name, pos in _FILES.items()
            for line in texts[f"data.{name}"].splitlines()
            if not line.startswith(" ")
        )
        self.by_key: dict[str, Sense] = {}
        self.senses: dict[str, list[Sense]] = defaultdict(list)
        for line in texts["index.sense"].splitlines():
            key, offset, *_ = line.split()
            lemma, kind = key.split("%")
            self.by_key[key] = sense = Sense(lemma, _OF_SENSE_KEY[kind[0]] + offset)
            if sense not in self.senses[lemma]:
                self.senses[lemma].append(sense)

    def nearness(self, one: Sense, other: Sense) -> float:
        """Of two senses of a lemma: 1 if they are the same, and 0 if nothing relates them."""
        if one == other:
            return 1
        first, second = self.synsets[one.synset], self.synsets[other.synset]
        if first.relatives & second.relatives:
            return 0.5 if one.pos == other.pos else 0.25
        return 0.25 if first.supersense == second.supersense and one.pos in "nv" else 0


def _synset(line: str, pos: str) -> tuple[str, Synset]:
    fields, gloss = line.split(" | ", 1)
    offset, supersense, *_ = fields.split()
    relatives = {
        kind.replace("s", "a") + target
        for relation, target, kind in re.findall(r"(\S+) (\d{8}) ([nvasr]) [0-9a-f]{4}", fields)
        if relation in _CLOSE_RELATIONS
    }
    definition, examples = gloss.split('"')[0].strip(" ;:"), re.findall(r'"([^"]+)"', gloss)
    name = pos + offset
    return name, Synset(definition, examples, int(supersense), frozenset({name, *relatives}))
