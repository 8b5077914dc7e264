"""A parsed statement."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from parvec.errors import Span
from parvec.text.slots import Place


class Typed(NamedTuple):
    """A word, a sentence or a stretch of SQL, and where the user typed it."""

    text: str
    span: Span | None = None


class Target(NamedTuple):
    text: str
    span: Span | None = None
    lemma: bool = False


class Reference(NamedTuple):
    """A context: a sentence, a known place in one, or the id of a stored one."""

    value: str | Place | int
    span: Span | None = None
    vector: Mapping[str, float] | None = None  # that an item brings


class Setting(NamedTuple):
    name: Typed
    value: Any
    span: Span | None = None


class SortKey(NamedTuple):
    name: Typed
    descending: bool = False


@dataclass
class Statement:
    verb: str
    explain: bool = False
    targets: list[Target] = field(default_factory=list)
    contexts: list[Reference] = field(default_factory=list)  # after IN or LIKE
    owner: Target | None = None  # after FOR
    near: Target | None = None
    fitting: Typed | None = None
    sense: int | str | None = None  # its number or its name
    name: Typed | None = None  # after AS
    joins: int | str | None = None  # AS SENSE
    splits: bool = False
    was: list[str | None] | None = None
    afresh: bool = False
    step: int | None = None
    removes: bool = False  # AS NULL
    gloss: Typed | None = None
    position: int | None = None
    pos: Typed | None = None
    membership: str | None = None  # EXCLUDE or INCLUDE
    verdict: str | None = None  # CHOOSE, REJECT or RESET
    shortened: Typed | None = None  # after CHOOSE
    top: int | None = None
    sample: int | None = None
    show: list[Typed] = field(default_factory=list)
    using: Typed | None = None
    settings: list[Setting] = field(default_factory=list)
    as_lemmas: bool = False
    into: Typed | None = None
    ids: list[Reference] = field(default_factory=list)  # of lines, in place of a target
    matching: Typed | None = None
    sort: list[SortKey] = field(default_factory=list)
    around: int | None = None
    offset: int | None = None
    between: list[Typed] = field(default_factory=list)
    where: Typed | None = None
    by: Typed | None = None
    against: Typed | None = None

    @property
    def sql(self) -> list[Typed]:
        """The parts that the user wrote in SQL."""
        parts = (self.where, self.by, self.against, *self.between, *self.show)
        return [part for part in parts if part] + [key.name for key in self.sort]
