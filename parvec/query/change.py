"""Compiles CHANGE."""

from dataclasses import replace

from parvec.errors import ParvecError
from parvec.progress import log
from parvec.query import comparing, inventory, lines, samples, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, fill, once, with_steps
from parvec.query.syntax import Statement
from parvec.query.user_sql import Expression
from parvec.query.words import only_target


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
    clauses = {"where": where, "by": by, "reference": reference}
    drawn = samples.draw(headword, ranker, lookup, **clauses, at_least=inventory.USUAL_LINES)
    # People choose which lines to label, and a test of chance needs lines that chance has chosen.
    sample = inventory.with_senses(
        replace(drawn, population=None), ranker, lookup, only=statement.sense
    )
    labels = fill(
        """SELECT context_id AS _context, _document, _author, bucket AS _bucket, reference AS _reference,
            weight AS _stands_for, sense AS _sense, typicality AS _typicality
        FROM :rows JOIN :authors ON _document = document_id""",
        rows=sample.rows,
        authors=comparing.authors(statement, ranker, lookup),
    )
    names = call("_sense_names", headword.argument, **ranker.chosen("k"))
    shuffles = ranker.chosen("shuffles")
    query = fill(
        f"""SELECT bucket, distance, noise, p, contexts, documents, 1e6 * _hits / _tokens AS per_million,
            gained, lost, {comparing.VERDICT}
        FROM :change LEFT JOIN :sizes ON :matches ORDER BY bucket""",
        change=call("_change", headword.argument, "_labels", "_named", against, **shuffles),
        sizes=_sizes(by, where),
        matches=True if by.line_columns else fill("_sized = bucket"),
    )
    comparing.note_trust(lookup)
    if statement.sense is not None:
        log.info(
            "within one sense no shares can shift, so `changed` is never true: read `distance` "
            "beside `noise`. SENSES with BY and SENSE shows how the sense's share moves"
        )
    return Plan(
        with_steps(query, _labels=once(labels), _named=names),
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
