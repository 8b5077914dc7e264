"""Compiles CONTEXTS."""

from dataclasses import replace

from parvec.errors import ParvecError
from parvec.query import collocates, concordance, lines, matching, samples, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Headword, Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, column, fill, once, with_steps
from parvec.query.syntax import Statement, Target, Typed
from parvec.query.words import only_target, pose

_OF_A_LABEL = ("name", "confidence", "origin")
# What SHOW and SORT call each column of `context_senses`, unless the documents have such a field.
_OF_A_SENSE = {name: name for name in ("sense", "sense_id", "typicality", "fits", *_OF_A_LABEL)}
_OF_A_SENSE |= {f"sense_{name}": name for name in _OF_A_LABEL}


def contexts(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    if statement.contexts and statement.fitting:
        raise ParvecError("LIKE and FITTING are two orders", "keep one", statement.fitting.span)
    if not statement.targets:
        return _without_a_word(statement, lookup)
    ranker, question = pose(statement, only_target(statement), ranker, lookup)
    headword = question.headword
    statement = _with_origin(statement, headword, lookup)
    where = matching.narrowed(statement, headword, lookup)
    sample = samples.sample(headword, ranker, lookup, where, statement.sense)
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
    if statement.near:  # among the sample's lines, as COLLOCATES counts them
        candidates = lines.lines(headword, where=where)
        near = collocates.near_lines(candidates, statement, ranker, lookup)
        scores = fill(
            "SELECT * FROM :scores SEMI JOIN :near USING (context_id)", scores=scores, near=near
        )
        statement = replace(statement, show=[*statement.show, Typed(collocates.SPANS)])
    ranked = bool(question.context or statement.fitting)
    picked = _sample_of(fill("SELECT context_id, score FROM :scores", scores=scores), statement)
    picked = concordance.counted(picked, statement)
    by_text = bool(statement.sort) and not ranked  # it takes the text to tell which lines are first
    if not by_text:
        best_first = picked.order_by("score DESC", "context_id", dialect="duckdb")
        picked = concordance.page(best_first, statement)
    elif statement.top and concordance.sorts_by_documents(statement, lookup):
        picked, by_text = _first_by_documents(picked, headword, statement), False
    elif statement.top and (order := concordance.nearest_word(statement)):
        picked = _within_reach(picked, headword, order, statement.top + (statement.offset or 0))
    rows = _picked_lines(headword, statement, lookup)
    if statement.near:
        near = collocates.near_lines(rows.copy(), statement, ranker, lookup)
        rows = fill("SELECT * FROM :rows JOIN :near USING (context_id)", rows=rows, near=near)
    named = concordance.named(statement)
    of_senses = _of_senses(named, lookup)
    if of_senses or _has_pos(named):
        # The lines that are shown, unless they are sorted by what the encoder gives.
        due, keys = picked.copy(), [key.name for key in statement.sort]
        if by_text and not (_of_senses(keys, lookup) or _has_pos(keys)):
            first = concordance.page(concordance.in_order(rows.copy(), statement), statement)
            due = with_steps(first, _picked=once(due))
        if _has_pos(named):
            lookup.tag(headword, due.copy())
    if of_senses:
        senses = fill("SELECT context_id FROM :all", all=lookup.senses_of(headword, ranker, due))
        rows = fill(
            "SELECT * FROM :rows LEFT JOIN :senses USING (context_id)",
            rows=rows,
            senses=senses.select(*(column(_OF_A_SENSE[n]).as_(n) for n in sorted(of_senses))),
        )
    rows = concordance.in_order(with_steps(rows, _picked=once(picked)), statement)
    query = concordance.laid_out(concordance.page(rows, statement) if by_text else rows, statement)
    if not ranked:
        return Plan(query, uses_method=False)
    basis = sample.basis(ranker.setting("reliable"))
    return Plan(query, headword.targets, drawn=sample.draws, basis=basis)


def _has_pos(names: list[Typed]) -> bool:
    return any(name.text.lower() == "pos" for name in names)


def _with_origin(statement: Statement, headword: Headword, lookup: Lookup) -> Statement:
    """Lines never show a sense that people have a hand in without saying whose word it is."""
    shown = {_OF_A_SENSE[name] for name in _of_senses(statement.show, lookup)}
    shows_senses = statement.sense is not None or shown & {"sense", "name"}
    if not shows_senses or "origin" in shown or not lookup.has_edited_senses(headword):
        return statement
    origin = "sense_origin" if "origin" in lookup.columns("documents") else "origin"
    return replace(statement, show=[*statement.show, Typed(origin)])


def _of_senses(names: list[Typed], lookup: Lookup) -> set[str]:
    asked = {typed.text.lower() for typed in names} & _OF_A_SENSE.keys()
    return asked and asked - set(lookup.columns("documents"))


def _sample_of(rows: Sql, statement: Statement) -> Sql:
    if not statement.sample:
        return rows
    return fill(
        "SELECT * FROM (SELECT * FROM :rows ORDER BY _shuffled(context_id), context_id LIMIT :n)",
        rows=rows,
        n=statement.sample,
    )


def _first_by_documents(picked: Sql, headword: Headword, statement: Statement) -> Sql:
    """A page of the picked lines, which reads no sentence."""
    rows = fill(
        "SELECT * FROM :lines JOIN (SELECT * RENAME (score AS _score) FROM :picked) USING (context_id)",
        lines=lines.lines(headword),
        picked=picked,
    )
    first = concordance.page(concordance.in_order(rows, statement), statement)
    total = [] if statement.offset is None else ["_total"]
    return first.select("context_id", "_score AS score", *total, append=False, dialect="duckdb")


def _within_reach(picked: Sql, headword: Headword, order: Sql, count: int) -> Sql:
    """The picked lines that may be among the first `count`, however ties in the `order` are settled."""
    return fill(
        """SELECT p.* FROM (SELECT context_id, before, after FROM _lines(:headword, TRUE))
        JOIN :picked p USING (context_id) QUALIFY rank() OVER (ORDER BY :order) <= :count""",
        headword=headword.argument,
        picked=picked,
        order=order,
        count=count,
    )


def _picked_lines(headword: Headword, statement: Statement, lookup: Lookup) -> Sql:
    """The lines of the step `_picked`, each with its `_score`."""
    rows = fill(
        """SELECT * FROM _lines(
            :headword, TRUE, among := (SELECT coalesce(list(context_id), []) FROM _picked), _of := :lemma)
        JOIN (SELECT * RENAME (score AS _score) FROM _picked) USING (context_id)""",
        headword=headword.argument,
        lemma=headword.lemma,
    )
    fields = concordance.fields_among(concordance.named(statement), lookup)
    return user_sql.with_fields(rows, fields)


def _without_a_word(statement: Statement, lookup: Lookup) -> Plan:
    """The matches of a pattern, or lines by their ids."""
    names = concordance.named(statement)
    clauses = statement.sense, statement.contexts, statement.fitting, statement.near
    if any(clauses) or _of_senses(names, lookup):
        raise ParvecError(
            "senses, NEAR, LIKE and FITTING are of one word, so name it",
            """as in: CONTEXTS LEMMA interest MATCHING '"in" [] "interest"' SENSE 2""",
        )
    if statement.matching and statement.ids:
        raise ParvecError("ids and MATCHING both pick lines", "keep one", statement.matching.span)
    if statement.matching:
        found = matching.matched_lines(statement.matching, lookup)
    else:
        words = {lookup.locate(None, line, needs_vector=False).word for line in statement.ids}
        found = fill(
            "SELECT * FROM _lines(:words, TRUE, among := :ids)",
            words=sorted(filter(None, words)),
            ids=[line.value for line in statement.ids],
        )
    where = user_sql.read(statement.where, lookup)
    fields = concordance.fields_among(names, lookup) | (where.fields if where else set())
    rows = fill(
        "SELECT *, CAST(NULL AS DOUBLE) AS _score FROM :lines",
        lines=user_sql.with_fields(found, fields),
    )
    rows = _sample_of(rows.where(where.sql) if where else rows, statement)
    rows = concordance.in_order(concordance.counted(rows, statement), statement)
    query = concordance.laid_out(concordance.page(rows, statement), statement)
    return Plan(query, uses_method=False)
