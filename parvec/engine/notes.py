"""Says how little an answer rests on."""

import polars as pl

from parvec.engine.memo import Memo
from parvec.progress import counted, log, some_of
from parvec.query import lines
from parvec.query.inventory import USUAL_LINES
from parvec.query.plan import Basis
from parvec.query.sql import render
from parvec.schema.lines import FEW_CONTEXTS
from parvec.schema.scripts import is_core
from parvec.store.database import Database

THIN_DOCUMENTS = 3


def note_basis(database: Database, memo: Memo, basis: Basis) -> None:
    if not log.wants_notes():
        return
    used, stored, occurring = _counts(database, memo, basis)
    if not occurring:
        log.info("no line matches")
    elif used < occurring:
        why = " (the others lack their own word: see `reliable`)" if stored == occurring else ""
        log.info("rests on %s of %s%s", f"{used:,}", counted(occurring, "context"), why)
    elif used < FEW_CONTEXTS:
        log.info("rests on only %s", counted(used, "context"))


def note_unsorted(database: Database, memo: Memo, basis: Basis) -> None:
    """A rare sense has few lines in the usual sample, and a name holds in a sample of any size."""
    if not log.wants_notes():
        return
    occurring = _counts(database, memo, basis)[2] or 0
    if occurring > max(USUAL_LINES, database.value("SELECT getvariable('_contexts')")):
        log.info("SENSE looks in a sample; WITH contexts = %d sorts every line", occurring)


def _counts(database: Database, memo: Memo, basis: Basis) -> tuple[int, int, int | None]:
    if not is_core(sql := render(lines.counts(basis))):
        database.load()
    return memo.get(sql, lambda: database.rows(sql)[0])


def warn_of_uncompared(database: Database, memo: Memo, basis: Basis, buckets: pl.DataFrame) -> None:
    if buckets.is_empty():
        if _counts(database, memo, basis)[0]:
            log.warning("BY is NULL in every line, so there are no buckets")
    elif buckets["distance"].is_null().all():
        log.warning(
            "there is nothing to compare with: %s",
            "all the lines are in one bucket"
            if len(buckets) == 1
            else "no line of the word passes AGAINST",
        )


def warn_of_thin(buckets: pl.DataFrame) -> None:
    thin = buckets.filter(
        (pl.col("contexts") < FEW_CONTEXTS) | (pl.col("documents") < THIN_DOCUMENTS)
    )
    if len(thin):
        log.warning(
            "thin buckets, with under %d contexts or %d documents: %s; their distances are mostly noise",
            FEW_CONTEXTS,
            THIN_DOCUMENTS,
            some_of([str(bucket) for bucket in thin["bucket"]]),
        )


def note_verdicts(words: pl.DataFrame) -> None:
    if words["changed"].count() and not words["changed"].any():
        log.info("no word has changed beyond chance; any split would give rows like these")
