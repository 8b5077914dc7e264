"""A few centroids a word in place of its contexts (the paper's section 6.4)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from parvec.baselines.kmeans import spherical_kmeans, sums_by_label, unit_rows, weight_matrix
from parvec.progress import Progress
from parvec.store.database import Database

CLUSTERS = 100
CENTROID_FILLERS = 100
_ROWS_AT_ONCE = 2_500


def train_clusters(
    database: Database, targets: list[str], k: int, seed: int, settings: dict[str, Any]
) -> Iterator[pa.Table]:
    """The rows of `clusters`. A centroid is its members' mean, cut to its heaviest fillers."""
    rows: list[dict[str, Any]] = []
    with Progress("Clustering", len(targets)) as progress:
        for target in targets:
            _, fillers, matrix = weight_matrix(database, [target], settings)
            if matrix.nnz:
                labels = spherical_kmeans(unit_rows(matrix), k, seed)
                sums = sums_by_label(matrix, labels).sorted_indices()
                for cluster, size in enumerate(np.bincount(labels).tolist()):
                    part = slice(*sums.indptr[cluster : cluster + 2])
                    kept = np.sort(np.argsort(-sums.data[part], kind="stable")[:CENTROID_FILLERS])
                    centroid = {
                        "fillers": fillers[sums.indices[part][kept]],
                        "weights": sums.data[part][kept] / size,
                    }
                    rows.append({"target": target, "cluster": cluster, "size": size} | centroid)
            if len(rows) >= _ROWS_AT_ONCE or target == targets[-1]:
                yield pa.Table.from_pylist(rows)
                rows = []
            progress.advance()
