"""The lines that a question about senses counts, and its sample of them."""

import polars as pl

from parvec.engine.session_cache import SessionCache
from parvec.query import samples
from parvec.query.question import Headword
from parvec.query.sql import render
from parvec.query.user_sql import Expression
from parvec.store.database import Database

_KEPT = 8  # populations


class Populations:
    def __init__(self, database: Database, cache: SessionCache) -> None:
        self._database, self._cache = database, cache

    def of_headword(
        self,
        headword: Headword,
        size: int | None = None,
        where: Expression | None = None,
        by: Expression | None = None,
        reference: Expression | None = None,
    ) -> pl.DataFrame:
        """The rows of `_draw` for all the lines that pass WHERE, each with its `target`."""
        sql = render(samples.for_senses(headword, size, where, by, reference))
        self._database.load()
        if where or by:  # the user's SQL may read tables of their own
            return self._database.frame(sql)
        latest = self._cache.of_text("populations", dict[str, pl.DataFrame])
        latest[sql] = latest.pop(sql) if sql in latest else self._database.frame(sql)
        for oldest in list(latest)[:-_KEPT]:
            del latest[oldest]
        return latest[sql]
