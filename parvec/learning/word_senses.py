"""Finds a word's senses when they are first asked for, and stores them."""

import polars as pl

from parvec.errors import ParvecError
from parvec.learning.induction import HIDDEN, VISIBLE, find_senses
from parvec.learning.kmeans import weight_matrix
from parvec.store.database import Database
from parvec.store.files import read_frame, write_table


def ensure_senses(database: Database, targets: list[str], k: int) -> None:
    """Stores the senses of some targets' pooled contexts, unless those of the same ones are there."""
    name = "|".join(sorted(targets))
    database.load()
    while True:
        contexts = database.frame(
            "SELECT _context AS context_id FROM _stored(?) ORDER BY 1", [targets]
        )
        if contexts.is_empty():
            raise ParvecError(f'"{targets[0]}" has no vectors')
        if len(contexts) == database.value(
            "SELECT count(*) FROM context_senses(?, k := ?)", [targets, k]
        ):
            return
        settings = {"weights": "ppmi", "shift": 0, "reliable": False, "keep_target": False}
        ids, _, matrix = weight_matrix(database, targets, settings)
        model = database.manifest.model
        limits = VISIBLE if model and model.sees_word else HIDDEN
        labels, typicality = find_senses(matrix, k, limits) if len(ids) else (ids, ids)
        found = pl.DataFrame({"context_id": ids, "sense": labels + 1, "typicality": typicality})
        # A context with no weights says nothing, so it goes with the commonest sense.
        rows = contexts.join(found, on="context_id", how="left", maintain_order="left").select(
            "context_id",
            pl.col("sense").fill_null(1),
            pl.col("typicality").fill_null(0),
            target=pl.lit(name),
            k=pl.lit(k),
        )
        old = database.files("senses")
        kept = (
            read_frame(database.path(file)).filter((pl.col("target") != name) | (pl.col("k") != k))
            for file in old
        )
        database.save(
            [write_table(database.scratch, "senses", (part.to_arrow() for part in (*kept, rows)))],
            old,
        )
        database.load()
