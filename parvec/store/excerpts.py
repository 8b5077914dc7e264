"""A second copy of the sentences, from which a scattered few are read without their neighbours.

DuckDB decodes a Parquet row group whole, and 2,000 lines touch nearly all of them. A file here has
the bounds of its blocks and then the blocks, as docs/store.md describes.
"""

import io
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa

from parvec.schema.tables import EXCERPTS
from parvec.store.damage import damaged
from parvec.store.files import new_path, seal
from parvec.store.manifest import DATA, File

FEWEST = 10_000  # sentences in a file; fewer are read as quickly from Parquet
_BLOCK = 32  # sentences
_AT_ONCE = 256 * _BLOCK
_BOUND = np.dtype([("start", "<u8"), ("packed", "<u4"), ("size", "<u4")])


def write_excerpts(scratch: Path, sentences: pa.Table, starts: pa.Array, ends: pa.Array) -> File:
    """From rows of `sentences`, and where each of their tokens starts and ends in its text."""
    blocks = _blocks(_with_spans(sentences, starts, ends))
    return _write(scratch, blocks, len(sentences), str(sentences["sentence_id"][0]))


def without_removed(scratch: Path, path: Path, file: File, kept: pl.Series) -> File:
    """The file with `null` in the place of each sentence whose id is not `kept`."""
    is_kept = np.isin(_first_sentence(file) + np.arange(file.rows), kept.to_numpy())

    def blocks(opened: BinaryIO) -> Iterator[bytes]:
        lines = _lines(opened, list(range(file.rows)))
        for _, block in groupby(lines, lambda found: found[0] // _BLOCK):
            yield "\n".join(line if is_kept[row] else "null" for row, line in block).encode()

    with path.open("rb") as opened:
        return _write(scratch, blocks(opened), file.rows, str(file.first))


def _write(scratch: Path, blocks: Iterator[bytes], rows: int, first: str) -> File:
    bounds = np.zeros(-(-rows // _BLOCK), _BOUND)
    path, codec = new_path(scratch), pa.Codec("zstd")
    with path.open("wb") as file:
        file.seek(bounds.nbytes)
        for number, block in enumerate(blocks):
            bounds[number] = file.tell(), file.write(codec.compress(block)), len(block)
        file.seek(0)
        file.write(bounds.tobytes())
    return seal(path, EXCERPTS, rows, first=first)


def _with_spans(sentences: pa.Table, starts: pa.Array, ends: pa.Array) -> pa.Table:
    """As the gap before each token and its width, which pack far better than offsets."""
    firsts = sentences["first_token"].to_numpy()
    offsets = np.append(firsts - firsts[0], len(starts)).astype(np.int32)
    earlier_ends = np.roll(ends, 1)
    earlier_ends[offsets[:-1]] = 0
    spans = {"gaps": np.subtract(starts, earlier_ends), "widths": np.subtract(ends, starts)}
    for name, numbers in spans.items():
        sentences = sentences.append_column(name, pa.ListArray.from_arrays(offsets, numbers))
    return sentences.drop_columns(["sentence_id", "last_token"])


def _blocks(sentences: pa.Table) -> Iterator[bytes]:
    for start in range(0, len(sentences), _AT_ONCE):
        written = io.BytesIO()
        # Given a slice, polars would convert the words of the whole table each time.
        rows = np.arange(start, min(start + _AT_ONCE, len(sentences)))
        pl.DataFrame(sentences.take(rows)).write_ndjson(written)
        lines = written.getvalue().splitlines()
        for first in range(0, len(lines), _BLOCK):
            yield b"\n".join(lines[first : first + _BLOCK])


def read_excerpts(folder: Path, files: Sequence[File], sentence_ids: pa.Array) -> pa.Array:
    """Each sentence's JSON; null for one that no file has."""
    files = sorted(files, key=_first_sentence)
    firsts = list(map(_first_sentence, files))
    wanted: list[int] = sentence_ids.to_pylist()
    found: dict[int, str] = {}
    for after, ids in groupby(sorted(wanted), lambda each: bisect_right(firsts, each)):
        if after:
            file, first = files[after - 1], firsts[after - 1]
            rows = [each - first for each in ids if each - first < file.rows]
            try:
                with (folder / DATA / file.name).open("rb", buffering=0) as opened:
                    found |= {first + row: line for row, line in _lines(opened, rows)}
            except (OSError, ValueError, IndexError, MemoryError) as error:
                raise damaged(file, "cannot be read") from error
    return pa.array(map(found.get, wanted), pa.string())


def _first_sentence(file: File) -> int:
    return int(str(file.first))


def _lines(file: BinaryIO, rows: list[int]) -> Iterator[tuple[int, str]]:
    codec = pa.Codec("zstd")
    for number, within in groupby(rows, lambda row: row // _BLOCK):
        file.seek(number * _BOUND.itemsize)
        start, packed, size = np.frombuffer(file.read(_BOUND.itemsize), _BOUND).item()
        file.seek(start)
        lines = codec.decompress(file.read(packed), size, asbytes=True).split(b"\n")
        yield from ((row, lines[row % _BLOCK].decode()) for row in within)
