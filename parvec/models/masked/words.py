"""The words that a masked model can give in one piece."""

from collections.abc import Collection

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.models.masked.engine import Engine
from parvec.text.lemmas import in_dictionary
from parvec.text.tokens import Tokenizer


def masked_vocabulary(engine: Engine, tokenizer: Tokenizer, corpus: Collection[str]) -> pl.Series:
    """A piece such as "unbel" can start a word, but the corpus or a dictionary must have it for it
    to be one.
    """
    words = {(tokenizer.word(text), text) for text in engine.words.values()}
    real = {
        word for word, text in words if word in corpus or in_dictionary(text, tokenizer.language)
    }
    return pl.Series("word", sorted(real), pl.String)


class Words:
    """Scores a store's vocabulary, each word by all its spellings, such as "coach" and "Coach"."""

    def __init__(self, engine: Engine, vocabulary: pl.Series, tokenizer: Tokenizer) -> None:
        self._engine = engine
        self.vocabulary = vocabulary
        self.ids = {word: index for index, word in enumerate(vocabulary)}
        spellings = sorted(
            (self.ids[word], text != word, piece)
            for piece, text in engine.words.items()
            if (word := tokenizer.word(text)) in self.ids
        )
        self._owners, _, self._pieces = np.array(spellings).T.copy()
        self._bias = engine.outputs.bias[self._pieces]
        first = np.searchsorted(self._owners, np.arange(len(vocabulary)))
        self._plainest = self._pieces[first.clip(max=len(spellings) - 1)]

    def logprobs(self, products: Array) -> Array:
        """From one row of `Engine.products`."""
        scores = products.take(self._pieces) + self._bias
        odds = np.bincount(self._owners, np.exp(scores - scores.max()), len(self.vocabulary))
        found: Array = np.log((odds / odds.sum()).astype(np.float32).clip(min=1e-37))
        return found

    def direction(self, pieces: tuple[int, ...]) -> Array:
        """The mean of some pieces' output embeddings, with a length of one."""
        mean = self._engine.outputs.embeddings[list(pieces)].mean(axis=0, dtype=np.float32)
        found: Array = mean / (np.linalg.norm(mean) + np.float32(1e-12))
        return found

    def cosines(self, products: Array) -> Array:
        """From the products of a `direction`."""
        lengths = self._engine.outputs.lengths.take(self._plainest)
        found: Array = products.take(self._plainest) / lengths.clip(min=1e-12)
        return found


def best(scores: Array, count: int) -> Array:
    """The indices of the highest scores, highest first."""
    count = min(count, len(scores))
    some = np.sort(np.argpartition(-scores, count - 1)[:count])
    found: Array = some[np.argsort(-scores[some], kind="stable")]
    return found
