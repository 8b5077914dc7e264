"""What the compiler hands back: plain data."""

from dataclasses import dataclass, field
from typing import NamedTuple

from parvec.query.question import Headword
from parvec.query.ranking import Ranking
from parvec.query.sql import Sql


class Basis(NamedTuple):
    """The contexts that an answer rests on."""

    headword: Headword
    among: Sql | None = None
    reliable: Sql | bool = False


class Senses(NamedTuple):
    headword: Headword
    k: int  # 0 if parvec is to choose


@dataclass(frozen=True)
class Plan:
    """A query that runs as it is, and what must be done before and after it."""

    query: Sql
    vectors: list[str] = field(default_factory=list)  # targets that need their vectors
    vectors_of: Sql | None = None  # a query that lists more of them
    senses: Senses | None = None  # that must have been found
    basis: Basis | None = None
    ranking: Ranking | None = None  # the same question, for the engine to answer as it does many
    has_buckets: bool = False  # its rows count the `contexts` and `documents` of each `bucket`
    uses_method: bool = True
    uses_where: bool = True
