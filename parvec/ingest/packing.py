"""Packs fillers into rows of the `vectors` table."""

import numpy as np
import polars as pl
import pyarrow as pa

from parvec.models.arrays import Array
from parvec.schema.tables import PMI_STEPS


class Packer:
    """Stores each filler's PMI, and two facts about each vector that queries would otherwise
    work out again every time: whether it holds its own target, and how much probability lies
    outside the target's forms.
    """

    def __init__(self, fillers: pl.DataFrame) -> None:
        self._logprior = fillers["logprior"].fill_null(0).to_numpy().astype(np.float32)
        self._words = fillers.select("filler", target="word")
        groups = fillers["lemma"].rank("dense").fill_null(0)
        self._group = groups.to_numpy().astype(np.int32)
        self._lemmas = fillers.select("lemma", group=groups).unique()

    def pack(self, contexts: pl.DataFrame, offsets: Array, ids: Array, logprobs: Array) -> pa.Table:
        """`contexts` has `target`, `lemma` and `context_id`; `offsets` cuts the rest into vectors."""
        own = (
            contexts.select("target", "lemma")
            .join(self._words, on="target", how="left", maintain_order="left")
            .join(self._lemmas, on="lemma", how="left", maintain_order="left")
            .join(
                self._words.select(base="filler", lemma="target"),
                on="lemma",
                how="left",
                maintain_order="left",
            )
        )
        target, group, base = (
            own[name].cast(pl.Int32).fill_null(-1).to_numpy().repeat(np.diff(offsets))
            for name in ("filler", "group", "base")
        )
        prior = self._logprior[ids]
        steps = np.rint((logprobs - prior) * PMI_STEPS).astype(np.float32)
        steps -= steps / PMI_STEPS + prior > -1e-6  # rounding must not give a probability above 1
        others = np.exp(steps / PMI_STEPS + prior, dtype=np.float64)
        others[(self._group[ids] == group) | (ids == base)] = 0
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
