"""Fillers from an indexed n-gram model."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.models.ngram.index import NO_WORD, SCALE, Index
from parvec.models.ngram.vocabulary import BEGIN, END, UNKNOWN, encode
from parvec.models.protocol import Fillers, LanguageModel, Slot
from parvec.schema.tables import RARE_CLASSES

if TYPE_CHECKING:
    from parvec.models.ngram.search import Searcher

_WORTH_THE_KERNEL = 1_000  # slots; fewer are done in less time than the kernel takes to load


class NgramModel(LanguageModel):
    def __init__(self, index: Path, vocabulary: pl.Series) -> None:
        super().__init__(vocabulary)
        self.index = Index(index, len(vocabulary))
        self.reach = self.index.order - 1
        self._searcher: Searcher | None = None
        self._lock = threading.Lock()
        self._met: dict[str, int] = {}

    def _ids(self, words: Sequence[str]) -> list[int]:
        """A search of the vocabulary takes as long for one word as for many, so ids are kept."""
        if new := [word for word in words if word not in self._met]:
            ids = encode(pl.Series(new), self.vocabulary).tolist()
            self._met.update(zip(new, ids, strict=True))
        return [self._met[word] for word in words]

    def fillers(self, slots: Sequence[Slot], top: int) -> Fillers:
        reach = self.reach
        sides = [(slot.before[-reach:] if reach else [], slot.after[:reach]) for slot in slots]
        words = [word for before, after in sides for word in (*before, *after)]
        ids = iter(self._ids(words))
        windows = np.empty((len(slots), 2 * reach), np.int32)
        for window, (before, after) in zip(windows, sides, strict=True):
            left = [NO_WORD] * reach + [BEGIN] + [next(ids) for _ in before]
            right = [next(ids) for _ in after] + [END] + [NO_WORD] * reach
            window[:] = left[len(left) - reach :] + right[:reach]
        return self.window_fillers(windows, top)

    def unknown(self, words: Sequence[str]) -> set[str]:
        read_as = (self.vocabulary[known] for known in self._ids(words))
        return {word for word, read in zip(words, read_as, strict=True) if read in RARE_CLASSES}

    def windows(self, stream: Array, starts: Array, ends: Array) -> Array:
        """The words around stretches of a stream of ids, in which <s> and </s> enclose each sentence.

        A window may reach into the next sentence, which is harmless: no pattern spans a boundary.
        """
        steps = np.arange(self.reach)
        places = np.hstack([starts[:, None] - self.reach + steps, ends[:, None] + steps])
        return stream.take(places, mode="clip")

    def window_fillers(self, windows: Array, top: int) -> Fillers:
        top = min(top, len(self.vocabulary) - UNKNOWN)
        with self._lock:
            if self._searcher is None and len(windows) >= _WORTH_THE_KERNEL:
                from parvec.models.ngram.search import Searcher

                self._searcher = Searcher.of(self.index)
        if self._searcher is not None:
            ids, scores = self._searcher.top(windows, top)
        else:
            ids, scores = np.empty((2, len(windows), top), np.int32)
            for row, window in enumerate(windows.tolist()):
                ids[row], scores[row] = self.index.top(window, top)
        return Fillers.normalised(
            ids, (scores - scores.max(axis=1, keepdims=True)) / np.float32(SCALE)
        )
