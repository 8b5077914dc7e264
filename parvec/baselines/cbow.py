"""Word embeddings: trained by gensim's CBOW, or read from a word2vec file."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from parvec.baselines.corpus import sentence_batches
from parvec.errors import ParvecError, require
from parvec.models.arrays import Array
from parvec.progress import Progress
from parvec.text.files import Source
from parvec.text.tokens import Tokenizer

DIMENSIONS, WINDOW, NEGATIVE, EPOCHS = 200, 8, 15, 5  # the window and the negatives are the paper's


class _Sentences:
    """gensim reads its corpus once an epoch."""

    def __init__(self, files: list[Path], progress: Progress) -> None:
        self._files, self._progress = files, progress

    def __iter__(self) -> Iterator[list[str]]:
        for batch in sentence_batches(self._files):
            yield from pl.Series(batch).to_list()
            self._progress.advance(len(batch))


def train_cbow(
    files: list[Path],
    counts: dict[str, int],
    sentences: int,
    *,
    dimensions: int,
    window: int,
    epochs: int,
    seed: int,
    workers: int,
) -> tuple[pl.Series, Array]:
    """With one worker, the same seed gives the same vectors."""
    models = require("gensim.models", "cbow", "training CBOW")
    if not counts:
        raise ParvecError("the store has too little text to train on")
    model = models.Word2Vec(
        vector_size=dimensions,
        window=window,
        negative=NEGATIVE,
        min_count=1,
        sample=1e-4,
        alpha=0.05,
        seed=seed,
        workers=workers,
        hashfxn=lambda text: zlib.crc32(text.encode()),
    )
    model.build_vocab_from_freq(counts)
    with Progress("Training cbow", sentences * epochs) as progress:
        model.train(_Sentences(files, progress), total_examples=sentences, epochs=epochs)
    return pl.Series(model.wv.index_to_key), model.wv.vectors


def read_word2vec(
    source: Source, tokenizer: Tokenizer, wanted: set[str]
) -> tuple[pl.Series, Array]:
    """The vectors of the wanted words. Of spellings that the store merges, the first is taken."""
    found: dict[str, Array] = {}
    for spelling, vector in (
        _binary_entries(source) if source.suffix == ".bin" else _text_entries(source)
    ):
        if (word := tokenizer.word(spelling)) in wanted:
            found.setdefault(word, vector)
    if not found:
        raise source.error("it has no word of the corpus")
    vectors = np.stack(list(found.values()))
    if not np.isfinite(vectors).all():
        raise source.error("a vector is not all numbers")
    return pl.Series(list(found)), vectors


def _text_entries(source: Source) -> Iterator[tuple[str, Array]]:
    size = None
    for number, line in source.lines():
        word, *cells = line.rstrip().replace("\t", " ").split(" ")
        if not word or (number == 1 and len(cells) == 1 and word.isdecimal()):
            continue
        try:
            vector = np.array(cells, np.float32)
            if len(vector) != (size := size or len(vector)) or not size:
                raise ValueError
        except ValueError:
            raise source.error(
                "expected a word and its vector", number, "a binary file must be named .bin"
            ) from None
        yield word, vector


def _binary_entries(source: Source) -> Iterator[tuple[str, Array]]:
    with source.binary() as stream:
        header = stream.readline(100).split()
        if (
            len(header) != 2
            or not all(part.isdigit() for part in header)
            or not 0 < int(header[1]) < 100_000
        ):
            raise source.error("this is not a binary word2vec file")
        for _ in range(int(header[0])):
            word = b"".join(iter(lambda: stream.read(1).replace(b" ", b""), b""))
            if len(data := stream.read(4 * int(header[1]))) < 4 * int(header[1]):
                raise source.error("the file is cut off")
            yield word.decode(errors="replace").lstrip("\n"), np.frombuffer(data, "<f4")
