"""Sees to it that the words of a question have their vectors."""

from collections.abc import Callable, Iterable
from functools import partial

import polars as pl

from parvec.engine.model_calls import ModelCalls
from parvec.engine.session_cache import SessionCache
from parvec.errors import ParvecError
from parvec.ingest.sampling import missing_contexts, missing_of, shortfall
from parvec.models.protocol import LanguageModel
from parvec.models.registry import kind_of
from parvec.progress import counted, log
from parvec.schema.tables import DRAWN
from parvec.store.database import Database

_WORTH_A_CHECK = 100_000  # contexts, beyond which the free disk is checked first
_Vectorise = Callable[[Database, pl.DataFrame, LanguageModel], None]


class VectorProvider:
    def __init__(self, database: Database, cache: SessionCache, calls: ModelCalls) -> None:
        self._database, self._cache, self._calls = database, cache, calls

    def ensure_vectors(self, targets: Iterable[str]) -> None:
        """Computes whatever these targets lack of their sample."""
        database = self._database
        unchecked = sorted({t for t in targets if ("whole", t) not in self._cache.facts})
        if not unchecked or not kind_of(database.manifest).reads_text:
            return
        while len(due := shortfall(database, unchecked)):
            from parvec.ingest.vectorise import vectorise_now

            # The lines that take the place of removed ones may have been drawn by questions.
            if (
                database.manifest.removed.tokens
                and missing_contexts(database, unchecked).is_empty()
            ):
                break
            self._compute(vectorise_now, due, int(due["short"].sum()))
        self._cache.facts.update({("whole", target): True for target in unchecked})

    def ensure_lines(self, targets: list[str], lines: pl.DataFrame) -> None:
        """Computes the vectors that some of the targets' lines lack, each given by its `context_id`."""
        database = self._database
        if lines.is_empty() or not kind_of(database.manifest).reads_text:
            return
        while len(due := missing_of(database, targets, lines.select("context_id"))):
            from parvec.ingest.vectorise import vectorise_lines

            sampled = due.join(
                missing_contexts(database, targets), "context_id", "semi", maintain_order="left"
            )
            due, part = (sampled, "") if len(sampled) else (due, DRAWN)
            self._compute(partial(vectorise_lines, part=part), due, len(due))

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
