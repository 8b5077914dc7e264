"""What the compiler hands back: plain data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from parvec.errors import Span
from parvec.query.question import Headword, Senses
from parvec.query.ranking import Ranking
from parvec.query.sql import Sql


class Basis(NamedTuple):
    """The contexts that an answer rests on."""

    headword: Headword
    among: Sql | None = None  # their ids, unless they are the store's whole sample
    reliable: Sql | bool = False
    matching: Sql | None = None  # the lines that they stand for, unless those are all


class Draw(NamedTuple):
    """Lines that need their vectors, whether or not the store's own sample has them."""

    targets: list[str]
    lines: Sql  # a query with a `context_id`
    senses: Senses | None = None  # in which they must also be placed


class Grouping(NamedTuple):
    """Lines of many words, whose own senses are to be found and put in a temporary `table`."""

    lines: Sql  # a query with a `_target` and a `_context`
    table: str


class Labelling(NamedTuple):
    """What to record of the lines that a plan's query lists."""

    headword: Headword
    name: str | None  # None takes their labels away
    gloss: str | None
    ids: dict[int, Span | None]  # that were typed, and must all be among those lines
    renames: bool  # the lines are all those of a sense
    described: Sql | None = None  # a query for the words of the sense that a number stands for


class Review(NamedTuple):
    """The most telling of some lines are to be listed in the variable `_review`."""

    senses: Senses
    lines: Sql
    top: int


@dataclass(frozen=True)
class Plan:
    """A query that runs as it is, and what must be done before and after it."""

    query: Sql
    vectors: list[str] = field(default_factory=list)  # targets that need their vectors
    drawn: list[Draw] = field(default_factory=list)
    basis: Basis | None = None
    ranking: Ranking | None = None  # the same question, for the engine to answer as it does many
    has_buckets: bool = False  # its rows count the `contexts` and `documents` of each `bucket`
    lists_senses: Senses | None = None  # its rows are these
    has_verdicts: bool = False  # its rows say whether each has `changed`
    grouping: Grouping | None = None
    review: Review | None = None
    labelling: Labelling | None = None
    undoes: bool = False
    # If there is one, it makes the real plan from the rows of the query.
    then: Callable[[pl.DataFrame], "Plan"] | None = None
    uses_method: bool = True
    uses_where: bool = True
