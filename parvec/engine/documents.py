"""Which documents a command means."""

from collections.abc import Sequence
from pathlib import Path

from parvec.engine.engine import Engine
from parvec.errors import ParvecError, UsageError
from parvec.ingest.origins import documents_from
from parvec.progress import counted, some_of
from parvec.query import user_sql
from parvec.query.sql import fill, render
from parvec.query.syntax import Typed

_EXTENT = """
    WITH _spans AS (
        SELECT min(_first) AS _from, max(_last) AS _to FROM _sentences
        WHERE _document IN (SELECT unnest($1::BIGINT[])) GROUP BY _document)
    SELECT count(*) FROM labels JOIN _spans ON _position_of(context_id) BETWEEN _from AND _to"""
_SOURCES = "SELECT DISTINCT source FROM documents WHERE document_id IN (SELECT unnest($1::BIGINT[])) ORDER BY 1"


def chosen_documents(engine: Engine, paths: Sequence[str | Path], where: str | None) -> list[int]:
    """The ids of those that came from the paths and pass the condition. There is at least one."""
    database = engine.database
    if not paths and where is None:
        raise UsageError("which documents?", "name their files, or give --where")
    ids = None
    if paths:
        names = list(map(str, paths))
        ids = documents_from(database.folder, database.manifest, database.path, names)
    if where is not None:
        passing = _passing(engine, where)
        ids = passing if ids is None else sorted({*ids} & {*passing})
    if not ids:
        raise ParvecError("no document passes the condition, so nothing has changed")
    return ids


def _passing(engine: Engine, where: str) -> list[int]:
    if not where.strip():
        raise UsageError("the condition is empty", "write it as in: year < 1800")
    engine.database.load()
    typed = Typed(where, (0, len(where)))
    condition = user_sql.expression(typed, engine.resolver)
    if condition.line_columns:
        raise ParvecError(
            f"the condition is about lines ({some_of(sorted(condition.line_columns))})",
            "documents are chosen by their fields, which `FROM documents` shows",
        )
    rows = user_sql.with_fields(fill("SELECT * FROM documents"), condition.fields)
    query = "SELECT document_id FROM :rows WHERE :condition ORDER BY 1"
    with engine.explained(sql := render(fill(query, rows=rows, condition=condition.sql)), [typed]):
        return [number for (number,) in engine.database.rows(sql)]


def extent(engine: Engine, ids: list[int]) -> str:
    """As in "2 of 9 documents (a.txt, b.txt), with 14 labels"."""
    database = engine.database
    database.load()
    sources = [source for (source,) in database.rows(_SOURCES, [str(ids)])]
    labels = counted(database.value(_EXTENT, [str(ids)]), "label")
    documents = counted(database.manifest.rows("documents"), "document")
    return f"{len(ids):,} of {documents} ({some_of(sources, 5)}), with {labels}"
