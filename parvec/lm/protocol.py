"""What the rest of parvec asks of a language model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from parvec.lm.arrays import Array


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


class LanguageModel(Protocol):
    @property
    def vocabulary(self) -> pl.Series:
        """The words that filler ids stand for."""

    def fillers(self, slots: Sequence[Slot], top: int) -> Fillers:
        """The `top` best words for each slot, or all of them if the model has fewer."""


def normalised(ids: Array, scores: Array) -> Fillers:
    """Fillers from log scores on any scale."""
    scores = scores - scores.max(axis=1, keepdims=True)
    return Fillers(ids, scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))
