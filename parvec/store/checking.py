"""Verifies a store: every file's checksum, then the invariants that tie the tables together."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from parvec.progress import Progress
from parvec.schema.scripts import TEXT
from parvec.store.damage import thorough_damage
from parvec.store.database import Database
from parvec.store.files import literal_path
from parvec.store.labels import label_problems
from parvec.store.manifest import DATA, MANIFEST, Manifest, read_manifest

# By table: what must not be, and a query for the `_file` of each row where it is.
_INVARIANTS = [
    (
        "documents",
        "documents are not numbered in order",
        """SELECT _file FROM _read('documents')
        QUALIFY document_id <= lag(document_id, 1, -1) OVER (ORDER BY _file, _position)
            OR document_id >= {manifest.next_document}""",
    ),
    (
        "sentences",
        "sentences are not numbered in order, or their tokens are not",
        """SELECT _file FROM _read('sentences')
        WINDOW w AS (ORDER BY sentence_id)
        QUALIFY sentence_id <= lag(sentence_id, 1, -1) OVER w OR first_token <= lag(last_token, 1, -1) OVER w
            OR sentence_id >= {manifest.next_sentence} OR last_token >= {manifest.next_token}""",
    ),
    (
        "sentences",
        "a sentence has no document",
        """SELECT s._file FROM _read('sentences') s ANTI JOIN documents USING (document_id)
        WHERE NOT _is_hidden(first_token)""",
    ),
    (
        "occurrences",
        "a word is not in `words`",
        """SELECT _file FROM _read('occurrences') ANTI JOIN _words ON _word = target
        WHERE NOT _is_hidden(context_id)""",
    ),
    (
        "vectors",
        "a target is outside the range that the manifest gives",
        """SELECT v._file FROM _read('vectors') v JOIN _files f ON f._table = 'vectors' AND f._file = v._file
        WHERE (target BETWEEN _first AND _last) IS NOT TRUE""",
    ),
    (
        "vectors",
        "a context has two vectors",
        "SELECT _file FROM _read('vectors') QUALIFY count(*) OVER (PARTITION BY context_id) > 1",
    ),
    (
        "vectors",
        "a vector has no context",
        """SELECT v._file FROM _read('vectors') v ANTI JOIN (
            SELECT context_id FROM _read('occurrences') UNION ALL SELECT context_id FROM _read('extras')
        ) USING (context_id)""",
    ),
    (
        "vectors",
        "a filler is not a word of the model",
        """SELECT _file FROM _read('vectors') WHERE len(fillers) <> len(pmis)
        OR fillers[1] < (SELECT min(_filler) FROM _fillers) OR fillers[-1] > (SELECT max(_filler) FROM _fillers)""",
    ),
]


def problems(folder: Path, memory: int) -> list[tuple[str, str]]:
    """The path within the store of each damaged file, and what is wrong with it."""
    return _commit_problems(folder, memory) + label_problems(folder)


def _commit_problems(folder: Path, memory: int) -> list[tuple[str, str]]:
    manifest = read_manifest(folder)
    found = []
    with Progress("Checking files", sum(file.size for file in manifest.files)) as progress:
        for file in manifest.files:
            if problem := thorough_damage(folder, file):
                found.append((f"{DATA}/{file.name}", problem))
            progress.advance(file.size)
    if found:
        return found if read_manifest(folder) == manifest else _commit_problems(folder, memory)
    try:
        database = Database(folder, memory)
        try:
            with Progress("Checking tables"):
                return list(_broken_invariants(database, database.manifest))
        finally:
            database.close()
    except duckdb.Error as error:
        return [(MANIFEST, f"lists files that are not the tables it says ({str(error)[:200]})")]


def _broken_invariants(database: Database, manifest: Manifest) -> Iterator[tuple[str, str]]:
    def named(table: str, index: int) -> str:
        return f"{DATA}/{manifest.of(table)[index].name}"

    database.load(*TEXT)
    for file in manifest.files:
        if file.name.endswith(".parquet"):
            path = literal_path(database.path(file))
            if (
                rows := database.value("SELECT num_rows FROM parquet_file_metadata(?)", [path])
            ) != file.rows:
                yield f"{DATA}/{file.name}", f"has {rows:,} rows instead of {file.rows:,}"
    tokens = database.value("SELECT coalesce(sum(_last - _first + 1), 0) FROM _sentences")
    if tokens != manifest.tokens:
        yield MANIFEST, "its sentences and occurrences are not those of its ingests"
    for table, problem, sql in _INVARIANTS:
        rows = sql.format(manifest=manifest)
        for (index,) in database.rows(f"SELECT DISTINCT _file FROM ({rows}) ORDER BY 1"):
            yield named(table, index), problem
