"""How near a word comes to the target's meaning, once it is put in the slot."""

from collections.abc import Sequence

import numpy as np

from parvec.models.arrays import Array
from parvec.models.masked.blanks import Spelling
from parvec.models.masked.cuts import Cut
from parvec.models.masked.engine import Engine, Fork, Passage

# A word made of the target's own pieces is this much closer for that reason alone.
_RHYME = 1 / 3


class Closeness:
    """The cosine of a word's states to the target's, in the middle third of the layers.

    States all point much the same way, so the mean of the surrounding ones is subtracted first.
    """

    def __init__(self, engine: Engine, cut: Cut) -> None:
        self._engine, self._target = engine, set(cut.word)
        lowest = engine.depth // 3 + 1
        self._layers = range(lowest, max(lowest, 2 * engine.depth // 3) + 1)
        pieces, start, end = cut.enclosed(engine.pieces)
        (prefix,) = engine.read([Passage(pieces)], self._layers)
        self._fork = Fork(prefix, start, end, start)
        text = prefix.states[:, len(engine.pieces.opening) :][:, : len(cut.pieces)]
        around = np.delete(text, np.s_[cut.start : cut.end], axis=1)
        self._centre = around.sum(axis=1) / max(around.shape[1], 1)
        self._own = _unit(prefix.states[:, start:end].mean(axis=1) - self._centre)

    def of(self, spellings: Sequence[Spelling]) -> Array:
        if not spellings:
            return np.empty(0, np.float32)
        order = np.argsort([len(spelling) for spelling in spellings], kind="stable")
        continuations = [Passage(spellings[i], (), self._fork) for i in order]
        readings = self._engine.read(continuations, self._layers)
        tried = np.array([reading.states.mean(axis=1) for reading in readings])[np.argsort(order)]
        cosines = (_unit(tried - self._centre) * self._own).sum(axis=2).mean(axis=1)
        shared = np.array([len(self._target & set(own)) / len(own) for own in spellings])
        found: Array = cosines - _RHYME * shared
        return found


def _unit(vectors: Array) -> Array:
    found: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
    return found
