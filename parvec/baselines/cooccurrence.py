"""The matrix of words by context words, from which latent senses are learnt."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from parvec.baselines.corpus import embedding_rows, numbered, sentence_batches
from parvec.errors import ParvecError
from parvec.models.arrays import Array
from parvec.progress import Progress
from parvec.store.database import Database
from parvec.store.files import write_table
from parvec.store.gaps import sentence_files
from parvec.store.manifest import File

WINDOW = 5
CONTEXT_WORDS = 3_000
VOCABULARY = 40_000
_STOP_WORDS, _STOP_COUNT = 100, 500  # in any language: the commonest words, if they are this common


@dataclass
class Matrix:
    words: pl.Series
    context_words: pl.Series
    counts: Array


def ranked_words(database: Database) -> tuple[pl.Series, pl.Series]:
    """The corpus's content words, commonest first, and its stop words."""
    words = database.frame(
        r"""SELECT _word, _count FROM _words WHERE _count > 0 AND regexp_matches(_word, '^\pL')
        ORDER BY _count DESC, _word"""
    )
    stops = int((words["_count"][:_STOP_WORDS] >= _STOP_COUNT).sum())
    stops = min(stops, len(words) // 10)
    return words["_word"][stops:], words["_word"][:stops]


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
    counts = np.zeros(len(words) * len(context_words), np.int32)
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
                        np.add.at(
                            counts, row[kept] * len(context_words) + column[kept], np.int32(1)
                        )
            progress.advance()
    table = counts.reshape(len(words), len(context_words))
    seen = table.sum(axis=1) > 0
    if not seen.any():
        raise ParvecError("the store has too little text to train on")
    return Matrix(words.filter(seen), context_words, table[seen].astype(np.float32))


def positive_pmi(counts: Array, context_share: Array | None = None) -> Array:
    """With the context words' shares of a whole matrix, this serves for a few of its rows."""
    share = counts.sum(axis=0) / counts.sum() if context_share is None else context_share
    ratio = counts / counts.sum(axis=1, keepdims=True) / np.maximum(share, 1e-12).astype(np.float32)
    weights: Array = np.log(np.maximum(ratio, 1))
    return weights


def plain_vectors(database: Database, wanted: Iterable[str], name: str) -> File:
    """A scratch file of the unreduced PPMI vectors of some words, as the model `name`."""
    content, stops = ranked_words(database)
    words = pl.concat([content, stops])
    words = words.filter(words.is_in(list(set(wanted))))
    files = sentence_files(database)
    matrix = count_matrix(files, words, content[:CONTEXT_WORDS], WINDOW)
    counts = database.frame("SELECT _word, _count FROM _words")
    shares = (
        matrix.context_words.to_frame()
        .join(counts, on="_word", maintain_order="left")["_count"]
        .to_numpy()
    )
    vectors = positive_pmi(matrix.counts, shares / shares.sum())
    rows = embedding_rows(name, 0, "word", matrix.words, vectors)
    return write_table(database.scratch, "embeddings", [rows], name)
