"""The matrix of words by context words, from which latent senses are learnt."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from parvec.errors import ParvecError
from parvec.lm.arrays import Array
from parvec.progress import Progress
from parvec.senses.corpus import embedding_rows, numbered, sentence_batches
from parvec.store.database import Database
from parvec.store.files import write_table

WINDOW = 5
CONTEXT_WORDS = 3_000
VOCABULARY = 15_000
_STOP_SHARE = 0.001  # without a list, a word this common is a stop word
_LEAST_FOR_STOP_WORDS = 20_000  # tokens


@dataclass
class Matrix:
    words: pl.Series
    context_words: pl.Series
    counts: Array


def content_words(database: Database) -> pl.Series:
    """The corpus's words, commonest first, without punctuation, numbers and stop words."""
    words = database.frame(
        r"""SELECT _word, _count FROM _words WHERE _count > 0 AND regexp_matches(_word, '^\pL')
        ORDER BY _count DESC, _word"""
    )
    manifest = database.manifest
    if manifest.text.language == "en":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        # That list has some content words, such as "interest" and "fire", which are not as common.
        common = pl.col("_word").is_in(list(ENGLISH_STOP_WORDS)) & (
            pl.col("_count") > 2e-4 * manifest.tokens
        )
        return words.filter(
            ~common | pl.col("_word").is_in(["interest", "system", "bill", "fire", "name", "part"])
        )["_word"]
    if manifest.tokens < _LEAST_FOR_STOP_WORDS:
        return words["_word"]
    return words.filter(pl.col("_count") < _STOP_SHARE * manifest.tokens)["_word"]


def count_matrix(
    files: list[Path], words: pl.Series, context_words: pl.Series, window: int
) -> Matrix:
    """How often each context word is within `window` tokens of each word, in one sentence."""
    vocabulary = pl.concat([context_words, words]).unique(maintain_order=True)
    row_of = np.full(len(vocabulary) + 1, -1)
    row_of[
        vocabulary.to_frame("w")
        .with_row_index()
        .join(words.to_frame("w"), on="w", maintain_order="right")["index"]
    ] = range(len(words))
    counts = np.zeros(len(words) * len(context_words), np.float64)
    with Progress("Counting neighbours", len(files)) as progress:
        for file in files:
            for batch in sentence_batches([file]):
                ids, sentences = numbered(batch, vocabulary)
                rows, columns = row_of[ids], np.where(ids < len(context_words), ids, -1)
                for distance in range(1, window + 1):
                    left, right = slice(None, -distance), slice(distance, None)
                    together = sentences[left] == sentences[right]
                    for row, column in ((rows[left], columns[right]), (rows[right], columns[left])):
                        kept = together & (row >= 0) & (column >= 0)
                        np.add.at(counts, row[kept] * len(context_words) + column[kept], 1.0)
            progress.advance()
    table = counts.astype(np.float32).reshape(len(words), len(context_words))
    seen = table.sum(axis=1) > 0
    if not seen.any():
        raise ParvecError("the store has too little text to train on")
    return Matrix(words.filter(seen), context_words, table[seen])


def positive_pmi(counts: Array, context_share: Array | None = None) -> Array:
    """With the context words' shares of a whole matrix, this serves for a few of its rows."""
    share = counts.sum(axis=0) / counts.sum() if context_share is None else context_share
    ratio = counts / counts.sum(axis=1, keepdims=True) / np.maximum(share, 1e-12).astype(np.float32)
    weights: Array = np.log(np.maximum(ratio, 1))
    return weights


def hold_plain_vectors(database: Database, wanted: Iterable[str]) -> None:
    """Gives this reader the unreduced PPMI vectors of some words, as the model "svs"."""
    content = content_words(database)
    words = content.filter(content.is_in(list(set(wanted))))
    files = [database.path(file) for file in database.manifest.of("sentences")]
    matrix = count_matrix(files, words, content[:CONTEXT_WORDS], WINDOW)
    counts = database.frame("SELECT _word, _count FROM _words")
    shares = (
        matrix.context_words.to_frame()
        .join(counts, on="_word", maintain_order="left")["_count"]
        .to_numpy()
    )
    rows = embedding_rows(
        "svs", 0, "word", matrix.words, positive_pmi(matrix.counts, shares / shares.sum())
    )
    earlier = [file for file in database.files("embeddings") if file.part == "svs"]
    database.hold([write_table(database.scratch, "embeddings", [rows], "svs")], earlier)
