"""Compiles CONTEXTS."""

from dataclasses import replace

from parvec.errors import ParvecError
from parvec.query import inventory, lines, user_sql
from parvec.query.plan import Draw, Plan
from parvec.query.question import Headword, Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, column, fill, limited, once, with_steps
from parvec.query.syntax import Statement, Target, Typed
from parvec.query.words import only_target, pose
from parvec.schema.lines import LINE_COLUMNS

_ALWAYS_SHOWN = ("context_id", "score", "before", "target", "after")
_OF_A_SENSE = {"sense", "typicality", "fits"}  # unless the documents have a field of that name


def contexts(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    if statement.contexts and statement.fitting:
        raise ParvecError("LIKE and FITTING are two orders", "keep one", statement.fitting.span)
    ranker, question = pose(statement, only_target(statement), ranker, lookup)
    headword, where = question.headword, user_sql.read(statement.where, lookup)
    sample = inventory.narrowed_sample(headword, ranker, lookup, where, statement.sense)
    question = replace(question, among=sample.among)
    if question.context:
        scores = ranker.similar_contexts(question)
    elif statement.fitting:
        scores = ranker.fitting(question, lookup.word(Target(*statement.fitting)))
    elif statement.sense:
        scores = fill("SELECT context_id, typicality AS score FROM :rows", rows=sample.rows)
    else:
        scores = fill(
            "SELECT context_id, CAST(NULL AS DOUBLE) AS score FROM :lines",
            lines=lines.lines(headword, where=where),
        )
    picked = _picked(statement, scores)
    ranked = bool(question.context or statement.fitting)
    sampled = ranked or statement.sense is not None
    drawn, senses = sample.draws if sampled else [], None
    shown = {typed.text.lower() for typed in statement.show} & _OF_A_SENSE
    if shown and (shown := shown - set(lookup.columns("documents"))):
        senses = fill("SELECT context_id FROM :all", all=inventory.senses_table(headword, ranker))
        senses = senses.select(*sorted(shown))
        own = inventory.senses_of(headword, ranker, lookup)
        drawn = [*drawn, Draw(headword.targets, picked.copy(), own)]
    query = with_steps(_shown(headword, statement.show, senses, lookup), _picked=once(picked))
    if not sampled:
        return Plan(query, drawn=drawn, uses_method=False)
    basis = sample.basis(ranker.setting("reliable") if ranked else False)
    return Plan(query, headword.targets, drawn=drawn, basis=basis, uses_method=ranked)


def _picked(statement: Statement, scores: Sql) -> Sql:
    picked = fill("SELECT context_id, score FROM :scores", scores=scores)
    if statement.sample:
        picked = fill(
            "SELECT * FROM (SELECT * FROM :rows ORDER BY _shuffled(context_id), context_id LIMIT :n)",
            rows=picked,
            n=statement.sample,
        )
    return limited(picked.order_by("score DESC", "context_id", dialect="duckdb"), statement.top)


def _shown(headword: Headword, show: list[Typed], senses: Sql | None, lookup: Lookup) -> Sql:
    """The picked lines, with the columns of SHOW."""
    names = {typed.text.lower(): typed.span for typed in show}
    fields = set()
    for name, span in names.items():
        owner, dot, field = name.partition(".")
        if owner == user_sql.DOCUMENT and dot and name not in lookup.columns("documents"):
            fields.add(user_sql.field_named(field, span, lookup))
        elif name in LINE_COLUMNS:
            user_sql.warn_if_misleading(name, lookup)
    rows = fill(
        """SELECT * FROM _lines(
            :headword, TRUE, among := (SELECT coalesce(list(context_id), []) FROM _picked), _of := :lemma)""",
        headword=headword.argument,
        lemma=headword.lemma,
    )
    if senses is not None:
        rows = fill(
            "SELECT * FROM :rows LEFT JOIN :senses USING (context_id)", rows=rows, senses=senses
        )
    query = fill(
        """SELECT context_id, _score AS score, before, target, after FROM :rows
        JOIN (SELECT context_id, score AS _score FROM _picked) USING (context_id)
        ORDER BY _score DESC, context_id""",
        rows=user_sql.with_fields(rows, fields),
    )
    return query.select(*(column(name) for name in names if name not in _ALWAYS_SHOWN))
