"""Which documents are new, and which repeat one that came before."""

import numpy as np

from parvec.ingest.spool import Spool
from parvec.jobs import Jobs
from parvec.models.arrays import Array
from parvec.progress import counted, log, some_of
from parvec.store.engine import Connection, parquet, working_connection
from parvec.store.manifest import Manifest
from parvec.store.writer import Writer


def number_documents(
    writer: Writer, manifest: Manifest, spool: Spool, keep_duplicates: bool, jobs: Jobs
) -> Array:
    """The id of each spooled document, or -1 if it repeats another's text and fields.

    A document that one file holds twice is kept twice; another file with the same two adds none.
    With `keep_duplicates` only a file repeats itself, so that a stopped ingest can be run again.
    """
    identity = "md5_number(_digest || source)" if keep_duplicates else "md5_number(_digest)"
    with working_connection(writer.scratch, jobs.budget) as connection:
        connection.execute(f"""
            CREATE VIEW spooled AS SELECT document, file, source, _digest, {identity} AS identity
            FROM {parquet([spool.documents])};
            CREATE TABLE held AS SELECT document_id, source, {identity} AS identity
            FROM {parquet(map(writer.path, manifest.of("documents")))} SEMI JOIN spooled USING (_digest);
            CREATE TABLE fresh AS SELECT min(document) AS document
            FROM (
                SELECT document, identity, row_number() OVER (PARTITION BY file, identity ORDER BY document) AS nth
                FROM spooled)
            LEFT JOIN (SELECT identity, count(*) AS copies FROM held GROUP BY identity) USING (identity)
            WHERE nth > coalesce(copies, 0) GROUP BY identity, nth""")
        fresh = np.sort(connection.sql("FROM fresh").fetchnumpy()["document"])
        if len(fresh) < spool.count:
            _name_skipped(connection, all_skipped=not len(fresh))
    ids = np.full(spool.count, -1, np.int64)
    ids[fresh] = manifest.next_document + np.arange(len(fresh))
    return ids


def _name_skipped(connection: Connection, all_skipped: bool) -> None:
    pairs = connection.sql("""
        WITH skipped AS (FROM spooled ANTI JOIN fresh USING (document)),
        earlier AS (
            SELECT identity, arg_min(source, place) AS original FROM (
                SELECT identity, source, (0, document_id) AS place FROM held UNION ALL
                SELECT identity, source, (1, document) FROM spooled SEMI JOIN skipped USING (identity))
            GROUP BY identity)
        SELECT source, original, count(*) FROM skipped JOIN earlier USING (identity)
        GROUP BY ALL ORDER BY min(document)""").fetchall()
    again = [(source, count) for source, original, count in pairs if source == original]
    copies = [(source, original, count) for source, original, count in pairs if source != original]
    if again and not all_skipped:  # otherwise the same ingest is being resumed
        log.warning(
            "skipped %s that the store already has, from %s",
            counted(sum(count for _, count in again), "document"),
            some_of([source for source, _ in again]),
        )
    if copies:
        log.warning(
            "skipped %s with the text and fields of another: %s; --keep-duplicates keeps such copies",
            counted(sum(count for _, _, count in copies), "document"),
            some_of([f"{source} (as in {original})" for source, original, _ in copies]),
        )


def warn_of_doubled_text(writer: Writer, extended: Manifest, jobs: Jobs) -> None:
    """Names the new documents whose sentences came before, in another file or ingest.

    They were not skipped, so their fields differ, or the order or printing of the sentences does.
    """
    documents = parquet(map(writer.path, extended.of("documents")))
    with working_connection(writer.scratch, jobs.budget) as connection:
        doubled = connection.sql(
            f"""WITH new AS (FROM {documents} WHERE document_id >= $first AND _wording <> 0),
            originals AS (
                SELECT min(document_id) AS document_id
                FROM {documents} SEMI JOIN new USING (_wording) GROUP BY _wording HAVING count(*) > 1),
            old AS (FROM {documents} SEMI JOIN originals USING (document_id))
            SELECT new.source, old.source, new._json = old._json, count(*)
            FROM new JOIN old USING (_wording)
            WHERE new._digest <> old._digest AND (old.document_id < $first OR new.source <> old.source)
            GROUP BY ALL ORDER BY min(new.document_id)""",
            params={"first": writer.manifest.next_document},
        ).fetchall()
    if refiled := [(source, count) for source, _, same_fields, count in doubled if not same_fields]:
        log.warning(
            "the store now has the text of %s twice, with other fields: %s; "
            "to add or correct fields without adding text, use `parvec metadata FILE`",
            counted(sum(count for _, count in refiled), "document"),
            some_of(list(dict.fromkeys(source for source, _ in refiled))),
        )
    if reset := [(new, old, count) for new, old, same_fields, count in doubled if same_fields]:
        log.warning(
            "the store now has the sentences of %s twice, in another order or layout: %s",
            counted(sum(count for _, _, count in reset), "document"),
            some_of([f"{new} (as in {old})" for new, old, _ in reset]),
        )
