"""What the rest of parvec asks of a language model that is loaded."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from parvec.models.arrays import Array


class Slot(NamedTuple):
    """The stretch `text[start:end]` of a sentence, and the words on either side of it."""

    text: str
    start: int
    end: int
    before: Sequence[str]
    after: Sequence[str]


class Fillers(NamedTuple):
    """A row a slot: vocabulary ids in rising order, and their log probabilities over that row."""

    ids: Array
    logprobs: Array

    @classmethod
    def normalised(cls, ids: Array, scores: Array) -> Self:
        """From the log scores of these ids, on any scale."""
        scores = scores - scores.max(axis=1, keepdims=True)
        return cls(ids, scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))

    @classmethod
    def best(cls, scores: ArrayLike, top: int) -> Self:
        """From a row a slot of the log scores of the whole vocabulary."""
        table = np.asarray(scores, np.float32)
        ids = np.sort(np.argsort(-table, axis=1, kind="stable")[:, :top], axis=1)
        return cls.normalised(ids, np.take_along_axis(table, ids, 1))


class LanguageModel(ABC):
    """Slots in, fillers out. Threads may share one."""

    def __init__(self, vocabulary: pl.Series) -> None:
        self.vocabulary = vocabulary  # the words that filler ids stand for

    @abstractmethod
    def fillers(self, slots: Sequence[Slot], top: int) -> Fillers:
        """The `top` best words for each slot, or all of them if the model has fewer."""

    def unknown(self, words: Sequence[str]) -> set[str]:
        """Those of a sentence's words that tell this model nothing."""
        return set()


class BlendWeights(NamedTuple):
    """The settings of the blend, which tell a model what words are worth its time."""

    corpus_weight: float
    masked_weight: float
    echo_weight: float
    likeness_weight: float
    closeness_weight: float
    top: int | None = None  # words that cannot be among so many of the best may be left out


@runtime_checkable
class FittingModel(Protocol):
    """A model that can also say how well a word suits a slot and keeps its meaning."""

    def fits(self, slot: Slot, candidates: Sequence[str], blend: BlendWeights) -> pl.DataFrame:
        """Each `word`, and the `masked`, `echo`, `likeness` and `closeness` of `blend`."""

    def opposites(self, word: str) -> list[str]:
        """The words that seem to mean the opposite. The word's own forms may be among them."""


@runtime_checkable
class StreamModel(Protocol):
    """A model that can read contexts from the stream of ids, far quicker than from the text."""

    reach: int

    def windows(self, stream: Array, starts: Array, ends: Array) -> Array: ...

    def window_fillers(self, windows: Array, top: int) -> Fillers: ...
