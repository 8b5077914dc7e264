"""What the compiler hands back: plain data."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import polars as pl

from parvec.query.question import Headword
from parvec.query.rankers.ranker import Ranker
from parvec.query.ranking import Ranking
from parvec.query.sql import Sql, literal_rows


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


@dataclass(frozen=True)
class Plan:
    """A query that runs as it is, and what must be done before and after it."""

    query: Sql
    vectors: list[str] = field(default_factory=list)  # targets that need their vectors
    drawn: list[Draw] = field(default_factory=list)
    basis: Basis | None = None
    ranking: Ranking | None = None  # the same question, for the engine to answer as it does many
    rows: pl.DataFrame | None = None  # those of the query, if a handler has worked them out
    uses_method: bool = True
    uses_where: bool = True
    used_settings: tuple[str, ...] = ()  # that leave no trace in the query

    @classmethod
    def of(cls, rows: pl.DataFrame, ranker: Ranker) -> Self:
        return cls(literal_rows(rows), rows=rows, uses_method=False, used_settings=ranker.given)

    def ignoring(self, *settings: str) -> Self:
        return replace(self, used_settings=tuple(set(self.used_settings) - set(settings)))
