"""REVIEW."""

import polars as pl

from parvec.engine.resolver import Resolver
from parvec.query import user_sql
from parvec.query.plan import Plan
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import fill
from parvec.query.syntax import Statement
from parvec.query.words import only_target
from parvec.senses.reviewing import most_telling

_USUAL_TOP = 20
_MOST_LINES = 2_000  # each is compared with all the others
_COLUMNS = ("context_id", "name", "confidence", "before", "target", "after", "sense", "sense_id")


def review(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    operations, headword = resolver.operations, resolver.headword(only_target(statement))
    where, top = user_sql.read(statement.where, resolver), statement.top or _USUAL_TOP
    sample = operations.sense_samples.draw(headword, ranker, where).only(statement.sense)
    lines = sample.lines.drop_nulls("typicality").drop("target")
    lines = lines.sample(min(len(lines), max(_MOST_LINES, top)), seed=0).sort("context_id")
    # Nobody has yet said what a sense without a name is, however sure its lines are to be of it.
    doubts = lines.select(
        pl.when(pl.col("name").is_null()).then(1).otherwise(1 - pl.col("confidence"))
    )
    embeddings = operations.encodings.of(headword.targets, lines["context_id"].to_list()).embeddings
    is_labelled = (lines["origin"] == "person").to_numpy()
    chosen = lines[most_telling(embeddings, is_labelled, doubts.to_series().to_numpy(), top)]
    texts = fill(
        "SELECT context_id, before, target, after FROM _lines(:targets, TRUE, among := :ids)",
        targets=headword.targets,
        ids=chosen["context_id"].to_list(),
    )
    rows = chosen.join(operations.frame(texts), "context_id", maintain_order="left")
    return Plan.of(rows.select(_COLUMNS), ranker)
