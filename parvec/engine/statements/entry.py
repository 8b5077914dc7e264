"""ENTRY."""

from statistics import mode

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
    drawn = dated.drawn.group_by("bucket").agg(drawn=pl.len().cast(pl.Int64))
    sample, dated = sample.without_excluded(), dated.without_excluded()
    count = statement.top or entry_sql.DEFAULT_EXAMPLES
    candidates = candidate_lines(sample.lines, history, count)
    company = dated.lines["context_id", "sense", "weight", "typicality", "origin"]
    parts = entry_sql.parts(sample.headword, where, ranker, sources, candidates, company)
    rows = (
        listing(sample, resolver)
        .join(operations.frame(parts), "sense", "left")
        .join(_courses(dated, drawn, by, where, resolver), "sense_id", "left")
        .with_columns(
            forms=pl.lit(headword.targets),
            lines=pl.lit(len(sample.population), pl.Int64),
        )
    )
    examples = [examples_of(sense, history, count) for sense in rows.to_dicts()]
    rows = rows.with_columns(examples=pl.Series(examples, dtype=EXAMPLES))
    is_whole = headword.name == history.headword
    spelling = (is_whole and history.written) or _as_written(headword.name, rows, resolver)
    rows = rows.with_columns(headword=pl.lit(spelling))
    rows = rows.filter(~pl.col("sense_id").is_in(history.excluded))
    if statement.sense is not None:
        rows = rows.filter(sense_id=sample.inventory.find(statement.sense))
    return Plan.of(rows.sort("sense").select(_COLUMNS), ranker)


def _as_written(name: str, senses: pl.DataFrame, resolver: Resolver) -> str:
    """The store knows the usual spelling of words. A phrase's is that of its examples."""
    if " " not in name:
        written = fill("SELECT :name", name=call("_as_written", name))
        return str(resolver.operations.frame(written).item())
    examples = [example for own in senses["examples"].to_list() for example in own or ()]
    inside = [example["target"] for example in examples if example["before"].strip()]
    return str(mode([text for text in inside if text.lower() == name] or [name]))


def _courses(
    dated: SenseSample,
    drawn: pl.DataFrame,
    by: Expression | None,
    where: Expression | None,
    resolver: Resolver,
) -> pl.DataFrame:
    """Each sense's share in every bucket. One bucket makes no course.

    The lines that were `drawn` include those that are marked as not a sense.
    """
    shares = resolver.operations.sense_samples.shares(dated).drop_nulls("bucket")
    buckets = shares.select("bucket", "sample").unique()
    if by:
        buckets = with_empty_buckets(buckets, by, where, resolver)
    every = dated.inventory.senses.select("sense_id").join(buckets, how="cross")
    return (
        every.join(shares.drop("sample"), ["sense_id", "bucket"], "left")
        .join(drawn, "bucket", "left")
        .sort("bucket")
        .group_by("sense_id")
        .agg(course=pl.struct("bucket", "share", "low", "high", lines="sample", drawn="drawn"))
        .filter(pl.col("course").list.len() > 1)
    )
