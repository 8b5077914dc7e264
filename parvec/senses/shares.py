"""Each sense's share of a word's occurrences, estimated from a sample."""

from typing import NamedTuple

import numpy as np

from parvec.models.arrays import Array

_Z = 1.96


class Shares(NamedTuple):
    """An entry a sense."""

    share: Array
    low: Array
    high: Array
    narrow: Array  # two documents hold over 80% of its lines


def estimate(is_of: Array, weights: Array, documents: Array) -> Shares:
    """`is_of` has a row a line and a column a sense. A weight is how many lines one stands for.

    The interval is Wilson's. The lines of one document are not independent, so they count as the
    number of independent lines whose share would vary as much (Korn and Graubard 1998).
    """
    from scipy.special import stdtrit

    places = np.unique(documents, return_inverse=True)[1]
    parts = np.zeros((places.max() + 1, is_of.shape[1]))
    np.add.at(parts, places, is_of * weights[:, None])
    wholes, total, count = parts.sum(axis=1), weights.sum(), len(parts)
    shares = parts.sum(axis=0) / total
    size = np.full(len(shares), total**2 / np.square(wholes).sum())
    if count > 1:
        variance = np.square(parts - np.outer(wholes, shares)).sum(axis=0) / total**2
        variance *= count / (count - 1)
        by_variance = np.where(
            variance > 1e-12, shares * (1 - shares) / variance.clip(1e-12), np.inf
        )
        effective = np.minimum(total**2 / np.square(weights).sum(), by_variance)
        size = np.maximum(size, effective * (_Z / stdtrit(count - 1, 0.975)) ** 2)
    narrow = np.sort(parts, axis=0)[-2:].sum(axis=0) > 0.8 * parts.sum(axis=0)
    return Shares(shares, *_wilson(shares, size), narrow)


def _wilson(shares: Array, size: Array) -> tuple[Array, Array]:
    pull = _Z**2 / size
    margin = _Z * np.sqrt((shares * (1 - shares)).clip(0) / size + pull / size / 4)
    low, high = ((shares + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return np.minimum(low.clip(0), shares), np.maximum(high.clip(max=1), shares)
