"""The senses that a sample of a word's uses has, and the place of any use among them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parvec.learning.induction import Limits, between_groups, find_senses, to_groups
from parvec.learning.likeness import Profiles, likeness
from parvec.models.arrays import Array

# Forms differ in their senses too, so only this much of what sets a form apart is put down to grammar.
_GRAMMAR = 0.7
_FEW_USES = 3  # a form with so few is corrected half as much


class Placement(NamedTuple):
    """A row a use, and a column a sense."""

    cosines: Array  # to the sense's mean
    needed: Array  # for each sense, the cosine below which a use does not fit it

    @property
    def nearest(self) -> Array:
        found: Array = self.cosines.argmax(axis=1)
        return found

    @property
    def fits_any(self) -> Array:
        return np.asarray((self.cosines >= self.needed).any(axis=1))


class Inventory:
    def __init__(self, uses: Profiles, forms: Sequence[str], k: int, limits: Limits) -> None:
        self._inflections = _inflections(uses.states, np.array(forms))
        self._uses = self._uninflected(uses, forms)
        alike = likeness(self._uses, self._uses)
        self.labels = find_senses(alike, k, limits)
        sizes, cohesion = np.bincount(self.labels), between_groups(alike, self.labels).diagonal()
        self._lengths = np.sqrt((1 + (sizes - 1) * cohesion) / sizes)  # of the senses' means
        self._needed = limits.fit * cohesion / self._lengths
        self.own = self._placement(alike)

    def place(self, uses: Profiles, forms: Sequence[str]) -> Placement:
        """Each use's place depends on that use alone."""
        return self._placement(likeness(self._uninflected(uses, forms), self._uses))

    def _placement(self, alike: Array) -> Placement:
        return Placement(to_groups(alike, self.labels) / self._lengths, self._needed)

    def _uninflected(self, uses: Profiles, forms: Sequence[str]) -> Profiles:
        """A state tells a plural or a past tense so clearly that those would pass for senses."""
        none = np.zeros(uses.states.shape[1], np.float32)
        states = uses.states - np.array([self._inflections.get(form, none) for form in forms])
        before, after = (np.linalg.norm(s, axis=1, keepdims=True) for s in (uses.states, states))
        return uses._replace(states=states * before / after.clip(1e-9))


def _inflections(states: Array, forms: Array) -> dict[str, Array]:
    """What each form adds to a state."""
    found = {}
    for form, count in zip(*np.unique(forms, return_counts=True), strict=True):
        trust = _GRAMMAR * int(count) / (int(count) + _FEW_USES)
        found[str(form)] = trust * (states[forms == form].mean(axis=0) - states.mean(axis=0))
    return found
