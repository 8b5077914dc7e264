"""Whether a word's senses differ between two sides, by how much, and beyond chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parvec.models.arrays import Array

_PERMUTATIONS = 999
_WITHIN = 0.75
_AUTHOR_VOTES = 3  # so that no one book makes a change, an author counts as so many lines at most
_LEAST_SHIFT, _LEAST_CHANGE, _MOST_CHANCE = 1 / 3, 0.25, 0.05
_FEWEST_LINES, _ENOUGH_LINES = (
    10,
    20,
)  # on a side: to say that a word has changed, or that it has not
_FEWEST_UNITS, _ENOUGH_UNITS = 3, 8  # on a side; on both together


class Sample(NamedTuple):
    """A row a line. The lines that are `inside` are compared with the others."""

    inside: Array
    embeddings: Array
    is_of: Array  # a column a sense
    weights: Array  # how many lines each stands for
    authors: Array
    documents: Array


class Comparison(NamedTuple):
    change: float
    shift: float  # the Jensen-Shannon distance between the sides' votes for the senses
    rises: Array  # of each sense's share of the votes
    inside: Array  # each sense's share of the lines
    outside: Array
    counted: float  # the share of the permutations that shift as far
    fitted: float  # the same from a curve, which reaches smaller chances than can be counted
    lines: int  # on the thinner side
    units: tuple[int, int]  # the authors or documents on each side


class Verdict(NamedTuple):
    changed: bool | None
    chance: float


def compare(sample: Sample) -> Comparison:
    from scipy.special import ndtr, rel_entr

    inside, outside = sample.inside, ~sample.inside
    weights = sample.weights / np.where(
        inside, sample.weights[inside].mean(), sample.weights[outside].mean()
    )
    by_author = np.unique(2 * sample.authors + inside, return_inverse=True)[1]
    votes = weights * np.minimum(1, _AUTHOR_VOTES / np.bincount(by_author, weights))[by_author]
    units, sides = _permutations(sample)
    tallies = np.zeros((sides.shape[1], sample.is_of.shape[1]))
    np.add.at(tallies, units, sample.is_of * votes[:, None])
    here, elsewhere = _as_shares(sides @ tallies), _as_shares((1 - sides) @ tallies)
    middle = (here + elsewhere) / 2
    divergences = (rel_entr(here, middle) + rel_entr(elsewhere, middle)).sum(axis=1) / np.log(4)
    # The cube root of a divergence is nearly normal, as that of a chi-squared is.
    roots = np.cbrt(divergences.clip(0).round(12))
    spread = roots[1:].std()
    shift = float(roots[0] ** 1.5)
    return Comparison(
        _degree(*_mean_cosines(sample.embeddings, inside, votes)),
        shift,
        here[0] - elsewhere[0],
        _as_shares(weights[inside] @ sample.is_of[inside]),
        _as_shares(weights[outside] @ sample.is_of[outside]),
        float((roots >= roots[0] - 1e-6).mean()),
        float(ndtr((roots[1:].mean() - roots[0]) / spread)) if spread > 1e-6 else 1.0,
        int(min(inside.sum(), outside.sum())),
        (int(sides[0].sum()), int((1 - sides[0]).sum())),
    )


def _permutations(sample: Sample) -> tuple[Array, Array]:
    """Each line's unit of chance, and rows of the units' sides: the true ones, then shuffled ones.

    The lines of one author are not independent, so it is whole authors that change sides. One who
    wrote on both sides is compared with no other: their documents change sides among themselves.
    """
    inside, authors = sample.inside, sample.authors
    is_on_both = np.isin(authors, authors[inside]) & np.isin(authors, authors[~inside])
    keys = np.c_[
        np.where(is_on_both, authors, -1), np.where(is_on_both, sample.documents, authors), inside
    ]
    units, places = np.unique(keys, axis=0, return_inverse=True)
    lots = np.random.default_rng(0).random((_PERMUTATIONS + 1, len(units)))
    lots[0] = np.arange(len(units)) / len(units)
    return places, units[:, 2][np.argsort(units[:, 0] + lots, axis=1)]


def verdicts(comparisons: Sequence[Comparison], tests: int) -> list[Verdict]:
    """The chances allow for so many `tests`, by Benjamini and Hochberg's rule."""
    fitted = np.array([comparison.fitted for comparison in comparisons])
    order = np.argsort(fitted, kind="stable")
    scaled = fitted[order] * tests / np.arange(1, len(order) + 1)
    corrected = np.minimum.accumulate(scaled[::-1])[::-1].clip(max=1)[np.argsort(order)]
    chances = (max(c.counted, float(own)) for c, own in zip(comparisons, corrected, strict=True))
    return [Verdict(_changed(c, own), own) for c, own in zip(comparisons, chances, strict=True)]


def _changed(comparison: Comparison, chance: float) -> bool | None:
    """To say that a word has not changed takes more lines than to say that it has."""
    lines, units = comparison.lines, comparison.units
    if lines < _FEWEST_LINES or min(units) < _FEWEST_UNITS:
        return None
    is_large = comparison.shift >= _LEAST_SHIFT and comparison.change >= _LEAST_CHANGE
    if is_large and chance <= _MOST_CHANCE:
        return True
    return False if lines >= _ENOUGH_LINES and sum(units) >= _ENOUGH_UNITS else None


def separation(embeddings: Array, inside: Array) -> float:
    """How much less alike occurrences are across the sides than within them. It needs no senses."""
    across, within = _mean_cosines(embeddings, inside, np.ones(len(inside)))
    return within - across


def _degree(across: float, within: float) -> float:
    """How far apart the sides' occurrences lie, less most of how far apart those of one side do.

    So a move between close senses, such as two constructions of one meaning, is a small change.
    """
    return float(np.clip(2 * ((1 - across) - _WITHIN * (1 - within)), 0, 1))


def _mean_cosines(embeddings: Array, inside: Array, weights: Array) -> tuple[float, float]:
    """Of two occurrences on different sides, and of two on one side."""
    sides = np.array([weights * inside, weights * ~inside])
    sums, totals, squares = sides @ embeddings, sides.sum(axis=1), np.square(sides).sum(axis=1)
    across, pairs = float(sums[0] @ sums[1] / totals.prod()), totals**2 - squares
    if pairs.min() < 1e-9:
        return across, across
    return across, float(((np.square(sums).sum(axis=1) - squares) / pairs).mean())


def _as_shares(counts: Array) -> Array:
    found: Array = counts / counts.sum(axis=-1, keepdims=True)
    return found
