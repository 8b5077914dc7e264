"""Answers rankings, reading each word's vectors once. A statement is a batch of one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import polars as pl

from parvec.engine.model_calls import ModelCalls
from parvec.engine.session_cache import SessionCache
from parvec.engine.vector_provider import VectorProvider
from parvec.progress import Progress
from parvec.query.ranking import Ranking, together
from parvec.query.sql import render
from parvec.schema.scripts import is_core
from parvec.store.database import Database

_AT_ONCE = 20
_ROWS = {"_turn": pl.Int32, "word": pl.String, "score": pl.Float64}


class Rankings:
    def __init__(
        self,
        database: Database,
        cache: SessionCache,
        calls: ModelCalls,
        vector_provider: VectorProvider,
    ) -> None:
        self._database, self._cache, self._calls, self._vector_provider = (
            database,
            cache,
            calls,
            vector_provider,
        )

    def answers(self, rankings: Sequence[Ranking]) -> Iterator[tuple[int, pl.DataFrame]]:
        """Each ranking's index, with its rows of `word` and `score`, in any order of rankings."""
        self._vector_provider.ensure_vectors(
            target
            for ranking in rankings
            if ranking.ranker.needs_contexts
            for target in ranking.question.headword.targets
        )
        with Progress("Answering", len(rankings)) as progress:
            for indices in _groups(rankings):
                group = [rankings[index] for index in indices]
                distinct = [ranking for i, ranking in enumerate(group) if ranking not in group[:i]]
                frames = self._together(distinct)
                for index, ranking in zip(indices, group, strict=True):
                    yield index, frames[distinct.index(ranking)]
                progress.advance(len(indices))

    def with_written(self, answers: pl.DataFrame) -> pl.DataFrame:
        """Adds what `_as_written` gives for each `word`, without a read of the store each time."""
        sql = "SELECT _word, _written FROM _spelt_words WHERE _written <> _word"
        known = self._cache.get(sql, lambda: self._database.frame(sql).sort("_word"))
        places = known["_word"].search_sorted(answers["word"])
        near = known[places.filter(places < len(known))].unique()
        return answers.with_columns(written=pl.col("word").replace(near["_word"], near["_written"]))

    def _together(self, rankings: list[Ranking]) -> list[pl.DataFrame]:
        held, query = together([_with_turn(r, turn) for turn, r in enumerate(rankings)])
        if not is_core(sql := render(query)):
            self._database.load()
        self._cache.hold(held)
        with self._calls.prepared(rankings):
            if all(ranking.listing for ranking in rankings):
                # As tuples, because an Arrow result is planned twice.
                rows = pl.DataFrame(self._database.rows(sql), _ROWS, orient="row")
                rows = rows.sort("score", "word", descending=[True, False], nulls_last=True)
            else:
                rows = self._database.frame(sql).cast(pl.Schema(_ROWS))
        parts = rows.partition_by("_turn", as_dict=True, include_key=False)
        return [parts.get((turn,), rows.drop("_turn").clear()) for turn in range(len(rankings))]


def _groups(rankings: Sequence[Ranking]) -> Iterator[list[int]]:
    """The indices of rankings that one query can answer."""

    def shared(index: int) -> object:
        question = rankings[index].question
        return rankings[index].ranker, question.headword, question.among, question.context is None

    by_word = sorted(range(len(rankings)), key=lambda i: rankings[i].question.headword.name)
    for _, alike in groupby(by_word, shared):
        indices = list(alike)
        yield from (indices[i : i + _AT_ONCE] for i in range(0, len(indices), _AT_ONCE))


def _with_turn(ranking: Ranking, turn: int) -> Ranking:
    if (context := ranking.question.context) is None:
        return ranking
    return replace(ranking, question=replace(ranking.question, context=replace(context, turn=turn)))
