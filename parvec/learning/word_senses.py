"""Finds a word's senses when they are first asked for, places lines in them, and stores both."""

import numpy as np
import polars as pl

from parvec.learning.induction import WITH_STATES, WITHOUT_STATES, WORD_HIDDEN, Limits
from parvec.learning.inventory import Inventory, Placement
from parvec.learning.likeness import profiles
from parvec.models.arrays import Array
from parvec.store.database import Database
from parvec.store.files import read_frame, write_table

_PLACED_AT_ONCE = 2_000


def limits_of(database: Database) -> Limits:
    if not ((model := database.manifest.model) and model.sees_word):
        return WORD_HIDDEN
    return WITH_STATES if database.files("states") else WITHOUT_STATES


def learn(database: Database, targets: list[str], founders: pl.DataFrame, k: int) -> Inventory:
    """From some lines with vectors, each a `context_id` and its `form`."""
    uses = profiles(database, targets, founders["context_id"].to_list())
    return Inventory(uses, founders["form"].to_list(), k, limits_of(database))


def ensure_senses(database: Database, targets: list[str], lines: pl.DataFrame, k: int) -> int:
    """Sees to it that these lines have senses, and returns how many senses there are.

    `lines` also says whether each is a `founder`. The store keeps one set of senses for some targets
    and a `k`, so those of other founders give way.
    """
    name, founders = "|".join(sorted(targets)), lines.filter("founder")
    while True:
        database.load()
        known = database.frame(
            "SELECT * EXCLUDE (_target, _k) FROM _senses WHERE _target = ? AND _k = ?", [name, k]
        ).rename(lambda column: column.removeprefix("_"))
        same = known.filter("founder")["context_id"].sort().equals(founders["context_id"])
        due = lines.join(known if same else founders, "context_id", "anti", maintain_order="left")
        if same and due.is_empty():
            return known["sense"].n_unique()
        inventory = learn(database, targets, founders, k)
        parts = [known if same else _rows(founders, inventory.own, inventory.labels)]
        for some in due.iter_slices(_PLACED_AT_ONCE):
            uses = profiles(database, targets, some["context_id"].to_list())
            placement = inventory.place(uses, some["form"].to_list())
            parts.append(_rows(some, placement, placement.nearest))
        if _save(database, name, k, pl.concat(parts, how="diagonal_relaxed")):
            return int(inventory.labels.max()) + 1


def _rows(lines: pl.DataFrame, placement: Placement, labels: Array) -> pl.DataFrame:
    return lines.select(
        "context_id",
        "founder",
        sense=labels + 1,
        typicality=placement.cosines[np.arange(len(labels)), labels],
        fits=placement.fits_any,
    )


def _save(database: Database, name: str, k: int, rows: pl.DataFrame) -> bool:
    old = database.files("senses")
    is_other = (pl.col("target") != name) | (pl.col("k") != k)
    kept = [read_frame(database.path(file)).filter(is_other) for file in old]
    ours = rows.with_columns(target=pl.lit(name), k=pl.lit(k))
    table = pl.concat([*kept, ours], how="diagonal_relaxed").to_arrow()
    return database.save([write_table(database.scratch, "senses", [table])], old)
