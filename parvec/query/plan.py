"""What the compiler asks about a store, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from parvec.query.sql import Sql
from parvec.query.syntax import Reference, Target


@dataclass(frozen=True)
class Headword:
    """The targets whose contexts answer a question."""

    name: str
    targets: list[str]
    tagged_lemma: str | None = None  # only occurrences that the input gave this lemma count

    @property
    def argument(self) -> str | list[str]:
        return self.targets[0] if len(self.targets) == 1 else self.targets


@dataclass(frozen=True)
class Context:
    """One place: `word` in `sentence`, or the stored context `id`."""

    word: str | None
    before: list[str]
    after: list[str]
    sentence: str | None = None
    id: int | None = None


class Lookup(Protocol):
    """Each method raises a `ParvecError`, with the span that it was given, if it has no answer."""

    @property
    def neural(self) -> bool: ...

    def word(self, target: Target) -> str:
        """As the store would spell it, whether or not it has it."""

    def headword(self, target: Target) -> Headword: ...

    def locate(
        self, target: Target | None, reference: Reference, needs_vector: bool = True
    ) -> Context: ...

    def headword_at(self, target: Target, context: Context) -> Headword:
        """The headword for a context, in which the target may be inflected."""

    def require_trained(self, name: str, headword: Headword | None = None) -> None: ...


@dataclass
class Plan:
    """A query, and what must be done before and after it is run."""

    query: Sql
    vectors: list[str] = field(default_factory=list)  # targets that need their vectors
    vectors_of: Sql | None = None  # a query that lists more of them
    senses: tuple[Headword, int] | None = None  # senses that must have been found, and their k
    hot: dict[str, Sql] = field(default_factory=dict)  # tables that make `hot_query` quick
    hot_query: Sql | None = None
    # Queries that are seldom wanted: the numbers of contexts used, stored and occurring; and each
    # context's part in each word's score.
    basis: Callable[[], Sql] | None = None
    parts: Callable[[], Sql] | None = None
    headword: Headword | None = None
    as_lemmas: bool = False
    scripts: bool = True  # whether it needs more than the core macros
