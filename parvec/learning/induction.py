"""Groups a word's substitute vectors into senses.

K-means alone splits a large sense before it finds a small one. So it only cuts the contexts into
many small groups, which are then merged for as long as two of them have like substitutes.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from parvec.learning.kmeans import dense, spherical_kmeans, sums_by_label, unit_rows
from parvec.models.arrays import Array

_GROUPS, _DIMENSIONS = 30, 40


class Limits(NamedTuple):
    """Groups less `alike` than this stay apart. A sense has at least these `contexts` and `share`."""

    alike: float
    contexts: int
    share: float


# A model that cannot see the word gives vectors that differ far more, even within one sense.
HIDDEN, VISIBLE = Limits(0.2, 8, 0.04), Limits(0.45, 3, 0.02)


def find_senses(matrix: Any, k: int, limits: Limits) -> tuple[Array, Array]:
    """Each row's sense, from 0 for the commonest, and its cosine to that sense's mean.

    There are `k` senses if the rows allow; with 0, as many as `limits` keep apart.
    """
    units = unit_rows(matrix).tocsr()
    least = max(limits.contexts, limits.share * units.shape[0])
    points = _reduced(units)
    groups = spherical_kmeans(
        points, int(np.clip(len(points) // (limits.contexts + 1), 1, _GROUPS))
    )
    steps = list(_merges(units, groups))
    if k:
        fitting = (found for _, found in steps[::-1] if (np.bincount(found) >= least).sum() == k)
        labels = next(fitting, None)
    else:
        labels = next(found for alike, found in steps if alike < limits.alike)
    labels = spherical_kmeans(points, k) if labels is None else _without_small(units, labels, least)
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return labels, _cosines(units, labels)[np.arange(len(labels)), labels]


def _reduced(units: Any) -> Array:
    """Dense rows of unit length. Contexts that are like very many others count for less."""
    from sklearn.utils.extmath import randomized_svd

    degrees = np.maximum(units @ units.sum(axis=0), 1e-6)
    scaled = sparse.diags_array(degrees**-0.5) @ units
    u, s, _ = randomized_svd(scaled, min(_DIMENSIONS, *units.shape), random_state=0)
    return dense(unit_rows(u * s))


def _merges(units: Any, groups: Array) -> Iterator[tuple[float, Array]]:
    """The labels before each merge, with how alike the two groups are that it joins.

    That is the mean cosine between their rows, over the geometric mean of the same within each.
    Unlike the cosine of their sums, it does not grow with the groups' sizes.
    """
    sums = sums_by_label(units, groups)
    products, sizes = dense(sums @ sums.T).astype(float), np.bincount(groups).astype(float)
    while len(sizes) > 1:
        pairs = sizes * (sizes - 1)
        within = np.where(pairs, (products.diagonal() - sizes) / np.maximum(pairs, 1), 1)
        scale = sizes * np.sqrt(np.maximum(within, 1e-3))
        alike = products / np.outer(scale, scale)
        np.fill_diagonal(alike, -1)
        kept, joined = sorted(divmod(int(alike.argmax()), len(sizes)))
        yield alike[kept, joined], groups
        to = np.arange(len(sizes)) - (np.arange(len(sizes)) > joined)
        to[joined] = kept
        merging = np.eye(len(sizes) - 1)[to]
        products, sizes, groups = merging.T @ products @ merging, sizes @ merging, to[groups]
    yield -1, groups


def _without_small(units: Any, labels: Array, least: float) -> Array:
    """The rows of groups that are too small go to the nearest of the others."""
    sizes = np.bincount(labels)
    large = sizes >= min(least, sizes.max())
    nearest = _cosines(units, labels)[:, large].argmax(axis=1)
    kept: Array = np.where(large[labels], large.cumsum()[labels] - 1, nearest)
    return kept


def _cosines(units: Any, labels: Array) -> Array:
    return dense(units @ unit_rows(sums_by_label(units, labels)).T)
