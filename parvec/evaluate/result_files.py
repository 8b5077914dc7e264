"""The answers to a file of items: as rows, or as the result files of word2parvec and SemEval."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from parvec.engine.engine import Engine
from parvec.engine.items import pose_all, warn_of_lacking
from parvec.errors import ParvecError, unknown
from parvec.evaluate.guesses import best_first, best_lemmas
from parvec.evaluate.items import Item
from parvec.interchange.subvecs import Instance
from parvec.progress import counted, log, some_of
from parvec.query.rankers.ranker import Ranker
from parvec.query.ranking import Ranking

_ROWS = {"id": pl.String, "rank": pl.Int64, "word": pl.String, "score": pl.Float64}


@dataclass
class Batch:
    engine: Engine
    items: Sequence[Item | ParvecError]
    ranker: Ranker
    top: int
    skip_bad: bool

    def rows(self) -> pl.DataFrame:
        found = {index: scores.rows() for index, _, _, scores in self._answers(listed=True)}
        rows = [
            (item.id, rank, word, score)
            for index, item in enumerate(self.items)
            if isinstance(item, Item)
            for rank, (word, score) in enumerate(found.get(index, ()), 1)
        ]
        return self.engine.rankings.with_written(pl.DataFrame(rows, _ROWS, orient="row"))

    def lines(self, file_format: str) -> list[str]:
        if file_format not in _WRITERS:
            raise unknown("format", file_format, _WRITERS)
        write = _WRITERS[file_format]
        found = {index: write(self, *answer) for index, *answer in self._answers(listed=False)}
        return [line for index in sorted(found) for line in found[index]]

    def _answers(self, listed: bool) -> Iterator[tuple[int, Item, Ranking, pl.DataFrame]]:
        items = {i: item for i, item in enumerate(self.items) if isinstance(item, Item)}
        requests = [item.request() if isinstance(item, Item) else item for item in self.items]
        posed = pose_all(self.engine, requests, self.ranker, self.top, self.skip_bad)
        indices = list(posed)
        rankings = [r if listed else replace(r, listing=None) for r in posed.values()]
        unanswered = []
        for turn, scores in self.engine.rankings.answers(rankings):
            unanswered += [indices[turn]] * scores.is_empty()
            yield indices[turn], items[indices[turn]], rankings[turn], scores
        warn_of_lacking(self.engine, rankings)
        if unanswered:
            ids = [items[index].id for index in sorted(unanswered)]
            log.warning("no answer for %s (%s)", counted(len(ids), "item"), some_of(ids))


def _parvecs(batch: Batch, item: Item, ranking: Ranking, scores: pl.DataFrame) -> list[str]:
    """word2parvec leaves nothing out, not even the target."""
    instance = item.instance
    if instance is None:
        assert ranking.question.context is not None
        before, after = ranking.question.context.sides
        instance = Instance(
            item.name, item.id, len(before), [*before, ranking.question.word, *after]
        )
    marked = list(instance.tokens)
    marked[instance.position] = f"__{marked[instance.position]}__"
    entries = (f"{word} {score:.5f}" for word, score in best_first(scores, batch.top))
    return [f"INSTANCE\t{instance.line(marked)}\n", "\t".join(["PARVEC", *entries]) + "\n"]


def _semeval(
    separator: str, top: int, batch: Batch, item: Item, ranking: Ranking, scores: pl.DataFrame
) -> list[str]:
    language = batch.engine.database.manifest.text.language
    lemmas = best_lemmas(item, ranking.question.word, scores, top, language)
    return [f"{item.name} {item.id} {separator} {';'.join(lemmas)}\n"]


_WRITERS: dict[str, Callable[..., list[str]]] = {
    "parvecs": _parvecs,
    "best": partial(_semeval, "::", 1),
    "oot": partial(_semeval, ":::", 10),
}
