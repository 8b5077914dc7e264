"""The senses of many words at once, each found in a sample of its own and not stored."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from parvec.learning.inventory import Inventory
from parvec.learning.likeness import Profiles, profiles
from parvec.learning.word_senses import limits_of
from parvec.progress import Progress
from parvec.store.database import Database

_WORDS_AT_ONCE = 25
_FOUND = {"_sense": pl.Int64, "_typicality": pl.Float64}


def hold_senses(database: Database, lines: str, table: str) -> None:
    """Makes a temporary table of the senses of a query's lines."""
    database.load()
    with database.table_of("_grouped", _with_senses(database, database.frame(lines))):
        database.rows(f"CREATE OR REPLACE TEMP TABLE {table} AS FROM _grouped")


def _with_senses(database: Database, lines: pl.DataFrame) -> pl.DataFrame:
    """From rows of `_target` and `_context`: each context's `_sense` and `_typicality`."""
    lines = lines.sort("_target", "_context")
    found = [pl.DataFrame(schema=_FOUND)]
    with Progress("Finding senses", len(lines)) as progress:
        turn = pl.col("_target").rle_id() // _WORDS_AT_ONCE
        for _, some in lines.group_by(turn, maintain_order=True):
            found.extend(_senses_by_word(database, some))
            progress.advance(len(some))
    return lines.select("_context").hstack(pl.concat(found))


def _senses_by_word(database: Database, lines: pl.DataFrame) -> Iterator[pl.DataFrame]:
    words = lines["_target"].rle().struct.unnest().with_columns(end=pl.col("len").cum_sum())
    ids = lines["_context"].to_list()
    read = profiles(database, words["value"].to_list(), ids, separately=True)
    for count, word, end in words.rows():
        uses = Profiles(*(part[end - count : end] for part in read))
        inventory = Inventory(uses, [word] * count, 0, limits_of(database))
        typicality = inventory.own.cosines[np.arange(count), inventory.labels]
        yield pl.DataFrame([inventory.labels, typicality], _FOUND, orient="col")
