"""Gives the other lines of a word the senses that its labelled lines suggest.

It is kernel ridge regression on the likeness of uses. A person's label weighs more than a name that
came with a cluster. Where no label has reached, the clusters stand, as senses without names.
"""

from typing import NamedTuple

import numpy as np

from parvec.learning.induction import Limits, between_groups, fine_groups, to_groups
from parvec.models.arrays import Array

NONE = 0  # for a name or a sense, which are numbered from 1
_RIDGE = 0.2
# The lines of a rule are much alike, and nobody has read those of a cluster. So together they
# weigh as this many labels.
_RULE_WORTH, _CLUSTER_WORTH = 5, 4
_TEMPERATURE = 0.2
_MOSTLY = 2 / 3  # once labels have reached this much of a cluster, they take the rest
_FEWEST_TESTS = 5


class Lessons(NamedTuple):
    """A row for each founder and each labelled line."""

    clusters: Array
    is_founder: Array
    names: Array  # numbered as they were first given
    by_person: Array
    one_by_one: Array

    @property
    def by_rule(self) -> Array:
        return np.asarray(self.by_person & ~self.one_by_one)


class Guesses(NamedTuple):
    senses: Array
    chances: Array  # a row a line, and a column for each sense's number

    @property
    def confidences(self) -> Array:
        found: Array = self.chances[np.arange(len(self.senses)), self.senses]
        return found


class Space:
    """Lines as points, in which the ways that many lines differ count for more than one line's quirks.

    The products of the points are the matrix of likeness, to the power of 1.5.
    """

    def __init__(self, alike: Array) -> None:
        values, vectors = np.linalg.eigh(alike.astype(float))
        self._axes = vectors * values.clip(1e-3) ** -0.25

    def points(self, alike: Array) -> Array:
        """Of any lines, from their likeness to those that made the space."""
        points = alike @ self._axes
        return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-9))


class Guesser:
    def __init__(self, alike: Array, lessons: Lessons, limits: Limits) -> None:
        self._lessons = lessons
        unnamed = _unreached(alike, lessons, limits)
        self.numbers = _numbers(lessons, unnamed)  # the sense of each name
        self._given = given = np.where(unnamed, lessons.clusters, self.numbers[lessons.names])
        self._teaching = teaching = np.flatnonzero(given)
        self._of_cluster = _sole_senses(lessons, given)

        self._space = Space(alike)
        points = self._space.points(alike)
        taught = points[teaching]
        inverse = np.linalg.inv(taught @ taught.T + np.diag(_ridges(lessons, given)[teaching]))
        wanted = np.eye(max(given.max(), lessons.clusters.max()) + 1)[given[teaching]]
        weights = inverse @ wanted
        self._directions = taught.T @ weights
        # A line that teaches is scored as it would be if it did not.
        scores = points @ self._directions
        scores[teaching] = wanted - weights / inverse.diagonal()[:, None]
        is_named = (given != NONE) & ~lessons.by_person
        self._unaided = self._guesses(
            scores, np.where(is_named, given, self._of_cluster[lessons.clusters])
        )
        self.own = self._unaided._replace(
            senses=np.where(lessons.by_person, given, self._unaided.senses)
        )

    def guess(self, alike: Array, clusters: Array) -> Guesses:
        """For other lines, from their likeness to the lessons. Each depends on that line alone."""
        scores = self._space.points(alike) @ self._directions
        return self._guesses(scores, self._of_cluster[clusters])

    def accuracy(self) -> float | None:
        """How many of the guesses are likely to be right, if enough lines can tell.

        It is the share of the lines labelled one by one that would be guessed without their own
        label; a rule's lines would vouch for each other. People tend to label clear cases, so it
        is never put above the mean confidence of the guesses.
        """
        tests, guessed = self._lessons.one_by_one, ~self._lessons.by_person
        if tests.sum() < _FEWEST_TESTS or not guessed.any():
            return None
        right = (self._unaided.senses == self._given)[tests].sum()
        return float(min(right / (tests.sum() + 1), self.own.confidences[guessed].mean()))

    def _guesses(self, scores: Array, standing: Array) -> Guesses:
        """A line leaves the sense that it has by its cluster only for one that a person taught."""
        exists = np.isin(np.arange(scores.shape[1]), self._given[self._teaching])
        best = np.where(exists, scores.round(6), -np.inf).argmax(axis=1)
        is_taught = np.isin(best, self._given[self._lessons.by_person])
        odds = np.exp(scores / _TEMPERATURE) * exists
        chances = odds / (odds.sum(axis=1, keepdims=True) + 1)  # the 1 is for a sense yet unseen
        return Guesses(np.where(is_taught | (standing == NONE), best, standing), chances)


