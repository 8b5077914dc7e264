"""Compiles the statements about contexts: CONTEXTS, SIMILARITY and SENSES."""

from parvec.errors import ParvecError
from parvec.query import rankings
from parvec.query.plan import Context, Headword, Lookup, Plan
from parvec.query.settings import WEIGHING, Method
from parvec.query.sql import Sql, call, column, fill, limited, verbatim, with_tables
from parvec.query.syntax import Statement, Target
from parvec.query.words import DEFAULT_TOP, only_target, place

_ALWAYS_SHOWN = ("context_id", "score", "before", "target", "after")


def _refuse_method(statement: Statement, method: Method, *families: str) -> None:
    if method.family not in ("default", "substitutes", *families):
        span = statement.using.span if statement.using else None
        raise ParvecError(f"{statement.verb} cannot use {method.name} here", span=span)


def _similar(headword: Headword, method: Method, context: Context, among: Sql | None) -> Sql:
    settings = method.only(*WEIGHING) | {"among": among}
    arguments = headword.argument, rankings.vector(context)
    if method.family != "window":
        return call("similar_contexts", *arguments, **settings)
    settings |= rankings.by_window(method)
    source = call(
        "_by_window", "_similar", *arguments, context.before, context.after, method.name, **settings
    )
    return fill("SELECT _context AS context_id, _score AS score FROM :source", source=source)


def contexts(statement: Statement, method: Method, lookup: Lookup) -> Plan:
    _refuse_method(statement, method, *(["window"] if statement.contexts else []))
    if statement.contexts and statement.fitting:
        raise ParvecError("LIKE and FITTING are two orders", "keep one", statement.fitting.span)
    headword, context = place(statement, only_target(statement), method, lookup)
    among = rankings.among(headword, statement.where)
    k = method.settings.get("k", 0)
    senses = call("context_senses", headword.argument, k=k or None)
    if context:
        scores = _similar(headword, method, context, among)
    elif statement.fitting:
        filler = lookup.word(Target(*statement.fitting))
        scores = call("_fitting", headword.argument, filler, among=among, **method.only(*WEIGHING))
    elif statement.sense:
        scores = fill(
            "SELECT context_id, typicality AS score FROM :senses WHERE _is_among(context_id, :among)",
            senses=senses,
            among=among,
        )
    else:
        lines = rankings.lines(headword, where=statement.where)
        scores = fill("SELECT context_id, CAST(NULL AS DOUBLE) AS score FROM :lines", lines=lines)

    picked = fill("SELECT context_id, score FROM :scores", scores=scores)
    if statement.sense:
        picked = picked.where(
            fill(
                "context_id IN (SELECT context_id FROM :senses WHERE sense = :n)",
                senses=senses,
                n=statement.sense,
            )
        )
    if statement.sample:
        picked = fill(
            "SELECT * FROM (SELECT * FROM :rows ORDER BY _shuffled(context_id), context_id LIMIT :n)",
            rows=picked,
            n=statement.sample,
        )
    picked = limited(picked.order_by("score DESC", "context_id", dialect="duckdb"), statement.top)
    query = fill(
        """SELECT context_id, _score AS score, before, target, after
        FROM _lines(:headword, TRUE, among := (SELECT coalesce(list(context_id), []) FROM _picked))
        JOIN (SELECT context_id, score AS _score FROM _picked) USING (context_id)
        ORDER BY _score DESC, context_id""",
        headword=headword.argument,
    )
    shown = dict.fromkeys(name.text.lower() for name in statement.show)
    query = query.select(*(column(name) for name in shown if name not in _ALWAYS_SHOWN))
    plan = Plan(with_tables(query, _picked=picked))
    if context or statement.fitting or statement.sense:
        plan.vectors = headword.targets
        plan.basis = lambda: rankings.basis(headword, method, among)
    if statement.sense:
        plan.senses = headword, k
    return plan


