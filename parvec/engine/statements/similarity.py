"""SIMILARITY."""

from dataclasses import replace

from parvec.engine.resolver import Resolver
from parvec.query import similarity as similarity_sql
from parvec.query.plan import Plan
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import fill
from parvec.query.syntax import Statement
from parvec.senses.occurrences import chance_of_one_sense


def similarity(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    """Two uses of one word also get `same`, unless a method is named, which is about `score` alone."""
    plan, uses = similarity_sql.similarity(statement, ranker, resolver)
    words = {resolver.word(target) for target in statement.targets}
    if not uses or len(words) > 1 or statement.using or not resolver.computes_vectors:
        return plan
    one, other = (resolver.operations.encodings.of_use(use).embeddings for use in uses)
    same = float(chance_of_one_sense(one, other)[0])
    query = fill(
        "SELECT *, CAST(:same AS DOUBLE) AS same FROM :scores", scores=plan.query, same=same
    )
    return replace(plan, query=query)
