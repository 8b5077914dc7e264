"""Says how little an answer rests on."""

from parvec.engine.session_cache import SessionCache
from parvec.progress import counted, log
from parvec.query import lines
from parvec.query.plan import Basis
from parvec.query.sql import render
from parvec.schema.lines import FEW_CONTEXTS
from parvec.schema.scripts import is_core
from parvec.store.database import Database


def note_basis(database: Database, cache: SessionCache, basis: Basis) -> None:
    if not log.wants_notes():
        return
    used, stored, occurring = _counts(database, cache, basis)
    why = " (the others lack their own word: see `reliable`)" if stored == occurring else ""
    note_size(used, occurring, why)


def note_size(used: int, occurring: int | None, why: str = "") -> None:
    """`why` follows the note that some lines are not used."""
    if not occurring:
        log.info("no line matches")
    elif used < occurring:
        log.info("rests on %s of %s%s", f"{used:,}", counted(occurring, "context"), why)
    elif used < FEW_CONTEXTS:
        log.info("rests on only %s", counted(used, "context"))


def _counts(database: Database, cache: SessionCache, basis: Basis) -> tuple[int, int, int | None]:
    if not is_core(sql := render(lines.counts(basis))):
        database.load()
    return cache.get(sql, lambda: database.rows(sql)[0])
