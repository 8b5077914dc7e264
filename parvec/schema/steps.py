"""The steps by which a word's senses came to be as they are, as docs/store.md describes them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, TypedDict, TypeVar, get_args


@dataclass(frozen=True)
class Labels:
    """A person says that some occurrences have a sense; with no sense, takes their labels away."""

    headword: str
    sense_id: str | None
    name: str | None  # of the sense at the time, which holds if its naming is undone
    lines: list[int]
    by_rule: bool = False


@dataclass(frozen=True)
class Naming:
    """None leaves a name or a gloss as it is, and empty text takes it away."""

    headword: str
    sense_id: str
    name: str | None = None
    gloss: str | None = None


@dataclass(frozen=True)
class Merge:
    headword: str
    sense_id: str
    into: str


@dataclass(frozen=True)
class Cut:
    """The senses are found afresh. Each group is a sense's id, and the sample's lines of it."""

    headword: str
    groups: list[tuple[str, list[int]]]


@dataclass(frozen=True)
class Addition:
    """One more sense is found, among lines that fitted none."""

    headword: str
    sense_id: str
    lines: list[int]


class Quotation(TypedDict):
    before: str
    target: str
    after: str
    source: str | None


@dataclass(frozen=True)
class Definition:
    """What a dictionary says of a sense. The headword's senses are then looked for again."""

    headword: str
    sense_id: str
    key: str  # the sense's id in the file, if it has one there
    word: str  # the headword as the file writes it
    title: str | None  # the file's name and gloss, which a `Naming` gives to the sense
    pos: str | None
    text: str | None
    examples: list[Quotation]

    def is_like(self, other: "Definition") -> bool:
        """Whether the two are one sense of a file, at different times."""
        if self.key and other.key:
            return self.key == other.key
        return bool(self.title) and str(self.title).casefold() == str(other.title).casefold()


@dataclass(frozen=True)
class Order:
    """These senses come first."""

    headword: str
    sense_ids: list[str]
    by_dictionary: bool = False


@dataclass(frozen=True)
class Marking:
    """None leaves a thing as it is. An excluded group is not a sense, and is in no entry."""

    headword: str
    sense_id: str
    pos: str | None = None
    excluded: bool | None = None


@dataclass(frozen=True)
class Choice:
    """Some lines are to be examples, or are not; with None, parvec decides again."""

    headword: str
    lines: list[int]
    is_example: bool | None
    shortened: Quotation | None = None


@dataclass(frozen=True)
class EntryOfFormat2:
    """One name, given to some lines of a form or a lemma."""

    headword: str
    is_lemma: bool
    targets: list[str]
    name: str | None
    gloss: str | None
    how: str  # "line", "rule", or "sense" for the lines that came with a cluster
    lines: list[int]


Entry = Labels | Naming | Merge | Cut | Addition | Definition | Order | Marking | Choice
_KINDS: dict[str, Any] = {kind.__name__.lower(): kind for kind in get_args(Entry)}


@dataclass(frozen=True)
class Anchor:
    """What it takes to find a line again, once its id is of no use."""

    line: int  # as the entries know it
    source: str
    word: str
    text: str  # of its sentence
    start: int
    end: int
    copy: int = 1  # which of the `copies` of that sentence it was, when its source's text went
    copies: int = 1


@dataclass(frozen=True)
class Step:
    """What one statement, or one table of labels, did. Its id is its place, from 1."""

    entries: list[Entry | EntryOfFormat2]
    by: str | None  # None where parvec records the senses that it found, which nobody can undo
    at: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}")
    undone: bool = False
    anchors: list[Anchor] = field(default_factory=list)


AnyEntry = TypeVar("AnyEntry", bound=Entry | EntryOfFormat2)


def lines_of(entry: Entry | EntryOfFormat2) -> list[int]:
    if isinstance(entry, Cut):
        return [line for _, lines in entry.groups for line in lines]
    return list(getattr(entry, "lines", ()))


def moved(entry: AnyEntry, moves: Mapping[int, int]) -> AnyEntry:
    """The entry with the ids that its lines have now. Every kind but `Cut` has them in `lines`."""

    def now(lines: list[int]) -> list[int]:
        return [moves.get(line, line) for line in lines]

    if not moves or moves.keys().isdisjoint(lines_of(entry)):
        return entry
    changes: dict[str, Any] = {"lines": now(lines_of(entry))}
    if isinstance(entry, Cut):
        changes = {"groups": [(sense_id, now(lines)) for sense_id, lines in entry.groups]}
    return replace(entry, **changes)


def new_sense_id(headword: str, *origin: object) -> str:
    """Whoever finds the same sense gives it the same id, with no need to agree on a counter."""
    return f"{headword}.{hashlib.sha256(repr(origin).encode()).hexdigest()[:6]}"


def entry_to_json(entry: Entry | EntryOfFormat2) -> dict[str, Any]:
    kind = type(entry).__name__.lower()
    return {"kind": kind} | vars(entry) if kind in _KINDS else vars(entry)


def entry_from_json(data: dict[str, Any]) -> Entry | EntryOfFormat2:
    if "kind" not in data:
        return EntryOfFormat2(**data)
    entry: Entry = _KINDS[data["kind"]](**{key: data[key] for key in data if key != "kind"})
    return entry
