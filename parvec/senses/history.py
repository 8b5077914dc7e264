"""What a headword's steps come to: its senses in order, with their names and people's labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from parvec.errors import ParvecError, did_you_mean
from parvec.progress import some_of
from parvec.schema.steps import Addition, Cut, Entry, Labels, Merge, Naming

_TRAINING_LINES, _SHOWN_LINES = 40, 300  # of a rule, which may label any number


@dataclass
class Sense:
    id: str
    name: str | None = None
    gloss: str | None = None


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
        self.senses = [sense for sense in self._senses.values() if sense.id in with_lines]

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
                if entry.gloss is not None:
                    sense.gloss = entry.gloss or None
            case Merge():
                self._merged[entry.sense_id] = self._sense(entry.into).id
            case Cut():
                self.is_cut = True
                self.examples = {line: sense for sense, lines in entry.groups for line in lines}
                found = {sense: self._sense(sense) for sense, _ in entry.groups}
                self._senses = found | self._senses
            case Addition():
                self.examples |= dict.fromkeys(entry.lines, self._sense(entry.sense_id).id)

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
            yield [self._thinned(e) if isinstance(e, Labels) else e for e in entries]

    def _thinned(self, entry: Labels) -> Labels:
        lines = rule_sample(entry.lines) if entry.by_rule else entry.lines
        is_kept = entry.sense_id is not None and self.has(entry.sense_id)
        return replace(entry, lines=[line for line in lines if is_kept and line in self.labels])

    def training_lines(self) -> list[int]:
        """Those whose embeddings the classifier needs."""
        entries = (entry for event in self.training_events() for entry in event)
        labelled = (line for entry in entries if isinstance(entry, Labels) for line in entry.lines)
        return sorted({*labelled, *self.examples})
