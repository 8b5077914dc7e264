"""Documents that mostly repeat others, and so may be the same text under another name."""

from pathlib import Path

import polars as pl

from parvec.ingest.removal import SENTENCES
from parvec.store.database import Database
from parvec.store.engine import Connection, parquet

_CHAPTER = 200  # tokens; so many in common make a copy of a part of any document
_COPIES = f"""
    WITH going AS (SELECT DISTINCT document_id AS original, key, tokens FROM _going),
    sizes AS (SELECT original, sum(tokens) AS size FROM going GROUP BY original),
    staying AS (
        SELECT DISTINCT document_id, key
        FROM ({SENTENCES} FROM _read('sentences') WHERE NOT _is_hidden(first_token))
        SEMI JOIN going USING (key) ANTI JOIN _leaving USING (document_id))
    SELECT document_id, original::VARCHAR AS given, source
    FROM staying JOIN going USING (key) JOIN sizes USING (original)
    JOIN (SELECT document_id, source FROM _read('documents')) USING (document_id)
    GROUP BY document_id, original, source, size HAVING sum(tokens) >= least(size / 2, {_CHAPTER})"""

# The new text has no sentences yet, so both are cut at their punctuation.
_PHRASES = r"""SELECT DISTINCT file, file_name, regexp_replace(phrase, '[^\pL\pN]', '', 'g') AS letters
    FROM (SELECT file, file_name, unnest(regexp_split_to_array(text, '\pP')) AS phrase FROM {})"""
_SAME_FILES = """
    WITH old AS ({old}), new AS ({new}),
    old_sizes AS (SELECT file AS was, sum(len(letters)) AS old_size FROM old GROUP BY file),
    new_sizes AS (SELECT file AS now, sum(len(letters)) AS new_size FROM new GROUP BY file),
    shared AS (
        SELECT old.file AS was, new.file AS now, sum(len(letters)) AS size
        FROM old JOIN new USING (file_name, letters) WHERE letters <> '' GROUP BY ALL)
    SELECT was, arg_max(now, (size, now)) FROM shared JOIN old_sizes USING (was) JOIN new_sizes USING (now)
    WHERE size >= 2 / 3 * least(old_size, new_size) GROUP BY was"""


def staying_copies(database: Database, going: pl.DataFrame, leaving: pl.Series) -> pl.DataFrame:
    """The documents that are not `leaving`, and repeat one whose `SENTENCES` are `going`.

    Each `document_id` has its `source`, and is `given` the id of the one that it repeats.
    """
    with (
        database.table_of("_going", going.select("document_id", "key", "tokens")),
        database.table_of("_leaving", leaving.to_frame("document_id")),
    ):
        return database.frame(_COPIES)


def same_files(
    connection: Connection,
    old: pl.DataFrame,
    sentences: list[Path],
    new: pl.DataFrame,
    passages: list[Path],
) -> dict[str, str]:
    """For each `file` of the `old` documents, the `new` one with its `file_name` and most of its text."""
    connection.register("old_documents", old.to_arrow())
    connection.register("new_documents", new.to_arrow())
    sql = _SAME_FILES.format(
        old=_PHRASES.format(f"{parquet(sentences)} JOIN old_documents USING (document_id)"),
        new=_PHRASES.format(f"{parquet(passages)} JOIN new_documents USING (document)"),
    )
    return dict(connection.execute(sql).fetchall())
