"""Compiles the statements whose rows are words: PARAPHRASE, RANK, SUBSTITUTES and VECTORIZE."""

from parvec.errors import ParvecError
from parvec.query import rankings
from parvec.query.plan import Context, Headword, Lookup, Plan
from parvec.query.rankings import Ranking
from parvec.query.settings import BLENDING, Method
from parvec.query.sql import Sql, call, fill, limited, with_tables
from parvec.query.syntax import Statement, Target

DEFAULT_TOP = 10


def only_target(statement: Statement) -> Target:
    if len(statement.targets) > 1:
        raise ParvecError(
            f"{statement.verb} takes one word", "ask about each in turn", statement.targets[1].span
        )
    return statement.targets[0]


def place(
    statement: Statement, target: Target, method: Method, lookup: Lookup
) -> tuple[Headword, Context | None]:
    """The statement's headword, and its context if it names one."""
    if len(statement.contexts) > 1:
        raise ParvecError(f"{statement.verb} takes one sentence", span=statement.contexts[1].span)
    context = None
    if statement.contexts:
        context = lookup.locate(target, statement.contexts[0], method.family != "latent")
    headword = lookup.headword_at(target, context) if context else lookup.headword(target)
    if method.trained:
        lookup.require_trained(
            method.trained,
            headword
            if rankings.is_latent(method, context) or method.family == "clusters"
            else None,
        )
    return headword, context


def ranked(scores: Sql, left_out: list[str], top: int | None, as_lemmas: bool = False) -> Sql:
    """The best words of a table of scores, without the target and the word classes."""
    if as_lemmas:
        query = fill(
            """SELECT _lemma AS word, max(score) AS score FROM :scores JOIN _words ON _word = word
            WHERE NOT _is_class(_word) AND NOT list_contains(:left_out, _lemma)
                AND _lemma NOT IN (SELECT _lemma FROM _words WHERE list_contains(:left_out, _word))
            GROUP BY _lemma ORDER BY score DESC, word""",
            scores=scores,
            left_out=left_out,
        )
    else:
        query = fill(
            """SELECT word, score FROM :scores
            WHERE NOT (list_contains(:left_out, word) OR _is_class(word)) ORDER BY score DESC, word""",
            scores=scores,
            left_out=left_out,
        )
    return limited(query, top)


def _scored(scores: Sql, candidates: list[str], top: int | None, as_lemmas: bool) -> Sql:
    if as_lemmas:
        scores = fill(
            """SELECT word, max(score) AS score FROM (
                SELECT unnest([word, _lemma]) AS word, score FROM :scores LEFT JOIN _words ON _word = word)
            GROUP BY word""",
            scores=scores,
        )
    query = fill(
        """SELECT word, score FROM (SELECT unnest(:candidates) AS word) LEFT JOIN :scores USING (word)
        ORDER BY score DESC, word""",
        scores=scores,
        candidates=candidates,
    )
    return limited(query, top)


def _plan(
    statement: Statement,
    target: Target,
    method: Method,
    lookup: Lookup,
    candidates: list[str] | None,
) -> Plan:
    headword, context = place(statement, target, method, lookup)
    ranking = Ranking(headword, method, context, rankings.vector(context) if context else None)
    if not statement.as_lemmas:
        ranking.candidates = candidates
    if context and context.id is None and method.family == "default" and lookup.neural:
        ranking.fit = call("fit", context.sentence, context.word, candidates or [])
    elif not lookup.neural:
        for setting in statement.settings:
            if setting.name.text.lower() in BLENDING:
                raise ParvecError(
                    "this setting needs a masked language model", span=setting.name.span
                )
    if statement.where and not ranking.reads_contexts:
        raise ParvecError(
            f"WHERE picks contexts, and {method.name} uses none", span=statement.where.span
        )
    tables = {}
    if ranking.reads_contexts and (matching := rankings.among(headword, statement.where)):
        tables["_matching"] = fill("SELECT :ids AS _ids", ids=matching)
        ranking.among = fill("(SELECT _ids FROM _matching)")

    def query(hot: bool) -> Sql:
        scores = ranking.scores(hot)
        if candidates is None:
            left_out = sorted({headword.name, lookup.word(target), *headword.targets})
            rows = ranked(scores, left_out, statement.top or DEFAULT_TOP, statement.as_lemmas)
        else:
            rows = _scored(scores, candidates, statement.top, statement.as_lemmas)
        if tables:  # with no line to rest on, the sentence's own vector is not an answer
            rows = rows.where(fill("len(:ids) > 0", ids=ranking.among))
        return with_tables(rows, **{name: table.copy() for name, table in tables.items()})

    plan = Plan(query(False), headword=headword, as_lemmas=statement.as_lemmas)
    simple = method.family in ("default", "substitutes") and ranking.fit is None
    plan.scripts = bool(
        not simple or tables or " " in headword.name or (context and context.id is not None)
    )
    if ranking.can_be_hot:
        plan.hot, plan.hot_query = rankings.hot_tables(headword, method), query(True)
    if ranking.reads_contexts:
        ranking.among = rankings.among(headword, statement.where)
        plan.vectors = headword.targets
        plan.basis = lambda: rankings.basis(headword, method, ranking.among)
        plan.parts = ranking.parts
    return plan


def paraphrase(statement: Statement, method: Method, lookup: Lookup) -> Plan:
    return _plan(statement, only_target(statement), method, lookup, None)


def rank(statement: Statement, method: Method, lookup: Lookup) -> Plan:
    if statement.owner is None:
        raise ParvecError(
            "RANK needs FOR and a word", 'as in: RANK bus, trainer FOR coach IN "..."'
        )
    for candidate in statement.targets:
        if candidate.lemma:
            raise ParvecError(
                "a candidate cannot be a LEMMA", "add AS LEMMAS instead", candidate.span
            )
    candidates = list(dict.fromkeys(lookup.word(target) for target in statement.targets))
    return _plan(statement, statement.owner, method, lookup, candidates)


def substitutes(statement: Statement, method: Method, lookup: Lookup) -> Plan:
    if len(statement.contexts) != 1:
        raise ParvecError(
            "SUBSTITUTES needs IN and one sentence", 'as in: SUBSTITUTES IN "I __ my phone"'
        )
    context = lookup.locate(statement.owner, statement.contexts[0])
    settings = method.only("weights", "shift", "keep_target")
    rows = fill(
        """SELECT word, logprob, weight FROM :source
        WHERE NOT (list_contains(:left_out, word) OR _is_class(word))""",
        source=call("_substitutes", rankings.vector(context), headword=context.word, **settings),
        left_out=[context.word or ""],
    )
    if statement.as_lemmas:
        rows = fill(
            """SELECT _lemma AS word, max(logprob) AS logprob, max_by(weight, logprob) AS weight
            FROM :rows JOIN _words ON _word = word
            WHERE _lemma NOT IN (SELECT _lemma FROM _words WHERE _word = :target) GROUP BY _lemma""",
            rows=rows,
            target=context.word or "",
        )
    rows = rows.order_by("logprob DESC", "word", dialect="duckdb")
    return Plan(limited(rows, statement.top or DEFAULT_TOP))


def vectorize(statement: Statement, method: Method, lookup: Lookup) -> Plan:
    targets = list(
        dict.fromkeys(t for target in statement.targets for t in lookup.headword(target).targets)
    )
    query = fill(
        """SELECT word, count(_context) AS contexts
        FROM (SELECT unnest(:targets) AS word) LEFT JOIN _stored(:targets) ON _target = word
        GROUP BY word ORDER BY list_position(:targets, word)""",
        targets=targets,
    )
    return Plan(query, vectors=targets)
