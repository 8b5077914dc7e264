"""Sees to it that the words of a question have their vectors."""

from collections.abc import Iterable

from parvec.engine.memo import Memo
from parvec.engine.model_calls import ModelCalls
from parvec.errors import ParvecError
from parvec.ingest.sampling import shortfall
from parvec.models.registry import kind_of
from parvec.progress import counted, log
from parvec.store.database import Database

_WORTH_A_CHECK = 100_000  # contexts, beyond which the free disk is checked first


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
            from parvec.ingest.vectorise import check_room, vectorise_now

            model, version = self._calls.model, database.version
            if (total := int(due["short"].sum())) > _WORTH_A_CHECK:
                check_room(database.folder, database.manifest, total)
            else:
                log.info("computing the vectors of %s", counted(total, "context"))
            vectorise_now(database, due, model)  # it stops early if another writer commits
            database.refresh()
            if version == database.version:
                raise ParvecError(
                    "the store is damaged: its word counts do not match its text",
                    "run `parvec check`",
                )
        self._memo.facts.update({("whole", target): True for target in unchecked})