def _ridges(lessons: Lessons, given: Array) -> Array:
    """The higher a line's ridge, the less it weighs."""
    ruled = np.bincount(lessons.names, lessons.by_rule)[lessons.names] * lessons.by_rule
    with_cluster = (given != NONE) & ~lessons.by_person
    clustered = np.bincount(given, with_cluster)[given] * with_cluster
    return np.asarray(_RIDGE * (ruled / _RULE_WORTH + clustered / _CLUSTER_WORTH).clip(1))


def _unreached(alike: Array, lessons: Lessons, limits: Limits) -> Array:
    """The founders that no label has reached.

    A label reaches its own small group of lines, and any other of the cluster that is like its name's.
    A rule such as "national interest" has strays in every group, and picks out one corner of a
    sense, so it reaches only a group that it fills by half, or that is very like it.
    """
    founders = np.flatnonzero(lessons.is_founder)
    among, clusters = alike[np.ix_(founders, founders)], lessons.clusters[founders]
    pairs = np.stack([clusters, fine_groups(among)], axis=1)
    parts, groups = np.unique(pairs, axis=0, return_inverse=True)
    homes, sizes = parts[:, 0], np.bincount(groups)
    nearness = to_groups(alike[:, founders], groups)
    nearest = np.where(lessons.clusters[:, None] == homes, nearness, -np.inf).argmax(axis=1)
    nearest[founders] = groups
    reached = np.isin(np.arange(len(homes)), nearest[(lessons.names != NONE) & ~lessons.by_rule])
    reached |= np.bincount(groups, lessons.by_rule[founders]) >= sizes / 2
    cohesions = between_groups(among, groups).diagonal()
    for name in np.unique(lessons.names[lessons.by_person]):
        lines = np.flatnonzero(lessons.by_person & (lessons.names == name))
        own = between_groups(alike[np.ix_(lines, lines)], np.zeros(len(lines), int))[0, 0]
        least = limits.alike if lessons.one_by_one[lines].any() else np.sqrt(limits.alike)
        is_alike = nearness[lines].mean(axis=0) >= least * np.sqrt(own * cohesions)
        reached |= is_alike & np.isin(homes, lessons.clusters[lines])
    is_taken = np.bincount(homes, sizes * reached) >= _MOSTLY * np.bincount(homes, sizes)
    found: Array = lessons.is_founder & ~(reached | is_taken[homes])[nearest]
    found &= lessons.names == NONE
    return found


def _numbers(lessons: Lessons, unnamed: Array) -> Array:
    """A name takes the number of the first cluster that it has taken over, or else a new one."""
    numbers = np.zeros(lessons.names.max() + 1, int)
    for cluster in np.setdiff1d(lessons.clusters, lessons.clusters[unnamed])[::-1]:
        names = lessons.names[(lessons.clusters == cluster) & (lessons.names != NONE)]
        if len(names):
            numbers[np.bincount(names).argmax()] = cluster
    new = np.flatnonzero(numbers == NONE)[1:]
    numbers[new] = lessons.clusters.max() + 1 + np.arange(len(new))
    return numbers


def _sole_senses(lessons: Lessons, given: Array) -> Array:
    """For each cluster, the sense of all its lines that no person labelled, if they have just one."""
    found = np.zeros(lessons.clusters.max() + 1, int)
    for cluster in np.unique(lessons.clusters):
        senses = set(given[(lessons.clusters == cluster) & ~lessons.by_person]) - {NONE}
        if len(senses) == 1:
            found[cluster] = senses.pop()
    return found
