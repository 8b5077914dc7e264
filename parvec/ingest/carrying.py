"""Gives the sentences that a replaced file still has their vectors and embeddings again."""

from itertools import groupby

from parvec.ingest.succession import Succession
from parvec.schema.scripts import TEXT
from parvec.schema.tables import DRAWN
from parvec.store.database import Database
from parvec.store.engine import Connection, parquet
from parvec.store.files import write_table
from parvec.store.manifest import File
from parvec.store.writer import Writer

_BATCH_ROWS = 10_000
# Each new occurrence in a sentence that repeats an old one, with the id that it had there.
_TOKENS = """CREATE OR REPLACE TABLE tokens AS
    SELECT target, o.context_id AS now, o.context_id - first_token_now + first_token AS context_id
    FROM {} o JOIN pairs ON o.sentence_id = sentence_id_now"""
_OCCURRENCES = """SELECT target AS _target, context_id AS _context, sentence_id AS _sentence,
    document_id AS _document, char_start AS _start, char_end AS _end FROM {}"""


def carried(
    writer: Writer,
    database: Database,
    connection: Connection,
    succession: Succession,
    limit: int | None,
) -> list[File]:
    """The new files. `limit` is that of the new batch's sample, or None if no vectors are wanted."""
    encodings = writer.manifest.of("encodings")
    vectors = [file for file in writer.manifest.of("vectors") if file.rows and limit]
    if succession.pairs.is_empty() or not (encodings or vectors):
        return []
    connection.register("pairs", succession.pairs.to_arrow())
    connection.execute(_TOKENS.format(succession.occurrences))

    def copy(files: list[File], part: str, where: str = "true") -> File:
        rows = connection.sql(
            f"""SELECT r.* REPLACE (now AS context_id) FROM {parquet(map(writer.path, files))} r
            JOIN tokens USING (target, context_id) WHERE {where} ORDER BY r.target, now"""
        )
        return write_table(writer.scratch, files[0].table, rows.to_arrow_reader(_BATCH_ROWS), part)

    files = [copy(list(some), part) for part, some in groupby(encodings, lambda file: file.part)]
    if vectors:
        database.load(*TEXT)
        found = _OCCURRENCES.format(succession.occurrences)
        sample = f"WITH _new AS ({found}) SELECT _context FROM _sampled('_new', [0], [{limit}])"
        connection.register("sampled", database.table(sample))
        files.append(copy(vectors, "", "now IN (FROM sampled)"))
        files.append(copy(vectors, DRAWN, "now NOT IN (FROM sampled)"))
    return [file for file in files if file.rows]
