"""Compiles the statements about change of meaning: CHANGE and CHANGES."""

from parvec.errors import ParvecError
from parvec.query import lines, samples, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, fill, limited, once, with_steps
from parvec.query.syntax import Statement, Typed
from parvec.query.user_sql import Expression
from parvec.query.words import only_target

DEFAULT_TOP = 20


def change(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    if statement.by is None:
        raise ParvecError(
            "CHANGE needs BY and what to group by", "as in: CHANGE power BY year // 50"
        )
    headword = lookup.headword(only_target(statement))
    by, where = user_sql.expression(statement.by, lookup), user_sql.read(statement.where, lookup)
    against = statement.against.text.lower() if statement.against else "rest"
    reference = None
    if against not in ("rest", "previous"):
        against, reference = "reference", user_sql.read(statement.against, lookup)
    sample = samples.draw(headword, ranker, lookup, where=where, by=by, reference=reference)
    labels = fill(
        """SELECT context_id AS _context, document_id AS _document, bucket AS _bucket,
            reference AS _reference, weight AS _stands_for FROM :rows""",
        rows=sample.rows,
    )
    query = fill(
        """SELECT bucket, distance, noise, p, contexts, documents, 1e6 * _hits / _tokens AS per_million, gained, lost
        FROM :change
        JOIN (SELECT _bucket AS bucket, round(sum(_stands_for)) AS _hits FROM _labels GROUP BY _bucket) USING (bucket)
        LEFT JOIN :sizes ON :matches ORDER BY bucket""",
        change=call("_change", headword.argument, "_labels", against, **ranker.chosen("shuffles")),
        sizes=_sizes(by, where),
        matches=True if by.line_columns else fill("_sized = bucket"),
    )
    return Plan(
        with_steps(query, _labels=once(labels)),
        headword.targets,
        drawn=sample.draws,
        basis=sample.basis(),
        has_buckets=True,
    )


def _sizes(by: Expression, where: Expression | None) -> Sql:
    """A bucket of documents has its own size; a bucket of lines is measured against them all."""
    return fill(
        """SELECT :by AS _sized, sum(_size) AS _tokens
        FROM :documents JOIN _document_sizes() USING (document_id) GROUP BY 1""",
        by="all" if by.line_columns else by.sql,
        documents=lines.documents(by, where=where),
    )


def changes(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    if not statement.between:
        raise ParvecError(
            "CHANGES needs two conditions",
            "as in: CHANGES BETWEEN (year < 1900) AND (year >= 1950)",
        )
    earlier, later = (_about_documents(part, lookup) for part in statement.between)
    where = _about_documents(statement.where, lookup) if statement.where else None
    sides = fill(
        """SELECT document_id AS _document, coalesce(CAST(:earlier AS BOOLEAN), FALSE) AS _earlier,
            coalesce(CAST(:later AS BOOLEAN), FALSE) AS _later FROM :documents""",
        earlier=earlier.sql,
        later=later.sql,
        documents=lines.documents(earlier, later, where=where),
    )
    fewest = ranker.chosen("min_contexts")
    query = fill(
        "SELECT * FROM :changes ORDER BY score DESC, word",
        changes=call("_changes", "_sides", **fewest),
    )
    words = fill("SELECT _target FROM :words", words=call("_comparable", "_sides", **fewest))
    return Plan(
        with_steps(limited(query, statement.top or DEFAULT_TOP), _sides=once(sides)),
        vectors_of=with_steps(words, _sides=once(sides.copy())),
    )


def _about_documents(part: Typed, lookup: Lookup) -> Expression:
    condition = user_sql.expression(part, lookup)
    if condition.line_columns:
        raise ParvecError(
            "CHANGES compares documents, so it sees only their metadata", span=part.span
        )
    return condition
