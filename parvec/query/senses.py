"""Compiles SENSES."""

from parvec.errors import ParvecError
from parvec.query import inventory, samples, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import call, fill, limited, once, with_steps
from parvec.query.syntax import Statement
from parvec.query.words import DEFAULT_TOP, only_target, pose

_LISTED = """SELECT sense, share, words, example, contexts, context_id,
    low, high, documents, narrow, doubtful, name, gloss, labelled, accuracy FROM :listing ORDER BY sense"""
_GROUPED = """SELECT bucket, sense, share, words, example, contexts, context_id,
    low, high, documents, narrow, doubtful, name, gloss, labelled, accuracy FROM :listing ORDER BY bucket, sense"""
_PLACED = """SELECT sense, p.share, coalesce(words, CASE WHEN sense IS NULL THEN '(fits no sense)' END) AS words,
    example, l.share AS before, context_id, name, gloss
    FROM :placed AS p LEFT JOIN :listing AS l USING (sense) ORDER BY 2 DESC, sense"""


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
        if statement.sense:
            raise ParvecError("SENSE picks one of a word's own senses", "leave out USING")
        query = fill("SELECT * FROM :source ORDER BY share DESC, run, sense", source=latent)
        return Plan(limited(query, statement.top or DEFAULT_TOP))

    by, where = (user_sql.read(part, lookup) for part in (statement.by, statement.where))
    drawn = samples.draw(
        headword, ranker, lookup, where=where, by=by, at_least=inventory.USUAL_LINES
    )
    sample = inventory.with_senses(drawn, ranker, lookup)
    own = inventory.senses_of(headword, ranker, lookup, statement.sense)
    listing = call("_sense_listing", headword.argument, "_counted", **ranker.chosen("k"))
    if context:
        cosines, needed, power = lookup.place(own, context)
        placed = call("_placed", cosines, needed, _power=power)
        query = fill(_PLACED, listing=listing, placed=placed)
    else:
        query = fill(_GROUPED if grouping else _LISTED, listing=listing)
    if statement.sense is not None:
        query = query.where(inventory.is_of(statement.sense, headword, lookup))
    return Plan(
        with_steps(limited(query, statement.top), _counted=once(sample.rows)),
        drawn=[draw._replace(senses=own) for draw in sample.draws],
        basis=sample.basis(),
        lists_senses=own,
        uses_method=False,
    )
