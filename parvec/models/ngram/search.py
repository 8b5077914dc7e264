"""The kernel that finds the exact top fillers of many slots.

Words are numbered commonest first and taken in blocks. The longest lists are kept dense, each with
its maximum in every block, and the short ones are added up sparsely. That bounds every block's best
score, so once the common words have set a threshold, most of the vocabulary is never read.

Nothing read from the index is trusted: a damaged file gives an error or wrong numbers, never a
read or write out of bounds.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from parvec.models.arrays import Array
from parvec.models.ngram.compiled import kernel
from parvec.models.ngram.index import HASH_BITS, LOW_BITS, MULTIPLIER, Index, list_span
from parvec.models.ngram.vocabulary import UNKNOWN

_BLOCK_BITS = 4
_BLOCK = 1 << _BLOCK_BITS
_RUN = 32  # blocks whose bounds are tested together
_DENSE_BYTES = 96_000_000
_NEVER = -(1 << 30)  # the score of a sentence boundary, and of the padding after the last word


@dataclass
class Searcher:
    """An index with its dense rows: the unigram weights, then the longest lists."""

    index: Index
    heads: Array
    dense: Array
    maxima: Array

    @classmethod
    def of(cls, index: Index, dense_bytes: int = _DENSE_BYTES) -> Self:
        size = len(index.unigrams)
        width = -(-size // (_BLOCK * _RUN)) * _BLOCK * _RUN
        heads = np.sort(index.long[: dense_bytes // (4 * width)])
        dense = np.zeros((len(heads) + 1, width), np.int32)
        dense[0] = _NEVER
        dense[0, UNKNOWN:size] = index.unigrams[UNKNOWN:]
        for row, head in enumerate(heads.tolist(), 1):
            words, weights = index.entries(head)
            dense[row, words] = weights
        return cls(index, heads, dense, _block_maxima(dense))

    def top(self, windows: Array, count: int) -> tuple[Array, Array]:
        """As `Index.top`, for a window a row."""
        index = self.index
        ids = np.empty((len(windows), count), np.int32)
        scores = np.empty_like(ids)
        # Slots with the same neighbours read the same lists, so they are taken together.
        middle = windows.shape[1] // 2
        turns = np.lexsort(windows[:, middle - 1 : middle + 1].T) if middle else np.arange(len(ids))
        sound = _search(
            index.lists,
            index.directory,
            self.heads,
            self.dense,
            self.maxima,
            np.ascontiguousarray(windows, np.int32),
            turns,
            ids,
            scores,
        )
        if not sound or (ids.size and ids.max() >= len(index.unigrams)):
            raise index.damaged()
        return ids, scores


_span = kernel(list_span)


@kernel
def mix(code: np.uint64, word: int) -> np.uint64:
    code = (code * np.uint64(MULTIPLIER) + np.uint64(word + 2)) * np.uint64(MULTIPLIER)
    return code ^ (code >> np.uint64(29))


@kernel
def bucket_of(code: np.uint64, buckets: int) -> np.int64:
    return np.int64(((code >> np.uint64(32)) * np.uint64(buckets)) >> np.uint64(32))


@kernel
def _block_maxima(dense: Array) -> Array:
    maxima = np.empty((len(dense), dense.shape[1] >> _BLOCK_BITS), np.int32)
    for row in range(len(dense)):
        for block in range(maxima.shape[1]):
            best = dense[row, block * _BLOCK]
            for word in range(block * _BLOCK, (block + 1) * _BLOCK):
                best = max(best, dense[row, np.uint64(word)])
            maxima[row, block] = best
    return maxima


@kernel
def _find_lists(lists: Array, directory: Array, window: Array, found: Array) -> int:
    """Puts the heads of the slot's lists in `found`. Returns their number, or -1 for damage."""
    reach, count = len(window) // 2, 0
    for before in range(reach + 1):
        code = np.uint64(before + 1)
        for column in range(reach - before, reach):
            code = mix(code, window[column])
        for after in range(reach - before + 1):
            if after:
                code = mix(code, window[reach + after - 1])
            elif before == 0:
                continue
            bucket = bucket_of(code, len(directory) - 1)
            head, end = directory[bucket], directory[bucket + 1]
            if head < 0 or end > len(lists):
                return -1
            first, second = np.uint32(code), (np.int64(code) >> 7) & HASH_BITS
            while head + 2 < end and (lists[head], lists[head + 1] & HASH_BITS) != (first, second):
                head = _span(lists, head)[1]
            if head + 2 >= end:
                if after == 0:
                    return count
                break  # no longer pattern can be in the model either
            if _span(lists, head)[1] > end:
                return -1
            found[count] = head
            count += 1
    return count


