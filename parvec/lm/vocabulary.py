"""The words of a model, and the classes that stand in for rare words and numbers."""

import numpy as np
import polars as pl

from parvec.lm.arrays import Array
from parvec.schema.tables import CLASSES

# Every n-gram model numbers these three first.
BEGIN, END, UNKNOWN = 0, 1, 2
RESERVED = ["<s>", "</s>", "<unk>"]
_NUMBER = r"^[0-9]+(?:[.,:][0-9]+)*$"


def choose_vocabulary(counts: pl.DataFrame, min_count: int) -> pl.Series:
    """From a corpus's `word` and `count` columns: the model's words, commonest first."""
    word = pl.col("word")
    number = word.str.contains(_NUMBER)
    kept = (
        counts.with_columns(pl.when(number).then(pl.lit("<num>")).otherwise(word).alias("word"))
        .group_by("word")
        .agg(pl.col("count").sum())
        .filter((pl.col("count") >= min_count) | (word == "<num>"), ~word.is_in(RESERVED))
        .sort(["count", "word"], descending=[True, False])
    )
    return pl.concat([pl.Series("word", RESERVED), kept["word"]])


def encode(words: pl.Series, vocabulary: pl.Series) -> Array:
    """The model's id for each word, or for its class. A word spelt "<s>" is a rare word."""
    # A model prepared for word2parvec has its own rare-word class beside <unk>.
    classes = {name: vocabulary.index_of(name) for name in CLASSES}
    rare = classes["<rw>"] or classes["<RW>"] or UNKNOWN
    number = classes["<num>"] or classes["<NUM>"] or rare
    # The few words of a query are far quicker to hash than the whole vocabulary.
    known = vocabulary.to_frame("word").with_row_index("id").slice(UNKNOWN)
    known = known.filter(pl.col("word").is_in(words.unique().implode()))
    ids = words.to_frame("word").join(known, on="word", how="left", maintain_order="left")
    fallback = pl.when(pl.col("word").str.contains(_NUMBER)).then(number).otherwise(rare)
    return ids.select(pl.col("id").fill_null(fallback)).to_series().to_numpy().astype(np.int32)
