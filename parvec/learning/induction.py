"""Groups the uses of a word into senses, from how alike each two are.

Ward's method cuts the uses into small, tight groups. It would split a large sense before it found
a small one, so the groups are then merged for as long as two of them are alike.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from parvec.models.arrays import Array

_GROUPS, _USES_A_GROUP = 10, 3
_LEAST_COHESION = 1e-3


class Limits(NamedTuple):
    alike: float  # groups that are less alike stay apart
    fit: float  # a use fits a sense if it is this much as like its uses as they are like each other
    uses: int  # a sense has at least so many,
    share: float  # and this share of them
    dimensions: int | None = None  # to which likeness is smoothed for the first groups


WITH_STATES = Limits(0.76, 0.7, 2, 0.02)
WITHOUT_STATES = Limits(0.58, 0.5, 3, 0.02)
# A model that cannot see the word gives vectors that differ far more, even within one sense.
WORD_HIDDEN = Limits(0.25, 0.2, 8, 0.04, 20)


def find_senses(likeness: Array, k: int, limits: Limits) -> Array:
    """Each use's sense, from 0 for the commonest.

    There are `k` senses if so many uses differ; with 0, as many as `limits` keep apart.
    """
    count = len(likeness)
    if count < 2:
        return np.zeros(count, int)
    tree = ward_tree(_smoothed(likeness, limits.dimensions) if limits.dimensions else likeness)
    least = max(limits.uses, limits.share * count)
    fine = _cut(tree, min(max(_GROUPS, 2 * k), count // _USES_A_GROUP))
    steps = _merges(likeness, _without_small(likeness, fine, least))
    if k:
        labels = next((found for _, found in steps if found.max() + 1 == k), _cut(tree, k))
    else:
        labels = next(found for alike, found in steps if alike < limits.alike)
    sizes, firsts = np.bincount(labels), np.unique(labels, return_index=True)[1]
    numbered: Array = np.argsort(np.lexsort((firsts, -sizes)))[labels]
    return numbered


def fine_groups(likeness: Array) -> Array:
    """The small, tight groups from which senses are made."""
    count = len(likeness)
    return (
        _cut(ward_tree(likeness), min(_GROUPS, count // _USES_A_GROUP))
        if count > 1
        else np.zeros(count, int)
    )


def between_groups(likeness: Array, labels: Array) -> Array:
    """The mean likeness of the uses of each two groups. On the diagonal is a group's cohesion."""
    members = np.eye(labels.max() + 1)[labels]
    sizes = members.sum(axis=0)
    sums = members.T @ likeness @ members
    means: Array = sums / np.outer(sizes, sizes)
    of_others = (sums.diagonal() - likeness.diagonal() @ members) / (sizes * (sizes - 1)).clip(1)
    np.fill_diagonal(means, np.where(sizes > 1, of_others, means.diagonal()).clip(_LEAST_COHESION))
    return means


def to_groups(likeness: Array, labels: Array) -> Array:
    """For each row, its mean likeness to the columns of each group."""
    means: Array = likeness @ np.eye(labels.max() + 1)[labels] / np.bincount(labels)
    return means


def _smoothed(likeness: Array, dimensions: int) -> Array:
    """Where few uses share any substitute, this makes alike those that are like the same others.

    Uses that are like very many others count for less.
    """
    from scipy.linalg import eigh

    count, scale = len(likeness), likeness.sum(axis=1).clip(1e-6) ** -0.5
    largest = max(0, count - dimensions), count - 1
    values, vectors = eigh(likeness * np.outer(scale, scale), subset_by_index=largest)
    points = vectors * np.sqrt(values.clip(0))
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-6)
    smoothed: Array = points @ points.T
    return smoothed


def ward_tree(likeness: Array) -> Array:
    from scipy.cluster.hierarchy import ward

    own = likeness.diagonal()
    squares = (own[:, None] + own - 2 * likeness)[np.triu_indices(len(own), 1)]
    tree: Array = ward(np.sqrt(squares.round(5).clip(0)))  # so that copies are never parted
    return tree


def _cut(tree: Array, groups: int) -> Array:
    from scipy.cluster.hierarchy import fcluster

    labels: Array = fcluster(tree, max(1, groups), "maxclust") - 1
    return labels


def _merges(likeness: Array, groups: Array) -> Iterator[tuple[float, Array]]:
    """The labels before each merge, with how alike the two groups are that it joins.

    That is the mean likeness between them, over the geometric mean of their cohesions. So it
    depends neither on the groups' sizes nor on whether a model finds all uses rather alike.
    """
    while groups.max():
        means = between_groups(likeness, groups)
        alike = means / np.sqrt(np.outer(means.diagonal(), means.diagonal()))
        np.fill_diagonal(alike, -np.inf)
        kept, joined = sorted(divmod(int(alike.argmax()), len(alike)))
        yield alike[kept, joined], groups
        groups = np.where(groups == joined, kept, groups - (groups > joined))
    yield -np.inf, groups


def _without_small(likeness: Array, labels: Array, least: float) -> Array:
    """The uses of groups that are too small go to the most like of the others."""
    sizes = np.bincount(labels)
    large = sizes >= min(least, sizes.max())
    nearest = to_groups(likeness, labels)[:, large].argmax(axis=1)
    kept: Array = np.where(large[labels], large.cumsum()[labels] - 1, nearest)
    return kept
