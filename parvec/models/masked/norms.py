"""What a word's hidden state is usually like in a corpus.

All of a model's states point much the same way, and a few entries dwarf the rest. So their cosines
mean the same in any model and language only after each entry has been standardised.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow.parquet as pq

from parvec.models.arrays import Array
from parvec.models.masked.cuts import cut_all
from parvec.models.masked.engine import Engine, Passage
from parvec.models.protocol import Slot
from parvec.store.files import new_path, seal
from parvec.store.manifest import File

_SENTENCES, _GROUPS_READ = 80, 16
_CHARACTERS = 200  # of a sentence
_LEAST_SPREAD = 0.3  # of the usual one, since an entry may hardly vary in a tiny corpus


class Norms(NamedTuple):
    mean: Array
    spread: Array

    @classmethod
    def measured(cls, engine: Engine, layer: int, sentences: Sequence[Path]) -> Self:
        """From the words of some sentences, taken evenly from the files of a corpus."""
        texts = _some_texts(sentences)
        states = np.array([state for text in texts for state in _states(engine, layer, text)])
        spread = states.std(axis=0)
        return cls(states.mean(axis=0), spread.clip(_LEAST_SPREAD * np.median(spread) or 1))

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(*np.fromfile(path, "<f4").reshape(2, -1))

    def write(self, scratch: Path) -> File:
        np.array(self, "<f4").tofile(path := new_path(scratch))
        return seal(path, "norms")

    def standardised(self, states: Array) -> Array:
        found: Array = (states - self.mean) / self.spread
        return found


def _some_texts(paths: Sequence[Path]) -> Iterator[str]:
    groups = [(path, n) for path in paths for n in range(pq.read_metadata(path).num_row_groups)]
    chosen = [groups[index] for index in _evenly(len(groups), _GROUPS_READ)]
    for path, group in chosen:
        texts = pq.ParquetFile(path).read_row_group(group, ["text"])["text"]
        for index in _evenly(len(texts), _SENTENCES // len(chosen)):
            yield texts[index].as_py()[:_CHARACTERS]


def _evenly(count: int, most: int) -> list[int]:
    taken = min(count, most)
    return [(2 * turn + 1) * count // (2 * taken) for turn in range(taken)]


def _states(engine: Engine, layer: int, text: str) -> Iterator[Array]:
    """Of each word of a sentence; of all of it, if it has no word."""
    spans = [word.span() for word in re.finditer(r"\w+", text)] or [(0, len(text))]
    room = engine.window - len(engine.pieces.opening + engine.pieces.closing)
    cuts = cut_all([Slot(text, start, end, (), ()) for start, end in spans], engine.pieces)
    shown = [cut.within(room).enclosed(engine.pieces) for cut in cuts]
    passages = list(dict.fromkeys(Passage(cut.pieces) for cut in shown))
    readings = {reading.pieces: reading for reading in engine.read(passages, [layer])}
    for cut in shown:
        yield readings[cut.pieces].states[0, cut.start : cut.end].mean(axis=0)
