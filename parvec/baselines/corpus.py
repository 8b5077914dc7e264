"""A store's text, read back for training."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from parvec.models.arrays import Array


def sentence_batches(files: list[Path]) -> Iterator[pa.ListArray]:
    for path in files:
        for batch in pq.ParquetFile(path).iter_batches(20_000, columns=["words"]):
            yield batch["words"]


def numbered(sentences: pa.ListArray, vocabulary: pl.Series) -> tuple[Array, Array]:
    """Each token's index in the vocabulary (-1 if it is not there), and that of its sentence."""
    ids = pc.index_in(sentences.flatten(), vocabulary.to_arrow().cast(pa.string())).fill_null(-1)
    return ids.to_numpy(), np.arange(len(sentences)).repeat(
        pc.list_value_length(sentences).to_numpy()
    )


def embedding_rows(model: str, run: int, role: str, words: pl.Series, vectors: Array) -> pa.Table:
    """Rows of the `embeddings` table, in the order of the words."""
    order = words.arg_sort().to_numpy()
    flat = pa.array(vectors[order].astype(np.float32).ravel())
    lists = pa.FixedSizeListArray.from_arrays(flat, vectors.shape[1]).cast(pa.list_(pa.float32()))
    constants = {
        name: pa.repeat(value, len(words))
        for name, value in (("model", model), ("run", run), ("role", role))
    }
    return pa.table(constants | {"word": words.gather(order).to_arrow(), "vector": lists})