def similarity(statement: Statement, method: Method, lookup: Lookup) -> Plan:
    targets, references = statement.targets, statement.contexts
    if (len(targets), len(references)) not in ((2, 0), (1, 2), (2, 2)):
        raise ParvecError(
            "SIMILARITY compares two words, or one word in two sentences",
            'as in: SIMILARITY coach, trainer or SIMILARITY coach IN "..." AND "..."',
        )
    pair = [targets[0], targets[-1]]
    places: list[Context | None] = [None, None]
    if references:
        if statement.where:
            raise ParvecError(
                "WHERE picks contexts, and two sentences need none", span=statement.where.span
            )
        needs_vector = method.family != "latent"
        places = [lookup.locate(t, r, needs_vector) for t, r in zip(pair, references, strict=True)]
    if method.trained:
        lookup.require_trained(method.trained)

    if rankings.is_latent(method, places[0]):
        arguments = []
        for target, context in zip(pair, places, strict=True):
            headword = lookup.headword_at(target, context) if context else lookup.headword(target)
            lookup.require_trained(str(method.trained), headword)
            arguments += [headword.argument, rankings.near(method, context)]
        source = call(
            "_latent_similarity", *arguments, method.trained, **method.only("combine", "similarity")
        )
        return Plan(fill("SELECT score FROM :source", source=source))
    if places[0] and places[1]:
        _refuse_method(statement, method, "window")
        return Plan(_of_contexts(places[0], places[1], method))
    _refuse_method(statement, method)
    headwords = [lookup.headword(target) for target in pair]
    vectors = [
        rankings.Ranking(h, method, among=rankings.among(h, statement.where)) for h in headwords
    ]
    return Plan(of_words(*vectors), vectors=[t for headword in headwords for t in headword.targets])


def of_words(one: rankings.Ranking, other: rankings.Ranking) -> Sql:
    """The cosine of two words' vectors out of context."""
    return fill(
        """WITH _both AS MATERIALIZED (
            SELECT 0 AS _query, word AS _filler, score AS _weight FROM :one
            UNION ALL SELECT 1, word, score FROM :other)
        SELECT score FROM _cosine_of_pair('_both') WHERE (SELECT count(DISTINCT _query) FROM _both) = 2""",
        one=one.scores(),
        other=other.scores(),
    )


def _of_contexts(one: Context, other: Context, method: Method) -> Sql:
    words = sorted({str(one.word), str(other.word)})
    settings = method.only("weights", "shift", "keep_target")
    cosine = call(
        "cosine", rankings.vector(one), rankings.vector(other), headword=words, **settings
    )
    if method.family != "window":
        return fill("SELECT :cosine AS score", cosine=cosine)
    sides = one.before, one.after, other.before, other.after
    source = call("_likeness_of_pair", method.name, cosine, *sides, **rankings.by_window(method))
    return fill("SELECT score FROM :source", source=source)


def senses(statement: Statement, method: Method, lookup: Lookup) -> Plan:
    latent = method.name in ("nmf", "lda")
    _refuse_method(statement, method, *(["latent"] if latent else []))
    headword, context = place(statement, only_target(statement), method, lookup)
    grouping = statement.by or statement.where
    if grouping and (latent or context):
        raise ParvecError(
            "BY and WHERE count a word's own lines", "leave out IN and USING", grouping.span
        )
    if latent:
        near = rankings.near(method, context)
        source = call(
            "_latent_listing", headword.argument, near, method.name, **method.only("combine")
        )
        query = fill("SELECT * FROM :source ORDER BY share DESC, run, sense", source=source)
        return Plan(limited(query, statement.top or DEFAULT_TOP))

    k = method.settings.get("k", 0)
    listing = call("_sense_listing", headword.argument, k=k or None)
    if context:
        query = fill(
            """SELECT sense, coalesce(p.share, 0) AS share, words, example, l.share AS before
            FROM :listing AS l LEFT JOIN :placed AS p USING (sense) ORDER BY 2 DESC, sense""",
            listing=listing,
            placed=call("_placed", headword.argument, rankings.vector(context), k=k or None),
        )
    elif grouping:
        query = fill(
            """SELECT bucket, sense, n / sum(n) OVER (PARTITION BY bucket) AS share, words, example, n AS contexts
            FROM (
                SELECT bucket, sense, count(*) AS n FROM (SELECT context_id, :by AS bucket FROM :lines)
                JOIN :senses USING (context_id) GROUP BY bucket, sense)
            JOIN :listing USING (sense) ORDER BY bucket, sense""",
            by=verbatim(statement.by) if statement.by else "all",
            lines=rankings.lines(headword, statement.by, where=statement.where),
            senses=call("context_senses", headword.argument, k=k or None),
            listing=listing,
        )
    else:
        query = fill("SELECT * FROM :listing ORDER BY sense", listing=listing)
    plan = Plan(limited(query, statement.top), vectors=headword.targets, senses=(headword, k))
    plan.basis = lambda: rankings.basis(
        headword, Method("", "", settings={"reliable": False}), None
    )
    return plan
