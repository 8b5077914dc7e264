"""What a headword's steps come to: its senses in order, with their names and people's labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from parvec.errors import ParvecError, did_you_mean
from parvec.models.encoder.spelling import definition_text
from parvec.models.masked.adapter import TAGS
from parvec.progress import some_of
from parvec.schema.steps import (
    Addition,
    Choice,
    Cut,
    Definition,
    Entry,
    Labels,
    Marking,
    Merge,
    Naming,
    Order,
)
from parvec.senses.occurrences import ANY_TAG
from parvec.text.slots import Place

_TRAINING_LINES, _SHOWN_LINES = 40, 300  # of a rule, which may label any number


@dataclass
class Sense:
    id: str
    name: str | None = None
    gloss: str | None = None
    pos: str | None = None  # that a person or a dictionary has stated
    excluded: bool = False

    @property
    def tag(self) -> str:
        return str(self.pos) if self.pos in TAGS else ANY_TAG


class Text(NamedTuple):
    """A dictionary's gloss or example, which the encoder reads as it reads an occurrence."""

    sense_id: str
    place: Place
    is_gloss: bool = False


class Label(NamedTuple):
    sense_id: str
    by_rule: bool
    by: str | None


class Event(NamedTuple):
    """One step's entries about the headword, and who took it."""

    entries: list[Entry]
    by: str | None = None


