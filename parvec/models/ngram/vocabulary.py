"""The words of a model, and the classes that stand in for rare words and numbers."""

import re

import numpy as np
import polars as pl

from parvec.models.arrays import Array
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
    # The few words of a query are far quicker to hash than the whole vocabulary.
    typed = words.to_list()
    found = np.flatnonzero(vocabulary.is_in([*typed, *CLASSES]).to_numpy()[UNKNOWN:]) + UNKNOWN
    known = dict(zip(vocabulary.gather(found), found.tolist(), strict=True))
    # A model prepared for word2parvec has its own rare-word class beside <unk>.
    rare = known.get("<rw>") or known.get("<RW>") or UNKNOWN
    number = known.get("<num>") or known.get("<NUM>") or rare
    ids = (known.get(word) or (number if re.match(_NUMBER, word) else rare) for word in typed)
    return np.fromiter(ids, np.int32, len(typed))
