"""Compiles KEYWORDS."""

from parvec.errors import ParvecError
from parvec.query import lines, samples, user_sql
from parvec.query.plan import Plan
from parvec.query.question import Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, fill, once, union, with_steps
from parvec.query.syntax import Statement, Typed
from parvec.query.user_sql import Expression

DEFAULT_TOP = 20


def keywords(statement: Statement, ranker: Ranker, lookup: Lookup) -> Plan:
    if not statement.between:
        raise ParvecError(
            "KEYWORDS needs two conditions",
            "as in: KEYWORDS BETWEEN (year < 1900) AND (year >= 1950)",
        )
    if statement.sense and not statement.owner:
        raise ParvecError("SENSE needs a word", "as in: KEYWORDS FOR power SENSE 2 BETWEEN …")
    where = user_sql.read(statement.where, lookup)
    if statement.where and where and not statement.owner:
        _require_documents(where, statement.where)
    groups = [_group(n, side, where, lookup) for n, side in enumerate(statement.between, 1)]
    lookup.warn_of_overlap(*(group.copy() for group in groups))
    steps = {"_groups": once(union(groups))}
    counts = call("_document_counts", "_groups", statement.as_lemmas, False)
    left_out = []
    if statement.owner:
        headword = lookup.headword(statement.owner)
        found, left_out = lines.lines(headword, where=where), [headword.name, *headword.targets]
        if statement.sense:
            sample = samples.sample(headword, ranker, lookup, where, statement.sense)
            found = found.where(fill("_is_among(context_id, :among)", among=sample.among))
        steps["_with_word"] = found
        counts = call("_sentence_counts", "_with_word", statement.as_lemmas, False)
    query = fill(
        """SELECT * EXCLUDE (first_per_million, second_per_million), _as_written(word) AS written,
            first_per_million, second_per_million
        FROM (
            SELECT * FROM :found WHERE score > 0 AND log_ratio > 0 AND "second" >= :fewest
                AND word NOT IN (SELECT unnest(CAST(:left_out AS TEXT[])))
            ORDER BY score DESC, word LIMIT :top) ORDER BY score DESC, word""",
        found=call("_keywords", "_groups", "_word_counts", statement.as_lemmas),
        fewest=ranker.setting("min_count"),
        left_out=left_out,
        top=statement.top or DEFAULT_TOP,
    )
    query = with_steps(query, **steps, _word_counts=once(counts))
    return Plan(query, uses_method=False)


def _group(number: int, side: Typed, where: Expression | None, lookup: Lookup) -> Sql:
    condition = user_sql.expression(side, lookup)
    _require_documents(condition, side)
    documents = lines.documents(condition, where=where).where(condition.sql)
    group = fill("SELECT document_id, :n AS _group FROM :some", n=number, some=documents)
    lookup.require_documents(group, side)
    return group


def _require_documents(condition: Expression, typed: Typed) -> None:
    if condition.line_columns:
        raise ParvecError(
            "KEYWORDS compares documents, so it sees only their metadata",
            "with FOR and a word, WHERE sees that word's lines",
            typed.span,
        )
