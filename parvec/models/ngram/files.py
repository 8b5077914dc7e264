"""The files that a store keeps of an n-gram model, beside its index."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from parvec.jobs import Jobs
from parvec.models.arrays import Array, slices, spilled
from parvec.models.ngram.vocabulary import BEGIN, END, encode
from parvec.progress import Progress
from parvec.store.files import new_path, seal, write_table
from parvec.store.manifest import Batch, File

if TYPE_CHECKING:
    from parvec.models.ngram.ngrams import Level


def write_stream(
    sentences: list[Path], vocabulary: pl.Series, batch: Batch, scratch: Path, jobs: Jobs
) -> File:
    """A batch's text as the model's ids, with <s> and </s> around each sentence.

    A token is therefore at `position + 2 * sentence + 1`, both counted from the batch's start.
    """

    def parts() -> Iterator[Array]:
        with Progress("Encoding the text", len(sentences)) as progress:
            for part in jobs.map(partial(_encoded, vocabulary), sentences):
                yield part
                progress.advance()

    path = new_path(scratch)
    spilled(path, parts(), "<i4")
    return seal(path, "stream", part=str(batch.first_token))


def _encoded(vocabulary: pl.Series, sentences: Path) -> Array:
    lists = pq.ParquetFile(sentences).read(["words"])["words"]
    lengths = pc.list_value_length(lists).to_numpy()
    words = pc.list_flatten(lists).combine_chunks().dictionary_encode()
    ids = encode(pl.Series(words.dictionary), vocabulary)[words.indices.to_numpy()]
    ends = (lengths + 2).cumsum()
    stream = np.full(ends[-1], -1, np.int32)
    stream[ends - lengths - 2], stream[ends - 1] = BEGIN, END
    stream[stream < 0] = ids
    return stream


def write_ngrams(levels: list["Level"], scratch: Path, jobs: Jobs) -> list[File]:
    """The index and the n-grams themselves, from which `export lm` writes ARPA."""
    from parvec.models.ngram.indexing import build_index

    def write(level: "Level") -> File:
        order = level.words.shape[1]
        ids = {f"word{column}": pa.int32() for column in range(order)}
        schema = pa.schema(ids | {"logprob": pa.float32(), "backoff": pa.float32()})
        parts = (
            pa.table([*level.words[s].T, level.logprob[s], level.backoff[s]], schema=schema)
            for s in slices(len(level.words))
        )
        return write_table(scratch, "ngrams", parts, str(order), schema)

    index = new_path(scratch)
    build_index(levels, index, scratch, jobs)
    return [seal(index, "index"), *jobs.map(write, levels)]


def export_arpa(file: IO[bytes], vocabulary: pl.Series, tables: list[Path]) -> None:
    from parvec.models.ngram.arpa import write_arpa

    def parts(table: pq.ParquetFile) -> Iterator[tuple[Array, Array, Array]]:
        for batch in table.iter_batches(200_000):
            *words, logprob, backoff = (column.to_numpy() for column in batch.columns)
            yield np.column_stack(words), logprob, backoff

    opened = [pq.ParquetFile(path) for path in tables]
    write_arpa(file, vocabulary, [table.metadata.num_rows for table in opened], map(parts, opened))
