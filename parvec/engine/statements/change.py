"""CHANGE."""

from collections.abc import Iterator

import polars as pl

from parvec.engine.comparisons import REASONS, VERDICT, compare, judged, reasons
from parvec.engine.resolver import Resolver
from parvec.engine.sense_samples import SenseSample
from parvec.engine.statements.senses import with_empty_buckets
from parvec.errors import ParvecError
from parvec.progress import log, some_of
from parvec.query import sides, user_sql
from parvec.query.plan import Plan
from parvec.query.rankers.ranker import Ranker
from parvec.query.syntax import Statement
from parvec.query.user_sql import Expression
from parvec.query.words import only_target

_COLUMNS = ("bucket", *VERDICT, "contexts", "documents", "per_million", *REASONS)


def change(statement: Statement, ranker: Ranker, resolver: Resolver) -> Plan:
    if statement.by is None:
        raise ParvecError(
            "CHANGE needs BY and what to group by", "as in: CHANGE power BY year // 50"
        )
    operations, headword = resolver.operations, resolver.headword(only_target(statement))
    by, where = (
        user_sql.expression(statement.by, resolver),
        user_sql.read(statement.where, resolver),
    )
    against = statement.against.text.lower() if statement.against else "rest"
    is_previous = against == "previous"
    reference = (
        None if is_previous or against == "rest" else user_sql.read(statement.against, resolver)
    )
    authors = operations.frame(sides.authors(statement, ranker, resolver))
    sample = operations.sense_samples.draw(headword, ranker, where, by, reference)
    sample.note_size()
    sample.note_excluded()
    sample = sample.only(statement.sense).without_excluded()
    # People choose which lines to label, and a test of chance needs lines that chance has chosen.
    lines = sample.drawn.join(authors, left_on="document_id", right_on="_document")
    lines = lines.rename({"_author": "author"}).sort("context_id")
    buckets = _buckets(lines, by, where, resolver)
    encoded = operations.encodings.of(headword.targets, lines["context_id"].to_list())
    senses = sample.inventory.senses.select("sense_id", "name")
    compared = {
        place: compare(headword.targets, senses, both, encoded)
        for place, both in _sides(lines, buckets["bucket"], is_previous, reference is not None)
    }
    words = operations.sense_samples.words(sample.inventory)
    told = {
        place: verdict | reasons(operations, compared[place], words, verdict["changed"])
        for place, verdict in zip(
            compared, judged([*compared.values()], len(compared)), strict=True
        )
    }
    verdicts = pl.DataFrame([told.get(n, {}) for n in range(len(buckets))], VERDICT | REASONS)
    rows = with_empty_buckets(buckets.hstack(verdicts), by, where, resolver)
    _warn(rows, sample, statement.sense is not None)
    rows = rows.with_columns(pl.col("per_million").fill_null(0))
    return Plan.of(rows.sort("bucket").select(_COLUMNS), ranker)


def _buckets(
    lines: pl.DataFrame, by: Expression, where: Expression | None, resolver: Resolver
) -> pl.DataFrame:
    sizes = resolver.operations.frame(sides.bucket_sizes(by, where))
    buckets = (
        lines.drop_nulls("bucket")
        .group_by("bucket")
        .agg(
            contexts=pl.len().cast(pl.Int64),
            documents=pl.col("document_id").n_unique().cast(pl.Int64),
            hits=pl.sum("weight").round(),
        )
    )
    if by.line_columns:
        sizes = buckets.select("bucket").join(sizes.select("tokens"), how="cross")
    buckets = buckets.join(sizes, "bucket")
    return buckets.with_columns(per_million=1e6 * pl.col("hits") / pl.col("tokens")).sort("bucket")


def _sides(
    lines: pl.DataFrame, buckets: pl.Series, is_previous: bool, has_reference: bool
) -> Iterator[tuple[int, pl.DataFrame]]:
    """For each bucket that has others to be compared with: its place, and the lines of both sides."""
    places = pl.DataFrame({"bucket": buckets}).with_row_index("place")
    lines = lines.join(places, "bucket", "left", maintain_order="left")
    for place in range(len(buckets)):
        outside = pl.col("reference") if has_reference else pl.col("place").is_not_null()
        if is_previous:
            outside = pl.col("place").cast(pl.Int64) == place - 1
        both = lines.with_columns(inside=pl.col("place").eq_missing(place))
        both = both.filter(pl.col("inside") | outside)
        if not both["inside"].all():
            yield place, both


def _warn(rows: pl.DataFrame, sample: SenseSample, is_of_one_sense: bool) -> None:
    filled = rows.filter(pl.col("contexts") > 0)
    if filled.is_empty():
        if len(sample.drawn):
            log.warning("BY is NULL in every line, so there are no buckets")
    elif filled["change"].is_null().all():
        alone = "all the lines are in one bucket"
        why = alone if len(filled) == 1 else "no line of the word passes AGAINST"
        log.warning("there is nothing to compare with: %s", why)
    elif len(thin := filled.filter(pl.col("change").is_not_null(), pl.col("changed").is_null())):
        log.warning(
            "thin buckets, with too few lines or authors on a side for a verdict: %s",
            some_of([str(bucket) for bucket in thin["bucket"].sort()]),
        )
    if is_of_one_sense:
        log.info(
            "within one sense no shares can shift, so `changed` is never true. SENSES with BY "
            "and SENSE shows how the sense's share moves"
        )
