"""What is known of some occurrences of one headword."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from parvec.models.arrays import Array

ANY_TAG = ""  # of a dictionary's text that states no part of speech
_SLOPE, _EVEN_COSINE = 16, 0.74


class Occurrences(NamedTuple):
    """A row each."""

    ids: Array
    embeddings: Array  # of unit length
    tags: Array  # their parts of speech
    forms: Array

    def take(self, rows: ArrayLike) -> "Occurrences":
        return Occurrences(*(column[np.asarray(rows)] for column in self))

    def joined(self, others: "Occurrences") -> "Occurrences":
        return Occurrences(*map(np.concatenate, zip(self, others, strict=True)))

    def among(self, ids: ArrayLike) -> "Occurrences":
        return self.take(np.isin(self.ids, ids))


def unit(vectors: Array) -> Array:
    found: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return found


def chance_of_one_sense(some: Array, others: Array) -> Array:
    """For each pair of embeddings. The curve was fitted to people's judgements in MCL-WiC's dev sets."""
    cosines = (some * others).sum(axis=1)
    found: Array = 1 / (1 + np.exp(_SLOPE * (_EVEN_COSINE - cosines)))
    return found


def commonest(values: Array) -> str:
    return str(Counter(values.tolist()).most_common(1)[0][0])
