"""A word's stored vectors as a sparse matrix, and spherical k-means over them."""

from typing import Any

import numpy as np
from scipy import sparse

from parvec.models.arrays import Array
from parvec.store.database import Database

_ITERATIONS = 20


def weight_matrix(
    database: Database, targets: list[str], settings: dict[str, Any]
) -> tuple[Array, Array, Any]:
    """The ids of some targets' contexts and of their fillers, and the macros' weights between them."""
    table = database.table(
        "FROM _weights_by_context($word, $weights, $shift, $reliable, $keep_target)",
        {"word": targets} | settings,
    )
    contexts, rows = np.unique(table["_context"].to_numpy(), return_inverse=True)
    fillers, columns = np.unique(table["_filler"].to_numpy(), return_inverse=True)
    shape = len(contexts), len(fillers)
    return (
        contexts,
        fillers,
        sparse.csr_array((table["_weight"].to_numpy(), (rows, columns)), shape),
    )


def unit_rows(matrix: Any) -> Any:
    scale = 1 / np.maximum(np.sqrt((matrix * matrix).sum(axis=1)), 1e-12)
    return sparse.diags_array(scale) @ matrix


def sums_by_label(matrix: Any, labels: Array) -> Any:
    members = np.ones(len(labels), matrix.dtype), (labels, np.arange(len(labels)))
    return sparse.csr_array(members) @ matrix


def dense(matrix: Any) -> Array:
    values: Array = matrix.toarray() if sparse.issparse(matrix) else matrix
    return values


def spherical_kmeans(units: Any, k: int, seed: int = 0) -> Array:
    """A label from 0 up for each row of unit length. There are k, unless fewer rows differ."""
    count = units.shape[0]
    if count <= k:
        return np.arange(count)
    centres = dense(units[np.random.default_rng(seed).choice(count, k, replace=False)])
    labels = np.full(count, -1)
    for _ in range(_ITERATIONS):
        cosines = units @ np.ascontiguousarray(centres.T)
        nearest = cosines.argmax(axis=1)
        # A centre that lost all its rows starts again from the row that is served worst.
        empty = np.setdiff1d(np.arange(k), nearest)
        worst = np.argsort(cosines.max(axis=1), kind="stable")[: len(empty)]
        apart = cosines[worst].max(axis=1) < 1 - 1e-5
        nearest[worst[apart]] = empty[apart]
        changed, labels = (nearest != labels).mean(), nearest
        if changed <= 0.002:
            break
        centres = dense(unit_rows(sums_by_label(units, labels)))
    return np.unique(labels, return_inverse=True)[1]
