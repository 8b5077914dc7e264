"""The `documents` table: which documents are new, and the type of each metadata field."""

from pathlib import Path

import numpy as np

from parvec.errors import ParvecError
from parvec.ingest.spool import Spool
from parvec.models.arrays import Array
from parvec.progress import log
from parvec.schema.tables import SCHEMAS
from parvec.store.engine import Connection, parquet, quoted
from parvec.store.files import write_table
from parvec.store.manifest import File
from parvec.text.tables import column_name

MAX_FIELDS = 1_000
_OURS = {*SCHEMAS["documents"].names, "_file", "_position", "file_index", "file_row_number"}

# The narrowest type that holds every value of a field unchanged.
_FIELD_TYPES = r"""
SELECT key, CASE
    WHEN bool_and(type = 'BOOLEAN') THEN 'BOOLEAN'
    WHEN bool_and(type LIKE '%BIGINT' AND try_cast(text AS BIGINT) IS NOT NULL) THEN 'BIGINT'
    WHEN bool_and(type IN ('DOUBLE', 'BIGINT', 'UBIGINT') AND NOT regexp_full_match(text, '-?\d{16,}'))
        THEN 'DOUBLE'
    WHEN bool_and(regexp_full_match(text, '\d{4}-\d\d-\d\d') AND try_cast(text AS DATE) IS NOT NULL)
        THEN 'DATE'
    WHEN bool_and(regexp_full_match(text, '\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6})?')
        AND try_cast(text AS TIMESTAMP) IS NOT NULL) THEN 'TIMESTAMP'
    WHEN bool_and(type = 'ARRAY' AND json_structure(value) IN ('["VARCHAR"]', '["NULL"]'))
        THEN 'VARCHAR[]'
    ELSE 'VARCHAR' END,
    -- If it looks meant as a number or a date, a value that shows why it is not one.
    CASE WHEN avg(regexp_full_match(text, '\W?\pN[\pN\pZ\pP]*|\d+ \pL+ \d{4}')::INTEGER) > 0.5
        THEN arg_min(text, (try_cast(text AS DOUBLE) IS NOT NULL, document_id)) END
FROM (SELECT document_id, f.*, f.value ->> '$' AS text FROM everything, json_each(_json) f)
GROUP BY key ORDER BY min((document_id, id))
"""


def add_documents(
    connection: Connection, stored: list[Path], spool: Spool, scratch: Path
) -> tuple[Array, File | None]:
    """The id of each spooled document (-1 if the store has it already), and the new table.

    A document that one file holds twice is kept twice; another file with the same two adds none.
    """
    connection.execute(f"""
        CREATE VIEW old AS SELECT document_id, source, _digest, _json FROM {parquet(stored)};
        CREATE TABLE fresh AS
        SELECT document, (SELECT count(*) FROM old) + row_number() OVER (ORDER BY document) - 1 AS document_id
        FROM (
            SELECT min(document) AS document
            FROM (
                SELECT document, _digest, row_number() OVER (PARTITION BY file, _digest ORDER BY document) AS nth
                FROM {parquet([spool.documents])})
            LEFT JOIN (SELECT _digest, count(*) AS held FROM old GROUP BY _digest) USING (_digest)
            WHERE nth > coalesce(held, 0) GROUP BY _digest, nth);
        CREATE VIEW everything AS FROM old UNION ALL
        SELECT document_id, source, _digest, _json FROM {parquet([spool.documents])} JOIN fresh USING (document)
    """)
    fresh = connection.execute("FROM fresh").fetchnumpy()
    ids = np.full(spool.count, -1, np.int64)
    ids[fresh["document"]] = fresh["document_id"]
    if not len(fresh["document"]):
        return ids, None

    fields = connection.execute(_FIELD_TYPES).fetchall()
    if len(fields) > MAX_FIELDS:
        raise ParvecError(f"the documents have {len(fields):,} fields; the limit is {MAX_FIELDS:,}")
    columns, taken = ["*"], set(_OURS)
    for key, kind, sample in fields:
        if kind == "VARCHAR" and sample:
            log.warning(
                'the field "%s" is kept as text, such as "%s"; try_cast or strptime can convert it',
                key,
                sample[:40],
            )
        name = wanted = column_name(key) or "field"
        while name in taken:
            name = f"meta_{name}"
        if name != wanted:
            log.info('the field "%s" is the column "%s"', key, name)
        taken.add(name)
        pointer = quoted("/" + key.replace("~", "~0").replace("/", "~1"))
        extract = "json_extract" if kind == "VARCHAR[]" else "json_extract_string"
        identifier = name.replace('"', '""')
        columns.append(f'{extract}(_json, {pointer})::{kind} AS "{identifier}"')
    sql = f"SELECT {', '.join(columns)} FROM everything ORDER BY document_id"
    reader = connection.sql(sql).to_arrow_reader(50_000)
    return ids, write_table(scratch, "documents", reader, schema=reader.schema)
