"""The SQL for the two sides of a comparison: their documents, authors and lines."""

from parvec.errors import ParvecError
from parvec.query import lines, user_sql
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, Tables, column, fill, once
from parvec.query.syntax import Statement, Typed
from parvec.query.user_sql import Expression
from parvec.usual_fields import AUTHORS, first_of

_OF_A_WORD = {"target", "lemma", "pos"}  # what WHERE may ask of a line without reading its text


def authors(statement: Statement, ranker: Ranker, lookup: Lookup) -> Sql:
    """Each `_document`, with the first one by the same `_author`.

    A document whose author is unknown stands for itself.
    """
    if "unit" in ranker.settings:
        span = next(s.span for s in statement.settings if s.name.text.lower() == "unit")
        name = user_sql.field_named(ranker.settings["unit"], span, lookup)
    else:
        name = first_of(AUTHORS, lookup.columns("documents")) or "document_id"
    return fill(
        """SELECT document_id AS _document,
            CASE WHEN :field IS NULL THEN document_id ELSE min(document_id) OVER (PARTITION BY :field) END AS _author
        FROM documents""",
        field=column(name),
    )


def bucket_sizes(by: Expression, where: Expression | None) -> Sql:
    """A bucket of documents has its own `tokens`; a bucket of lines is measured against them all."""
    return fill(
        """SELECT :by AS bucket, CAST(sum(_last - _first + 1) AS BIGINT) AS tokens
        FROM :documents JOIN (SELECT _document, _first, _last FROM _sentences) ON _document = document_id
        GROUP BY 1""",
        by="all" if by.line_columns else by.sql,
        documents=lines.documents(by, where=where),
    )


def sided_lines(statement: Statement, ranker: Ranker, lookup: Lookup, listed: list[str]) -> Tables:
    """Steps that end in `_sided`: the lines that pass WHERE, in the documents that are on just one side."""
    earlier, later = (_about_documents(part, lookup) for part in statement.between)
    where = user_sql.read(statement.where, lookup)
    if where and statement.where and where.line_columns - _OF_A_WORD:
        raise ParvecError(
            "CHANGES sees only the metadata, and a line's target, lemma and pos",
            span=statement.where.span,
        )
    _check_sides(list(zip((earlier, later), statement.between, strict=True)), lookup)
    sides = fill(
        """SELECT _document, _author, _later FROM (
            SELECT document_id AS _document, coalesce(CAST(:earlier AS BOOLEAN), FALSE) AS _earlier,
                coalesce(CAST(:later AS BOOLEAN), FALSE) AS _later FROM :documents)
        JOIN :authors USING (_document) WHERE _earlier <> _later""",
        earlier=earlier.sql,
        later=later.sql,
        documents=lines.documents(earlier, later, where=where),
        authors=authors(statement, ranker, lookup),
    )
    found = fill("SELECT * FROM _located('occurrences') JOIN _two_sides USING (_document)")
    if listed:
        found = found.where(fill("_target IN (SELECT unnest(:words))", words=listed))
    if where and where.line_columns:
        found = found.where(fill("_context IN :passing", passing=_passing(where)))
    return {"_two_sides": once(sides), "_sided": found}


def _check_sides(sides: list[tuple[Expression, Typed]], lookup: Lookup) -> None:
    groups = []
    for condition, typed in sides:
        passing = lines.documents(condition).where(condition.sql.copy())
        groups.append(fill("SELECT document_id FROM :passing", passing=passing))
        lookup.require_documents(groups[-1].copy(), typed)
    lookup.warn_of_overlap(*groups)


def _passing(where: Expression) -> Sql:
    rows = user_sql.with_fields(fill("SELECT * FROM _bare_lines()"), where.fields)
    return fill("SELECT context_id FROM :rows WHERE :where", rows=rows, where=where.sql)


def _about_documents(part: Typed, lookup: Lookup) -> Expression:
    condition = user_sql.expression(part, lookup)
    if condition.line_columns:
        raise ParvecError(
            "CHANGES compares documents, so it sees only their metadata", span=part.span
        )
    return condition