def rule_sample(lines: list[int]) -> list[int]:
    """Those of a rule's lines that train the classifier."""
    return lines[:: len(lines) // _TRAINING_LINES + 1]


class History:
    def __init__(self, headword: str, events: Sequence[Event]) -> None:
        self.headword = headword
        self.events = list(events)
        self.labels: dict[int, Label] = {}
        self.examples: dict[int, str] = {}  # the sense in which each line of the sample was found
        self.is_cut = False
        self.definitions: dict[str, Definition] = {}
        self.dictionary_order: list[str] = []
        self.choices: dict[int, Choice] = {}
        self._order: list[str] = []
        self._found: dict[int, str] = {}  # lines that were grouped with no help from a dictionary
        self._senses: dict[str, Sense] = {}
        self._merged: dict[str, str] = {}
        self._named: set[str] = set()
        for entries, by in events:
            for entry in entries:
                self._follow(entry, by)
        self.labels = {
            line: label._replace(sense_id=self.standing(label.sense_id))
            for line, label in self.labels.items()
        }
        self.examples = {line: self.standing(sense) for line, sense in self.examples.items()}
        with_lines = {label.sense_id for label in self.labels.values()} | {*self.examples.values()}
        shown = with_lines | set(map(self.standing, self.definitions))
        first = [self.standing(sense) for sense in self._order if sense not in self._merged]
        ordered = (self._senses.get(sense) for sense in dict.fromkeys([*first, *self._senses]))
        self.senses = [sense for sense in ordered if sense and sense.id in shown]
        self.senses.sort(key=lambda sense: sense.excluded)

    def _follow(self, entry: Entry, by: str | None) -> None:
        match entry:
            case Labels(sense_id=None):
                for line in entry.lines:
                    self.labels.pop(line, None)
            case Labels(sense_id=str(sense_id)):
                self.labels |= dict.fromkeys(entry.lines, Label(sense_id, entry.by_rule, by))
                sense = self._sense(sense_id)
                if sense_id not in self._named:
                    sense.name = entry.name or sense.name
            case Naming():
                sense = self._sense(entry.sense_id)
                if entry.name is not None:
                    sense.name = entry.name or None
                    self._named.add(sense.id)
                if entry.name == "":
                    self.definitions.pop(sense.id, None)
                if entry.gloss is not None:
                    sense.gloss = entry.gloss or None
            case Merge():
                self._merged[entry.sense_id] = self._sense(entry.into).id
            case Cut():
                self.is_cut = True
                self.examples = {line: sense for sense, lines in entry.groups for line in lines}
                found = {sense: self._sense(sense) for sense, _ in entry.groups}
                self._senses = found | self._senses
                self._found |= {n: s for n, s in self.examples.items() if s not in self.definitions}
            case Addition():
                self.examples |= dict.fromkeys(entry.lines, self._sense(entry.sense_id).id)
                if entry.sense_id not in self.definitions:
                    self._found |= dict.fromkeys(entry.lines, entry.sense_id)
            case Definition():
                self.definitions[self._sense(entry.sense_id).id] = entry
                self.is_cut &= not (entry.text or entry.examples)
            case Order():
                self._order = entry.sense_ids
                if entry.by_dictionary:
                    self.dictionary_order = entry.sense_ids
            case Marking():
                sense = self._sense(entry.sense_id)
                if entry.pos is not None:
                    sense.pos = entry.pos or None
                if entry.excluded is not None:
                    sense.excluded = entry.excluded
            case Choice():
                self.choices |= dict.fromkeys(entry.lines, entry)

    def _sense(self, sense_id: str) -> Sense:
        return self._senses.setdefault(sense_id, Sense(sense_id))

    def sense(self, sense_id: str) -> Sense:
        return self._senses[self.standing(sense_id)]

    def has(self, sense_id: str) -> bool:
        """A sense goes with the last of its labels, unless it was found in the corpus."""
        return any(sense.id == self.standing(sense_id) for sense in self.senses)

    def standing(self, sense_id: str) -> str:
        """The sense itself, or the one into which it has been merged."""
        for _ in self._merged:
            sense_id = self._merged.get(sense_id, sense_id)
        return sense_id

    @property
    def written(self) -> str | None:
        """The headword as a dictionary writes it."""
        words = (definition.word for definition in self.definitions.values())
        return next((word for word in words if word.lower() == self.headword.lower()), None)

    def has_had(self, sense_id: str) -> bool:
        return sense_id in self._senses

    @property
    def excluded(self) -> list[str]:
        """The ids of the groups that are marked as not senses."""
        return [sense.id for sense in self.senses if sense.excluded]

    def is_claimed(self, sense_id: str) -> bool:
        """Whether a person or a dictionary has said what it is."""
        sense = self._senses.get(sense_id)
        return bool(sense and (sense.name or sense.excluded or sense_id in self.definitions))

    @cached_property
    def vouched(self) -> dict[int, str]:
        """The senses of the lines that people labelled, and of the groups that they claimed."""
        found = {line: self.standing(sense) for line, sense in self._found.items()}
        claimed = {line: sense for line, sense in found.items() if self.is_claimed(sense)}
        return claimed | {line: label.sense_id for line, label in self.labels.items()}

    @cached_property
    def texts(self) -> dict[int, Text]:
        """By ids that no line has."""
        texts = []
        for each in self.definitions.values():
            if each.text:
                place = Place(definition_text(each.word, each.text), 0, len(each.word))
                texts.append(Text(each.sense_id, place, is_gloss=True))
            for example in each.examples:
                start, end = len(example["before"]), len(example["before"] + example["target"])
                whole = example["before"] + example["target"] + example["after"]
                texts.append(Text(each.sense_id, Place(whole, start, end)))
        return {-number: text for number, text in enumerate(texts, 1)}

    def then(self, *entries: Entry) -> "History":
        return History(self.headword, [*self.events, Event(list(entries))])

    def named(self, name: str) -> Sense | None:
        """A name that differs from a known one only in its capitals is that one."""
        same = (s for s in self.senses if s.name and s.name.casefold() == name.casefold())
        return min(same, key=lambda sense: sense.name != name, default=None)

    def lacks(self, name: str) -> ParvecError:
        names = [sense.name for sense in self.senses if sense.name]
        known = f"it has: {some_of(names)}" if names else "LABEL gives names"
        hint = did_you_mean(name, names) or known
        return ParvecError(f'"{self.headword}" has no sense "{name}"', hint)

    def witnesses(self) -> list[int]:
        """The lines that show a sense though no sample may have them: labelled ones, and rare ones."""
        entries = [entry for event in self.events for entry in event.entries]
        cuts = [place for place, entry in enumerate(entries) if isinstance(entry, Cut)]
        rare = (e.lines for e in entries[max(cuts, default=0) :] if isinstance(e, Addition))
        found = [line for lines in rare for line in lines]
        ruled = Counter[str]()
        for line, label in self.labels.items():
            ruled[label.sense_id] += label.by_rule
            if not label.by_rule or ruled[label.sense_id] <= _SHOWN_LINES:
                found.append(line)
        return found

    @property
    def is_edited(self) -> bool:
        return any(event.by for event in self.events)

    def training_events(self) -> Iterator[list[Entry]]:
        """Without the labels that were taken away, and with an even sample of a rule's."""
        for entries, _ in self.events:
            yield list(map(self._for_training, entries))

    def _for_training(self, entry: Entry) -> Entry:
        """A dictionary's texts are groups of every cut, so a sense with no line yet can get one."""
        if isinstance(entry, Cut):
            texts = [(text.sense_id, [line]) for line, text in self.texts.items()]
            return replace(entry, groups=[*entry.groups, *texts])
        return self._thinned(entry) if isinstance(entry, Labels) else entry

    def _thinned(self, entry: Labels) -> Labels:
        lines = rule_sample(entry.lines) if entry.by_rule else entry.lines
        is_kept = entry.sense_id is not None
        return replace(entry, lines=[line for line in lines if is_kept and line in self.labels])

    def training_lines(self) -> list[int]:
        """Those whose embeddings the classifier needs."""
        entries = (entry for event in self.training_events() for entry in event)
        labelled = (line for entry in entries if isinstance(entry, Labels) for line in entry.lines)
        return sorted({*labelled, *self.examples})