@kernel
def _keep_best(words: Array, scores: Array, used: int, count: int) -> int:
    """Keeps the best `count` candidates in their order, earlier ones on ties. Returns the least."""
    low, high = np.int64(scores[0]), np.int64(scores[0])
    for index in range(used):
        low, high = min(low, scores[np.uint64(index)]), max(high, scores[np.uint64(index)])
    while low < high:  # counting has no branches to mispredict, so bisection beats quickselect
        middle = np.int32((low + high + 1) >> 1)
        above = np.int32(0)
        for index in range(used):
            above = np.int32(above + (scores[np.uint64(index)] >= middle))
        if above >= count:
            low = np.int64(middle)
        if above <= count:
            high = low if above == count else np.int64(middle) - 1
    ties = count
    for index in range(used):
        ties -= scores[np.uint64(index)] > low
    kept = 0
    for index in range(used):
        score = scores[np.uint64(index)]
        words[np.uint64(kept)], scores[np.uint64(kept)] = words[np.uint64(index)], score
        tied = score == low
        kept += (score > low) | (tied & (ties > 0))
        ties -= tied
    return int(low)


@kernel
def _search(
    lists: Array,
    directory: Array,
    heads: Array,
    dense: Array,
    maxima: Array,
    windows: Array,
    turns: Array,
    best_words: Array,
    best_scores: Array,
) -> bool:
    # Indices are unsigned throughout: numba otherwise tests each for a negative value, and the
    # loops do not vectorise.
    u = np.uint64
    count, width, blocks = best_words.shape[1], dense.shape[1], maxima.shape[1]
    sparse = np.zeros(width, np.int32)
    bounds = np.zeros(blocks, np.int32)
    room = 3 * count + _BLOCK * _RUN
    words, scores = np.empty(room, np.int32), np.empty(room, np.int32)
    found, rows = np.empty(64, np.int64), np.zeros(64, np.uint64)
    open_blocks, sums = np.empty(_RUN + 1, np.uint64), np.empty(_BLOCK * _RUN, np.int32)
    for slot in turns:
        total = _find_lists(lists, directory, windows[slot], found)
        if total < 0:
            return False
        bounds[:] = 0
        short, long = 0, 1
        for head in found[:total]:
            first, last = _span(lists, head)
            row = np.searchsorted(heads, head) if last - first > 512 else len(heads)
            if row < len(heads) and heads[row] == head:
                rows[long] = row + 1
                long += 1
                continue
            found[short] = head
            short += 1
            for index in range(first, last, 2):
                word = u(lists[u(index)] & LOW_BITS)
                if word >= u(width):
                    return False
                value = np.int32(sparse[word] + np.int32(lists[u(index + 1)]))
                sparse[word] = value
                bounds[word >> u(_BLOCK_BITS)] = max(bounds[word >> u(_BLOCK_BITS)], value)
        for row_index in range(long):
            source = maxima[rows[row_index]]
            for block in range(blocks):
                bounds[u(block)] += source[u(block)]

        used, threshold = 0, np.int32(_NEVER)
        for run in range(0, blocks, _RUN):
            highest = np.int32(_NEVER)
            for block in range(_RUN):
                highest = max(highest, bounds[u(run + block)])
            if highest <= threshold:
                continue
            opened = 0
            for block in range(run, run + _RUN):
                open_blocks[u(opened)] = block * _BLOCK
                opened += bounds[u(block)] > threshold
            for index in range(opened):
                start = open_blocks[index]
                for step in range(_BLOCK):
                    sums[u(index * _BLOCK + step)] = sparse[start + u(step)]
            for row_index in range(long):
                source = dense[rows[row_index]]
                for index in range(opened):
                    start = open_blocks[index]
                    for step in range(_BLOCK):
                        sums[u(index * _BLOCK + step)] += source[start + u(step)]
            for index in range(opened):
                passing = False
                for step in range(_BLOCK):
                    passing |= sums[u(index * _BLOCK + step)] > threshold
                if passing:
                    for step in range(_BLOCK):
                        value = sums[u(index * _BLOCK + step)]
                        words[u(used)], scores[u(used)] = open_blocks[index] + u(step), value
                        used += value > threshold
            if used > count + count // 2:
                threshold, used = np.int32(_keep_best(words, scores, used, count)), count
        if used < count:
            return False
        _keep_best(words, scores, used, count)
        for index in range(count):
            best_words[slot, index], best_scores[slot, index] = words[index], scores[index]
        for head in found[:short]:
            first, last = _span(lists, head)
            for index in range(first, last, 2):
                sparse[u(lists[u(index)] & LOW_BITS)] = 0
    return True
