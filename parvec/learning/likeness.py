"""How alike uses of a word are. The formula is in schema/likeness.sql."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from parvec.models.arrays import Array
from parvec.store.database import Database


class Profiles(NamedTuple):
    """A row for each of some uses."""

    substitutes: Any  # sparse, with a column for each filler
    states: Array  # with no columns if the store has none


def likeness(some: Profiles, others: Profiles) -> Array:
    """Of each of some uses to each of the others: 1 for the same use, about 0 for unrelated words."""
    found: Array = (
        some.substitutes @ others.substitutes.T
    ).toarray() + some.states @ others.states.T
    return found


def profiles(
    database: Database, targets: list[str], context_ids: Sequence[int], separately: bool = False
) -> Profiles:
    """Of some contexts of these targets, which must have their vectors."""
    ids = pl.DataFrame({"_context": context_ids}, {"_context": pl.Int64})
    arguments = [targets, str(list(context_ids))]  # as text, a long list is bound far sooner
    entries = database.frame(
        f"FROM _profiles(?, ?::BIGINT[], separately := {separately})", arguments
    )
    rows = entries.join(ids.with_row_index("_row"), "_context")
    states = np.zeros((len(ids), 0), np.float32)
    if database.files("states"):
        stored = database.frame("FROM _states(?, ?::BIGINT[])", arguments)
        lists = ids.join(stored, "_context", maintain_order="left")["_state"]
        states = lists.explode().to_numpy().reshape(len(ids), -1)
    return Profiles(_matrix(database, rows, len(ids)), states)


def new_profile(
    database: Database, targets: list[str], logprobs: pl.DataFrame, state: Array | None
) -> Profiles:
    """Of a use that is not stored, from the `word` and `logprob` of its fillers."""
    entries = database.frame("FROM _new_profile(?, ?)", [targets, logprobs.to_dicts()])
    states = np.zeros((1, 0), np.float32)
    if state is not None:
        states = state[None] * database.value("SELECT _state_scale(?::FLOAT[])", [state.tolist()])
    return Profiles(_matrix(database, entries.with_columns(_row=pl.lit(0)), 1), states)


def _matrix(database: Database, entries: pl.DataFrame, count: int) -> Any:
    ordered = entries.sort("_row", "_feature")  # so that sums do not depend on DuckDB's threads
    places = ordered["_row"].to_numpy(), ordered["_feature"].to_numpy()
    weights = ordered["_weight"].cast(pl.Float32).to_numpy()
    return sparse.csr_array((weights, places), (count, database.manifest.rows("fillers")))
