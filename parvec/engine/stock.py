"""Sees to it that the words of a question have their vectors."""

from collections.abc import Callable, Iterable

import polars as pl

from parvec.engine.memo import Memo
from parvec.engine.model_calls import ModelCalls
from parvec.errors import ParvecError
from parvec.ingest.sampling import missing_of, shortfall
from parvec.models.protocol import LanguageModel
from parvec.models.registry import kind_of
from parvec.progress import counted, log
from parvec.store.database import Database

_WORTH_A_CHECK = 100_000  # contexts, beyond which the free disk is checked first
_Vectorise = Callable[[Database, pl.DataFrame, LanguageModel], None]


class Stock:
    def __init__(self, database: Database, memo: Memo, calls: ModelCalls) -> None:
        self._database, self._memo, self._calls = database, memo, calls

    def ensure_vectors(self, targets: Iterable[str]) -> None:
        """Computes whatever these targets lack of their sample."""
        database = self._database
        unchecked = sorted({t for t in targets if ("whole", t) not in self._memo.facts})
        if not unchecked or not kind_of(database.manifest).reads_text:
            return
        while len(due := shortfall(database, unchecked)):
            from parvec.ingest.vectorise import vectorise_now

            self._compute(vectorise_now, due, int(due["short"].sum()))
        self._memo.facts.update({("whole", target): True for target in unchecked})

    def ensure_drawn(self, targets: list[str], lines: str) -> None:
        """The same, and then the vectors of the targets' lines that a query lists."""
        if not targets or not kind_of(self._database.manifest).reads_text:
            return
        if ("drawn", lines) in self._memo.facts:
            return
        self._database.load()
        listed = self._database.frame(f"SELECT context_id FROM ({lines}\n)")
        while True:
            self.ensure_vectors(targets)  # first, so that no line of the store's sample is "drawn"
            if (due := missing_of(self._database, targets, listed)).is_empty():
                break
            from parvec.ingest.vectorise import vectorise_drawn

            self._compute(vectorise_drawn, due, len(due))
        self._memo.facts["drawn", lines] = True

    def _compute(self, vectorise: _Vectorise, due: pl.DataFrame, total: int) -> None:
        from parvec.ingest.vectorise import check_room

        database = self._database
        model, version = self._calls.model, database.version
        if total > _WORTH_A_CHECK:
            check_room(database.folder, database.manifest, total)
        else:
            log.info("computing the vectors of %s", counted(total, "context"))
        vectorise(database, due, model)  # it stops early if another writer commits
        database.refresh()
        if version == database.version:
            raise ParvecError(
                "the store is damaged: its word counts do not match its text", "run `parvec check`"
            )
