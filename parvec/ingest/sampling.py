"""Which contexts are due a vector and do not have one yet."""

import polars as pl

from parvec.ingest.lexicon import batch_of
from parvec.schema.scripts import TEXT
from parvec.schema.tables import PHRASE_STEP
from parvec.store.database import Database


def _sampled(database: Database, source: str) -> str:
    """SQL for the occurrences in `source` that are in the sample.

    Each batch gives a target its first contexts in a fixed shuffle, so a higher limit only adds.
    """
    position = f"_context % {PHRASE_STEP}"
    batches = database.manifest.batches
    ends = [batch.first_token + batch.tokens for batch in batches]
    if len({batch.contexts for batch in batches}) == 1:
        parts = [(batch_of(batches, position), "true", batches[0].contexts)]
    else:
        parts = [
            ("0", f"{position} >= {batch.first_token} AND {position} < {end}", batch.contexts)
            for batch, end in zip(batches, ends, strict=True)
        ]
    return " UNION ALL ".join(
        f"""(SELECT _target, _context, _sentence, _document, _start, _end FROM {source} WHERE {within}
            QUALIFY row_number() OVER (
                PARTITION BY _target, {batch} ORDER BY _shuffled(_context), _context) <= {limit})"""
        for batch, within, limit in parts
    )


def shortfall(database: Database, targets: list[str] | None) -> pl.DataFrame:
    """Each `target` (of these, or of all words) that is `short` of vectors, in order."""
    if targets is None:
        quotas, stored = "SELECT _word AS _target, _quota FROM _words", "_vectors"
    else:
        quotas = "SELECT _word AS _target, _quota FROM _words WHERE _word IN (SELECT unnest($1))"
        stored = "_stored($1)"
        if any(" " in target for target in targets):
            database.load(*TEXT)
            sample = _sampled(database, "_occurrences(list_filter($1, lambda t: contains(t, ' ')))")
            quotas += f" UNION ALL SELECT _target, count(*) FROM ({sample}) GROUP BY _target"
    return database.frame(
        f"""SELECT _target AS target, _quota - coalesce(_held, 0) AS short FROM ({quotas})
        LEFT JOIN (SELECT _target, count(*) AS _held FROM {stored} GROUP BY _target) USING (_target)
        WHERE short > 0 ORDER BY target""",
        None if targets is None else [targets],
    )


def missing_contexts(database: Database, targets: list[str]) -> pl.DataFrame:
    """The contexts to compute for some targets, in the order in which they are stored."""
    database.load(*TEXT)
    with database.table_of("_due", pl.DataFrame({"_name": targets})):
        wanted = "(SELECT list(_name) FROM _due)"
        # Words alone are found by a plain join, which also skips the row groups of other words.
        phrases = any(" " in target for target in targets)
        words = "(FROM _located('occurrences') WHERE _target BETWEEN $1 AND $2 AND _target IN (FROM _due))"
        return database.frame(
            f"""SELECT _target AS target, _lemma AS lemma, _context AS context_id, _sentence AS sentence_id,
                _document AS document_id, _start AS char_start, _end AS char_end
            FROM ({_sampled(database, f"_occurrences({wanted})" if phrases else words)})
            ANTI JOIN _stored({wanted}) USING (_target, _context)
            LEFT JOIN (SELECT _word AS _target, _lemma FROM _words WHERE _word BETWEEN $1 AND $2) USING (_target)
            ORDER BY target, context_id""",
            [min(targets), max(targets)],
        )


def with_text(database: Database, contexts: pl.DataFrame) -> pl.DataFrame:
    """The contexts, in the order in which they are stored, each with its sentence."""
    database.load(*TEXT)
    with database.table_of("_due", contexts):
        return database.frame(
            """SELECT _due.*, _text AS text, _tokens AS words, _first AS first_token
            FROM _sentences JOIN _due ON sentence_id = _sentence ORDER BY target, context_id"""
        )
