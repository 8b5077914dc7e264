"""Packs fillers into rows of the `vectors` table."""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

from parvec.models.arrays import Array
from parvec.schema.scripts import script
from parvec.schema.tables import PMI_STEPS


class Packer:
    """Stores each filler's PMI, and two facts about each vector that queries would otherwise
    work out again every time: whether it holds its own target, and how much probability lies
    outside the target's forms.
    """

    def __init__(self, fillers: pl.DataFrame) -> None:
        self._logprior = fillers["logprior"].fill_null(0).to_numpy().astype(np.float32)
        self._words = fillers.select("filler", target="word")
        with duckdb.connect() as connection:
            connection.execute(script("constants")).register("_given", fillers.to_arrow())
            owned = (
                "SELECT unnest(list_distinct(_owners(word, lemma))) AS lemma, filler FROM _given"
            )
            self._forms = pl.DataFrame(connection.sql(owned).to_arrow_table())

    def pack(self, contexts: pl.DataFrame, offsets: Array, ids: Array, logprobs: Array) -> pa.Table:
        """`contexts` has `target`, `lemma` and `context_id`; `offsets` cuts the rest into vectors."""
        own = contexts.select("target").join(self._words, "target", "left", maintain_order="left")
        target = own["filler"].cast(pl.Int32).fill_null(-1).to_numpy().repeat(np.diff(offsets))
        prior = self._logprior[ids]
        steps = np.rint((logprobs - prior) * PMI_STEPS).astype(np.float32)
        steps -= steps / PMI_STEPS + prior > -1e-6  # rounding must not give a probability above 1
        others = np.exp(steps / PMI_STEPS + prior, dtype=np.float64)
        others[self._are_forms(contexts["lemma"], offsets, ids)] = 0
        bounds = pa.array(offsets, pa.int32())
        return pa.table(
            {
                "target": contexts["target"].to_arrow(),
                "context_id": contexts["context_id"].to_arrow(),
                "reliable": np.logical_or.reduceat(ids == target, offsets[:-1]),
                "rest": np.log(np.maximum(np.add.reduceat(others, offsets[:-1]), 1e-300)).astype(
                    "f4"
                ),
                "fillers": pa.ListArray.from_arrays(bounds, ids.astype(np.int32)),
                "pmis": pa.ListArray.from_arrays(bounds, steps.astype(np.int32)),
            }
        )

    def _are_forms(self, lemmas: pl.Series, offsets: Array, ids: Array) -> Array:
        """For each filler, whether it is a form of its own vector's target."""
        found = np.zeros(len(ids), bool)
        runs = lemmas.rle().struct.unnest().with_columns(end=pl.col("len").cum_sum())
        for length, _, end, form in runs.join(
            self._forms, left_on="value", right_on="lemma"
        ).rows():
            run = slice(offsets[end - length], offsets[end])
            found[run] |= ids[run] == form
        return found
