"""Builds the index of a back-off model. See `index` for its layout."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from parvec.errors import ParvecError
from parvec.jobs import Jobs
from parvec.models.arrays import Array, append, slices
from parvec.models.ngram.compiled import kernel
from parvec.models.ngram.index import HASH_BITS, HEADER, LOW_BITS, SCALE, SINGLE
from parvec.models.ngram.ngrams import Level
from parvec.models.ngram.search import bucket_of, mix
from parvec.models.ngram.vocabulary import END
from parvec.progress import Progress

_ENTRIES_PER_BUCKET = 16
_LARGEST_SHARD = 2_000_000  # entries; one takes 50 bytes while its shard is sorted
_LONG_LIST = 512  # entries
_MOST_LONG_LISTS = 2_000
_WEIGHT_LIMIT = 500 * SCALE  # a model's "impossible" is -99 in base 10, which is -228 nats


def build_index(levels: list[Level], path: Path, scratch: Path, jobs: Jobs) -> None:
    size = len(levels[0].words)
    if size > LOW_BITS:
        raise ParvecError(f"the model has over {LOW_BITS:,} words", "raise --min-count")
    entries = sum(level.words.size for level in levels[1:])
    shards = entries // min(_LARGEST_SHARD, jobs.share // 100) + 1
    span = entries // (_ENTRIES_PER_BUCKET * shards) + 1  # buckets in a shard
    files = [scratch / f"entries{shard}" for shard in range(shards)]
    directory = scratch / "directory"
    for file in (*files, directory, path):
        file.write_bytes(b"")

    with Progress("Indexing the model", 2 * entries) as progress:
        for records, ends in jobs.map(partial(_records, span, shards), _parts(levels)):
            for file, part in zip(files, np.split(records, ends[:-1]), strict=True):
                append(file, part)
            progress.advance(len(records))

        append(path, np.zeros(HEADER, np.int64))
        append(path, _fixed(levels[0].logprob.astype(float) + levels[0].backoff))
        offset, long = 0, np.zeros((0, 2), np.int64)
        tasks = [(file, shard * span, span, span * shards) for shard, file in enumerate(files)]
        for cells, starts, heads, count in jobs.map(_shard_lists, tasks):
            append(path, cells)
            append(directory, starts + offset)
            lengths = cells[heads + 1] & LOW_BITS
            long = np.concatenate([long, np.column_stack([lengths, heads + offset])])
            long = long[np.argsort(-long[:, 0], kind="stable")[:_MOST_LONG_LISTS]]
            offset += len(cells)
            progress.advance(count)
        append(path, np.zeros(offset % 2, np.uint32))  # aligns what follows

    with path.open("r+b") as index, directory.open("rb") as starts_file:
        index.write(np.array([len(levels), size, span * shards, len(long)], np.int64).tobytes())
        index.seek(0, 2)
        while block := starts_file.read(1 << 24):
            index.write(block)
        index.write(np.append(offset, long[:, 1]).tobytes())


def _fixed(weights: Array) -> Array:
    steps: Array = np.clip(np.rint(weights * SCALE), -_WEIGHT_LIMIT, _WEIGHT_LIMIT)
    return steps.astype(np.int64)


def _parts(levels: list[Level]) -> Iterator[tuple[Level, Level, slice]]:
    for lower, level in pairwise(levels):
        for part in slices(len(level.words), 100_000):
            yield lower, level, part


def _records(span: int, shards: int, task: tuple[Level, Level, slice]) -> tuple[Array, Array]:
    """The entries of some n-grams, grouped by shard, and where each shard's end.

    An n-gram's weight is what it adds to the log probability of a sentence in which it occurs,
    beyond what its shorter parts add.
    """
    lower, level, part = task
    weights = level.logprob[part].astype(float) + level.backoff[part]
    weights -= lower.logprob[level.suffix[part]].astype(float) + lower.backoff[level.prefix[part]]
    records = _blank_each_word(level.words[part], _fixed(weights))
    return _group(records, span * shards, 0, span, shards)


def _shard_lists(task: tuple[Path, int, int, int]) -> tuple[Array, Array, Array, int]:
    file, first, span, buckets = task
    records, ends = _group(np.fromfile(file, np.int64).reshape(-1, 2), buckets, first, 1, span)
    file.unlink()
    return *_lists(records, ends), len(records)


@kernel
def _blank_each_word(words: Array, weights: Array) -> Array:
    """A record for each word of each n-gram: the hash of the pattern without it, and the entry."""
    records = np.empty((words.size, 2), np.int64)
    used = 0
    for row in range(len(words)):
        for slot in range(words.shape[1]):
            if words[row, slot] <= END:
                continue
            code = np.uint64(slot + 1)
            for column in range(words.shape[1]):
                if column != slot:
                    code = mix(code, words[row, column])
            records[used, 0] = np.int64(code)
            records[used, 1] = (weights[row] << 32) | words[row, slot]
            used += 1
    return records[:used]


@kernel
def _group(records: Array, buckets: int, first: int, span: int, groups: int) -> tuple[Array, Array]:
    """A stable counting sort by runs of `span` buckets. Being stable, it keeps words in order."""
    free = np.zeros(groups + 1, np.int64)
    keys = np.empty(len(records), np.int32)
    for row in range(len(records)):
        keys[row] = np.uint32(bucket_of(np.uint64(records[row, 0]), buckets) - first) // np.uint32(
            span
        )
        free[keys[row] + 1] += 1
    free = free.cumsum()
    grouped = np.empty_like(records)
    for row in range(len(records)):
        place = free[keys[row]]
        grouped[place, 0], grouped[place, 1] = records[row, 0], records[row, 1]
        free[keys[row]] += 1
    return grouped, free[:-1]


@kernel
def _lists(records: Array, ends: Array) -> tuple[Array, Array, Array]:
    """The cells of a shard, where its buckets start, and where its long lists are."""
    cells = np.empty(3 * len(records) + 1, np.uint32)
    starts = np.empty(len(ends), np.int64)
    long = np.empty(len(records) // _LONG_LIST + 1, np.int64)
    used = found = low = 0
    for bucket in range(len(ends)):
        starts[bucket] = used
        high = ends[bucket]
        while low < high:  # each pass takes out one pattern, and closes up the rest
            code, head, kept = records[low, 0], used, low
            used += 2
            for row in range(low, high):
                if records[row, 0] == code:
                    cells[used], cells[used + 1] = records[row, 1], records[row, 1] >> 32
                    used += 2
                else:
                    records[kept, 0], records[kept, 1] = records[row, 0], records[row, 1]
                    kept += 1
            length = (used - head - 2) // 2
            cells[head], cells[head + 1] = code, ((code >> 7) & HASH_BITS) | length
            if length == 1:
                cells[head + 1] = ((code >> 7) & HASH_BITS) | SINGLE | cells[head + 2]
                cells[head + 2] = cells[head + 3]
                used -= 1
            elif length > _LONG_LIST:
                long[found] = head
                found += 1
            high = kept
        low = ends[bucket]
    return cells[:used], starts, long[:found]
