"""The `words` and `fillers` tables: counts, priors, lemmas and spellings."""

from pathlib import Path

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.schema.tables import CLASSES
from parvec.store.engine import Connection
from parvec.store.files import write_table
from parvec.store.manifest import Batch, File
from parvec.text.lemmas import all_lemmas, choose_lemmas

UNSEEN = 0.5  # the count that gives a prior to a word of the model which the corpus lacks


def batch_of(batches: list[Batch], position: str) -> str:
    """SQL for the index of the batch in which a token lies."""
    return " + ".join(["0", *(f"({position} >= {b.first_token})::INTEGER" for b in batches[1:])])


def count_words(connection: Connection, occurrences: str, batches: list[Batch]) -> pl.DataFrame:
    """Each word's `count`, its `quota` of vectors, the lemmas that its occurrences are `tagged`
    with, the commonest first, and whether any of them is `untagged`. `occurrences` is a query.
    """
    limits = [batch.contexts for batch in batches]
    sql = f"""
        WITH counts AS MATERIALIZED (
            SELECT target, lemma, {batch_of(batches, "context_id")} AS batch, count(*) AS n
            FROM ({occurrences}) GROUP BY ALL)
        SELECT target AS word, count, quota, tagged, untagged FROM (
            SELECT target, sum(n)::BIGINT AS count, sum(least(n, ($1::BIGINT[])[batch + 1]))::BIGINT AS quota,
                bool_or(untagged) AS untagged
            FROM (SELECT target, batch, sum(n) AS n, bool_or(lemma IS NULL) AS untagged FROM counts GROUP BY ALL)
            GROUP BY target)
        LEFT JOIN (
            SELECT target, list(lemma ORDER BY n DESC, lemma) AS tagged
            FROM (SELECT target, lemma, sum(n) AS n FROM counts WHERE lemma IS NOT NULL GROUP BY ALL)
            GROUP BY target) USING (target)"""
    return pl.DataFrame(connection.sql(sql, params=[limits]).to_arrow_table())


def add_counts(words: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    """The counts of a corpus: those of its `words` so far, with a further batch's."""
    earlier = words.filter(pl.col("count") > 0).with_columns(tagged="lemmas", untagged=False)
    both = pl.concat([earlier.select(counts.columns), counts], how="vertical_relaxed")
    return both.group_by("word").agg(
        pl.col("count", "quota").sum(),
        pl.col("tagged").explode().drop_nulls(),
        pl.col("untagged").any(),
    )


def lacks_spellings(words: pl.DataFrame) -> bool:
    """Whether some of the text was stored in format 1, and its case has not been read since."""
    return words.filter(pl.col("count") > 0)["written"].has_nulls()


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
    commonest = pl.col("tagged").list.first()
    is_small = pl.col("word") == pl.col("word").str.to_lowercase()
    words = counts.join(known, on="word", how="full", coalesce=True).with_columns(
        pl.col("count", "quota").fill_null(0),
        pl.col("logprior").fill_null((pl.col("count").cast(pl.Float64).clip(UNSEEN) / total).log()),
        lemma=pl.when(is_small).then(commonest.str.to_lowercase()).otherwise(commonest),
    )
    if settled is not None:
        words = words.update(settled, on="word")
    open_words = words.filter(pl.col("lemma").is_null())["word"].to_list()
    frequencies = dict(counts.filter(pl.col("count") > 1).select("word", "count").iter_rows())
    chosen = pl.Series(choose_lemmas(open_words, frequencies, language), dtype=pl.String)
    words = words.update(
        pl.DataFrame({"word": pl.Series(open_words, dtype=pl.String), "lemma": chosen}), on="word"
    )
    words = words.with_columns(lemmas=_lemmas(words, language)).sort("word")
    fillers = fillers.select("filler", "word", "logprior").join(
        words.select("word", "lemma"), on="word", how="left", maintain_order="left"
    )
    return [
        write_table(scratch, "words", [words.to_arrow()]),
        write_table(scratch, "fillers", [fillers.to_arrow()]),
    ]


def _lemmas(words: pl.DataFrame, language: str) -> pl.Series:
    """The lemmas that each word counts for, its own first. Unlike that, they may have capitals."""

    def of(word: str, own: str, tagged: list[str] | None, untagged: bool | None) -> list[str]:
        # A word is always a form of itself; listing that would make "running" a lemma beside "run".
        possible = set(all_lemmas(word, language)) - {word} if untagged else set()
        found = sorted(possible.union(tagged or ()))
        if not found:
            return [own]
        first = next((lemma for lemma in found if lemma.lower() == own), own)
        return [first, *(lemma for lemma in found if lemma != first)]

    # Most words of an earlier ingest have their own lemma alone, and need no second look.
    tagged = pl.col("tagged").cast(pl.List(pl.String))
    is_settled = (
        (tagged.list.len() == 1) & (tagged.list.first() == pl.col("lemma")) & ~pl.col("untagged")
    )
    others = words.with_row_index().filter(~is_settled.fill_null(False))
    rows = others.select("word", "lemma", "tagged", "untagged").iter_rows()
    # polars is slow to take lists from Python.
    found = pl.Series(["\0".join(of(*row)) for row in rows], dtype=pl.String)
    return words["lemma"].clone().scatter(others["index"], found).str.split("\0")
