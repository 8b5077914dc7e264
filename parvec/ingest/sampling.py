"""Which contexts are due a vector and do not have one yet."""

import polars as pl

from parvec.schema.scripts import TEXT
from parvec.store.database import Database

_ALL_QUOTAS = "SELECT _word AS _target, _quota FROM _words"
_WORD_QUOTAS = f"{_ALL_QUOTAS} WHERE _word IN (SELECT unnest($1))"
_PHRASES = "FROM _occurrences(list_filter($1, lambda t: contains(t, ' ')))"


def _sample_of(database: Database, occurrences: str) -> str:
    """The steps that end in `_sample`."""
    database.load(*TEXT)
    batches = database.manifest.batches
    starts, limits = [b.first_token for b in batches], [b.contexts for b in batches]
    sample = f"FROM _sampled('_found', {starts}, {limits})"
    return f"WITH _found AS ({occurrences}), _sample AS ({sample})"


def shortfall(database: Database, targets: list[str] | None) -> pl.DataFrame:
    """Each `target` (of these, or of all words) that is `short` of vectors, in order."""
    quotas, stored = (_ALL_QUOTAS, "_vectors") if targets is None else (_WORD_QUOTAS, "_stored($1)")
    if any(" " in target for target in targets or []):
        counts = "SELECT _target, count(*) FROM _sample GROUP BY _target"
        quotas += f" UNION ALL ({_sample_of(database, _PHRASES)} {counts})"
    return database.frame(
        f"""SELECT _target AS target, _quota - coalesce(_held, 0) AS short FROM ({quotas})
        LEFT JOIN (SELECT _target, count(*) AS _held FROM {stored} GROUP BY _target) USING (_target)
        WHERE short > 0 ORDER BY target""",
        None if targets is None else [targets],
    )


def shortfall_of_last_batch(database: Database) -> pl.DataFrame:
    """The same for the latest text alone, without reading that of the others."""
    batch = database.manifest.batches[-1]
    return database.frame(
        """SELECT _target AS target, least(count(*), $2) - coalesce(any_value(_held), 0) AS short
        FROM _located('occurrences') LEFT JOIN (
            SELECT _target, count(*) AS _held FROM _vectors JOIN _files USING (_file)
            WHERE _context >= $1 AND _table = 'vectors' AND NOT _is_drawn GROUP BY _target
        ) USING (_target) WHERE _context >= $1 GROUP BY _target HAVING short > 0 ORDER BY target""",
        [batch.first_token, batch.contexts],
    )


def missing_contexts(database: Database, targets: list[str], since: int = 0) -> pl.DataFrame:
    """The contexts to compute for some targets, in the order in which they are stored."""
    wanted = "(SELECT list(_name) FROM _due)"
    phrases = any(" " in target for target in targets)
    found = f"FROM _occurrences({wanted})" if phrases else "FROM _word_occurrences('_due', $1, $2)"
    found += f" WHERE _context >= {since}" * bool(since)
    with database.table_of("_due", pl.DataFrame({"_name": targets})):
        return database.frame(
            f"""{_sample_of(database, found)}
            FROM _unvectorised('_sample', {wanted}, $1, $2) ORDER BY target, context_id""",
            [min(targets), max(targets)],
        )


def missing_of(database: Database, targets: list[str], lines: pl.DataFrame) -> pl.DataFrame:
    """As `missing_contexts`, for those of the targets' lines that are listed by `context_id`."""
    database.load(*TEXT)
    with database.table_of("_due", lines.select(_context="context_id")):
        return database.frame(
            """WITH _sample AS (
                SELECT * EXCLUDE (_lemma) FROM _occurrences($1) SEMI JOIN _due USING (_context))
            FROM _unvectorised('_sample', $1, $2, $3) ORDER BY target, context_id""",
            [targets, min(targets), max(targets)],
        )


def with_text(database: Database, contexts: pl.DataFrame) -> pl.DataFrame:
    """The contexts, in the order in which they are stored, each with its sentence."""
    database.load(*TEXT)
    with database.table_of("_due", contexts):
        return database.frame(
            """SELECT _due.*, _text AS text, _tokens AS words, _first AS first_token
            FROM _sentences JOIN _due ON sentence_id = _sentence ORDER BY target, context_id"""
        )
