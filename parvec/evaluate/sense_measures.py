"""How well two groupings of one word's uses agree.

The fuzzy measures are those of SemEval-2013 task 13 (Jurgens and Klapaftis), with the edge cases of
its scorers. They take matrices of grades from 0 to 1, with a row a use and a column a sense.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from math import comb

import numpy as np

from parvec.models.arrays import Array

_BINS = 10


def commonest_share(labels: Sequence[Hashable]) -> float:
    return max(Counter(labels).values()) / len(labels)


def adjusted_rand(one: Sequence[Hashable], other: Sequence[Hashable]) -> float:
    """The pairs that both put together, where chance gives 0 and full agreement 1."""
    both, first, second = (
        sum(comb(size, 2) for size in Counter(labels).values())
        for labels in (zip(one, other, strict=True), one, other)
    )
    chance, most = first * second / max(comb(len(one), 2), 1), (first + second) / 2
    return (both - chance) / (most - chance) if most > chance else 1.0


def grade_matrix(grades: Sequence[Mapping[str, float]]) -> Array:
    senses = sorted({sense for some in grades for sense in some})
    return np.array([[some.get(sense, 0.0) for sense in senses] for some in grades])


def fuzzy_b_cubed(gold: Array, found: Array) -> tuple[float, float]:
    """How much of the agreement between uses in `gold` is in `found`, and the other way round."""
    one, other = _agreements(gold), _agreements(found)
    shared = np.minimum(one, other)

    def kept(whole: Array) -> float:
        parts = np.divide(shared, whole, out=np.zeros_like(shared), where=whole > 0)
        return float((parts.sum(axis=1) / (whole > 0).sum(axis=1).clip(1)).mean())

    return kept(one), kept(other)


def _agreements(grades: Array) -> Array:
    """Of each two uses: the senses that they share, each less the difference of its grades."""
    total = np.zeros((len(grades), len(grades)))
    for column in grades.T:
        total += np.outer(column > 0, column > 0) * (1 - abs(column[:, None] - column))
    np.fill_diagonal(total, 0)
    return total


def fuzzy_nmi(gold: Array, found: Array) -> float:
    wholes = [sum(_entropy(column) for column in grades.T) for grades in (gold, found)]
    shared = (sum(wholes) - _unexplained(gold, found) - _unexplained(found, gold)) / 2
    return shared / max(wholes) if max(wholes) else 1.0


def _unexplained(grades: Array, given: Array) -> float:
    """The entropy that is left of each sense, given the one that tells most about it."""
    total = 0.0
    for sense in grades.T:
        alike = (other for other in given.T if not _are_opposed(sense > 0, other > 0))
        left = (_entropy(sense, other) - _entropy(other) for other in alike)
        total += min(left, default=_entropy(sense))
    return total


def _are_opposed(one: Array, other: Array) -> bool:
    """A sense tells as much about its complement as about itself, which must not count."""
    neither, first, second, both = _information(np.bincount(one + 2 * other, minlength=4))
    return bool(neither + both < first + second)


def _entropy(*columns: Array) -> float:
    bins = np.searchsorted(np.arange(1, _BINS + 1) / _BINS, np.column_stack(columns))
    return float(_information(np.bincount(bins @ _BINS ** np.arange(len(columns)))).sum())


def _information(counts: Array) -> Array:
    shares = counts / counts.sum()
    terms: Array = -shares * np.log2(np.where(shares, shares, 1))
    return terms
