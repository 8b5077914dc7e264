"""Compiles SENSES."""

from parvec.errors import ParvecError
from parvec.query import lines, user_sql
from parvec.query.plan import Basis, Plan, Senses
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import call, fill, limited
from parvec.query.syntax import Statement
from parvec.query.words import DEFAULT_TOP, only_target, pose


def senses(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    ranker, question = pose(statement, only_target(statement), ranker, lookup)
    headword, context = question.headword, question.context
    latent = ranker.latent_senses(question)
    grouping = statement.by or statement.where
    if grouping and (latent or context):
        raise ParvecError(
            "BY and WHERE count a word's own lines", "leave out IN and USING", grouping.span
        )
    if latent:
        query = fill("SELECT * FROM :source ORDER BY share DESC, run, sense", source=latent)
        return Plan(limited(query, statement.top or DEFAULT_TOP))

    k = ranker.chosen("k")
    listing = call("_sense_listing", headword.argument, **k)
    if context:
        query = fill(
            """SELECT sense, coalesce(p.share, 0) AS share, words, example, l.share AS before
            FROM :listing AS l LEFT JOIN :placed AS p USING (sense) ORDER BY 2 DESC, sense""",
            listing=listing,
            placed=call("_placed", headword.argument, context.vector(), **k),
        )
    elif grouping:
        by, where = (user_sql.read(part, lookup) for part in (statement.by, statement.where))
        query = fill(
            """SELECT bucket, sense, n / sum(n) OVER (PARTITION BY bucket) AS share, words, example, n AS contexts
            FROM (
                SELECT bucket, sense, count(*) AS n FROM (SELECT context_id, :by AS bucket FROM :lines)
                JOIN :senses USING (context_id) GROUP BY bucket, sense)
            JOIN :listing USING (sense) ORDER BY bucket, sense""",
            by=by.sql if by else "all",
            lines=lines.lines(headword, by, where=where),
            senses=call("context_senses", headword.argument, **k),
            listing=listing,
        )
    else:
        query = fill("SELECT * FROM :listing ORDER BY sense", listing=listing)
    return Plan(
        limited(query, statement.top),
        headword.targets,
        senses=Senses(headword, ranker.settings.get("k", 0)),
        basis=Basis(headword),
        uses_method=False,
    )
