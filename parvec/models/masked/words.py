"""Scores a store's vocabulary from what a masked model predicts for pieces."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.models.masked.engine import Engine

# Pieces that are each guessed without the others have less chance than their word has, by about
# this many nats for each after the first.
PIECE_BONUS = 2


class Words:
    """The ids run from the words of one piece to the longest.

    A word of one piece is scored by all its spellings, such as "coach" and "Coach". A longer one is
    scored as the corpus usually writes it.
    """

    def __init__(self, engine: Engine, vocabulary: pl.Series, spellings: pl.DataFrame) -> None:
        self._engine = engine
        self.vocabulary = vocabulary
        ids = vocabulary.to_frame("word").with_row_index("id")
        spellings = spellings.join(ids, on="word", maintain_order="left")
        lengths = spellings["pieces"].list.len()
        short = spellings.filter(lengths == 1)
        self._owners = short["id"].to_numpy().astype(np.intp)
        self._pieces = short["pieces"].list.first().to_numpy().astype(np.intp)
        self._bias = engine.outputs.bias[self._pieces]
        self.short = len(vocabulary) - int((lengths > 1).sum())  # how many have one piece
        first = np.searchsorted(self._owners, np.arange(self.short))
        # For each number of pieces, a row for each of the words that have so many.
        self.spelt = {1: self._pieces[first.clip(max=len(short) - 1), None]}
        for length in lengths.filter(lengths > 1).unique().sort():
            rows = spellings["pieces"].filter(lengths == length).list.to_array(length)
            self.spelt[length] = rows.to_numpy().astype(np.intp)
        self._used = spellings["pieces"].explode().unique().sort().to_numpy().astype(np.intp)
        self._used_bias = engine.outputs.bias[self._used]

    def find(self, words: list[str]) -> dict[str, int]:
        """The ids of those that are in the vocabulary."""
        ids = self.vocabulary.is_in(words or [""]).arg_true()
        return dict(zip(self.vocabulary.gather(ids), ids, strict=True))

    def pieces_of(self, word: int) -> tuple[int, ...]:
        for rows in self.spelt.values():
            if word < len(rows):
                return tuple(rows[word].tolist())
            word -= len(rows)
        raise IndexError(word)

    def logprobs(self, products: Array) -> Array:
        """Of the words of one piece, from one row of `Engine.products`."""
        scores = products.take(self._pieces) + self._bias
        odds = np.bincount(self._owners, np.exp(scores - scores.max()), self.short)
        found: Array = np.log((odds / odds.sum()).astype(np.float32).clip(min=1e-37))
        return found

    def joint_logprobs(self, products: Iterable[Array], spelt: Array) -> Array:
        """Of the words that `spelt` has a row for, from a row of products for each of their pieces."""
        found = np.zeros(len(spelt), np.float32)
        for row, pieces in zip(products, spelt.T, strict=True):
            scores = row.take(self._used) + self._used_bias
            total = scores.max() + np.log(np.exp(scores - scores.max()).sum())
            found += row.take(pieces) + self._engine.outputs.bias.take(pieces) - total
        return found

    def direction(self, pieces: tuple[int, ...]) -> Array:
        """The mean of some pieces' output embeddings, with a length of one."""
        mean = self._engine.outputs.embeddings[list(pieces)].mean(axis=0, dtype=np.float32)
        found: Array = mean / (np.linalg.norm(mean) + np.float32(1e-12))
        return found

    def cosines(self, products: Array) -> Array:
        """Of the words of one piece, from the products of a `direction`."""
        plainest = self.spelt[1][:, 0]
        lengths = self._engine.outputs.lengths.take(plainest)
        found: Array = products.take(plainest) / lengths.clip(min=1e-12)
        return found


def best(scores: Array, count: int) -> Array:
    """The indices of the highest scores, highest first."""
    count = min(count, len(scores))
    some = np.sort(np.argpartition(-scores, count - 1)[:count])
    found: Array = some[np.argsort(-scores[some], kind="stable")]
    return found
