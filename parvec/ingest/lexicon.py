"""The `words` and `fillers` tables: counts, priors and lemmas."""

from pathlib import Path

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.schema.tables import CLASSES
from parvec.store.engine import Connection, parquet
from parvec.store.files import write_table
from parvec.store.manifest import Batch, File
from parvec.text.lemmas import choose_lemmas

UNSEEN = 0.5  # the count that gives a prior to a word of the model which the corpus lacks


def batch_of(batches: list[Batch], position: str) -> str:
    """SQL for the index of the batch in which a token lies."""
    return " + ".join(["0", *(f"({position} >= {b.first_token})::INTEGER" for b in batches[1:])])


def count_words(
    connection: Connection, occurrences: list[Path], batches: list[Batch]
) -> pl.DataFrame:
    """Each word's `count`, its `quota` of vectors, and the lemmas that the input `tagged` it with."""
    limits = [batch.contexts for batch in batches]
    sql = f"""
        WITH counts AS MATERIALIZED (
            SELECT target, lemma, {batch_of(batches, "context_id")} AS batch, count(*) AS n
            FROM {parquet(occurrences)} GROUP BY ALL)
        SELECT target AS word, count, quota, tagged FROM (
            SELECT target, sum(n)::BIGINT AS count, sum(least(n, ($1::BIGINT[])[batch + 1]))::BIGINT AS quota
            FROM (SELECT target, batch, sum(n) AS n FROM counts GROUP BY ALL) GROUP BY target)
        LEFT JOIN (
            SELECT target, list(lemma ORDER BY n DESC, lemma) AS tagged
            FROM (SELECT target, lemma, sum(n) AS n FROM counts WHERE lemma IS NOT NULL GROUP BY ALL)
            GROUP BY target) USING (target)"""
    return pl.DataFrame(connection.sql(sql, params=[limits]).to_arrow_table())


def add_counts(words: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    """The counts of an untagged corpus: those of its `words` so far, with a further batch's."""
    both = pl.concat([words.filter(pl.col("count") > 0), counts], how="diagonal_relaxed")
    sums = both.group_by("word").agg(pl.col("count", "quota").sum())
    return sums.with_columns(tagged=pl.lit(None, pl.List(pl.String)))


def priors(vocabulary: pl.Series, seen: Array, total: int) -> pl.DataFrame:
    """The `filler`, `word` and `logprior` of each word of a model, from how often it is `seen`."""
    words = vocabulary.to_frame("word")
    lacking = ((seen == 0) & ~vocabulary.is_in(CLASSES).to_numpy()).sum()
    logprior = np.log(np.maximum(seen, UNSEEN) / (total + UNSEEN * lacking))
    return words.with_row_index("filler").with_columns(logprior=pl.Series(logprior).fill_nan(None))


def write_lexicon(
    scratch: Path,
    counts: pl.DataFrame,
    fillers: pl.DataFrame,
    settled: pl.DataFrame | None,
    language: str,
    total: int,
) -> list[File]:
    """Both tables. The `settled` words keep what it gives them, on which stored vectors may depend."""
    known = fillers.select("word", "logprior").drop_nulls()
    words = counts.join(known, on="word", how="full", coalesce=True).with_columns(
        pl.col("count", "quota").fill_null(0),
        pl.col("logprior").fill_null((pl.col("count").cast(pl.Float64).clip(UNSEEN) / total).log()),
        lemma=pl.col("tagged").list.first(),
    )
    if settled is not None:
        words = words.update(settled, on="word")
    open_words = words.filter(pl.col("lemma").is_null())["word"].to_list()
    frequencies = dict(counts.filter(pl.col("count") > 1).select("word", "count").iter_rows())
    chosen = pl.Series(choose_lemmas(open_words, frequencies, language), dtype=pl.String)
    words = words.update(
        pl.DataFrame({"word": pl.Series(open_words, dtype=pl.String), "lemma": chosen}), on="word"
    )
    lemmas = pl.concat_list(pl.col("tagged").fill_null([]), "lemma").list.unique(
        maintain_order=True
    )
    words = words.with_columns(lemmas=lemmas).sort("word")
    fillers = fillers.select("filler", "word", "logprior").join(
        words.select("word", "lemma"), on="word", how="left", maintain_order="left"
    )
    return [
        write_table(scratch, "words", [words.to_arrow()]),
        write_table(scratch, "fillers", [fillers.to_arrow()]),
    ]
