"""ENTRY."""

import polars as pl

from parvec.engine.examples import EXAMPLES, candidate_lines, examples_of
from parvec.engine.resolver import Resolver
from parvec.engine.sense_samples import SenseSample
from parvec.engine.statements.senses import listing, with_empty_buckets
from parvec.query import entry as entry_sql
from parvec.query import periods, user_sql
from parvec.query.plan import Plan
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import call, fill
from parvec.query.syntax import Statement
from parvec.query.user_sql import Expression
from parvec.query.words import only_target

_COLUMNS = (
    *(
        "sense",
        "name",
        "gloss",
        "share",
        "low",
        "high",
        "words",
        "collocates",
        "examples",
        "course",
    ),
    *("contexts", "documents", "labelled", "narrow", "headword", "forms", "lines", "by_rule"),
    *("accuracy", "sense_id", "pos"),
)


def entry(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    operations, headword = resolver.operations, resolver.headword(only_target(statement))
    where = user_sql.read(statement.where, resolver)
    by = user_sql.read(statement.by, resolver) or periods.usual_periods(where, resolver)
    sources = entry_sql.sources(statement.show, resolver)
    # The periods' samples come first, since they may show a rare sense.
    dated = operations.sense_samples.draw(headword, ranker, where, by)
    sample = operations.sense_samples.draw(headword, ranker, where)
    sample.note_size()
    sample.note_excluded()
    history = sample.inventory.history
    sample, dated = sample.without_excluded(), dated.without_excluded()
    count = statement.top or entry_sql.DEFAULT_EXAMPLES
    candidates = candidate_lines(sample.lines, history, count)
    company = dated.lines["context_id", "sense", "weight", "typicality", "origin"]
    parts = entry_sql.parts(sample.headword, where, ranker, sources, candidates, company)
    written = fill("SELECT :name", name=call("_as_written", headword.name))
    is_whole = headword.name == history.headword
    spelling = (is_whole and history.written) or operations.frame(written).item()
    rows = (
        listing(sample, resolver)
        .join(operations.frame(parts), "sense", "left")
        .join(_courses(dated, by, where, resolver), "sense_id", "left")
        .with_columns(
            headword=pl.lit(spelling),
            forms=pl.lit(headword.targets),
            lines=pl.lit(len(sample.population), pl.Int64),
        )
    )
    examples = [examples_of(sense, history, count) for sense in rows.to_dicts()]
    rows = rows.with_columns(examples=pl.Series(examples, dtype=EXAMPLES))
    rows = rows.filter(~pl.col("sense_id").is_in(history.excluded))
    if statement.sense is not None:
        rows = rows.filter(sense_id=sample.inventory.find(statement.sense))
    return Plan.of(rows.sort("sense").select(_COLUMNS), ranker)


def _courses(
    dated: SenseSample, by: Expression | None, where: Expression | None, resolver: Resolver
) -> pl.DataFrame:
    """Each sense's share in every bucket. One bucket makes no course."""
    shares = resolver.operations.sense_samples.shares(dated).drop_nulls("bucket")
    buckets = shares.select("bucket", "sample").unique()
    if by:
        buckets = with_empty_buckets(buckets, by, where, resolver)
    every = dated.inventory.senses.select("sense_id").join(buckets, how="cross")
    return (
        every.join(shares.drop("sample"), ["sense_id", "bucket"], "left")
        .sort("bucket")
        .group_by("sense_id")
        .agg(course=pl.struct("bucket", "share", "low", "high", lines="sample"))
        .filter(pl.col("course").list.len() > 1)
    )
