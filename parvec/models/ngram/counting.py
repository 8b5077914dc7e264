"""Counts the n-grams that start with a range of words.

Everything that Kneser-Ney smoothing needs to know of an n-gram (how many words precede it, how its
continuations are spread) can be read off the places where its first word occurs. So ranges of
first words are counted independently, and their sorted tables simply follow one another.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parvec.models.arrays import Array, mapped
from parvec.models.ngram.compiled import kernel
from parvec.models.ngram.vocabulary import BEGIN, END

# A counted n-gram: its adjusted count; then, of the n-grams that extend it, their total count, the
# number of kept ones counted once, twice and more often, and the count of the pruned ones.
COUNT, TOTAL, ONCE, TWICE, OFTEN, PRUNED = range(6)
STATISTICS = 6
_ORDER = STATISTICS
_WORDS = STATISTICS + 1
# A sort key holds the next word above a place in the stream.
_PLACE_BITS = 39
_PLACE = (1 << _PLACE_BITS) - 1


@dataclass(frozen=True)
class Shard:
    stream: Path
    output: Path
    first_word: int
    word_counts: Array
    vocabulary_size: int
    order: int
    prune_from: int

    def table(self, order: int) -> Path:
        return self.output.with_suffix(f".{order}")


def count_shard(shard: Shard) -> Array:
    """Writes a table an order (statistics, then words); returns counts of counts by order."""
    stream = mapped(shard.stream, np.int32)
    starts = np.concatenate([[0], shard.word_counts.cumsum()])
    places = _places(stream, shard.first_word, starts)
    spectrum = np.zeros((shard.order + 1, 6), np.int64)
    rows = _count(
        stream, places, starts, shard.first_word, shard.vocabulary_size, shard.prune_from, spectrum
    )
    del places
    for order in range(1, shard.order + 1):
        table = rows[rows[:, _ORDER] == order, : _WORDS + order]
        shard.table(order).write_bytes(np.delete(table, _ORDER, axis=1).tobytes())
    return spectrum


@kernel
def _places(stream: Array, first_word: int, starts: Array) -> Array:
    places = np.empty(starts[-1], np.int64)
    free = starts[:-1].copy()
    for place in range(len(stream)):
        index = np.uint64(stream[place] - first_word)
        if index < np.uint64(len(free)):
            places[free[index]] = place
            free[index] += 1
    return places


@kernel
def _count(
    stream: Array,
    keys: Array,
    starts: Array,
    first_word: int,
    vocabulary_size: int,
    prune_from: int,
    spectrum: Array,
) -> Array:
    """Walks the tree of n-grams depth first, sorting each one's places by the word after it."""
    order = len(spectrum) - 1
    rows = np.zeros((len(starts) + len(keys) // 8 + 64, _WORDS + order), np.int32)
    used = 0
    last_seen = np.full(vocabulary_size, -1, np.int64)
    cursor = np.zeros(order + 1, np.int64)  # by depth: the first place not visited yet
    limit = np.zeros(order + 1, np.int64)
    path = np.zeros(order + 1, np.int64)  # by depth: the row of the n-gram being extended
    for index in range(len(starts) - 1):
        depth, word = 1, first_word + index
        low, high = starts[index], starts[index + 1]
        while True:
            if depth >= prune_from and high - low == 1:
                rows[path[depth - 1], TOTAL] += 1
                rows[path[depth - 1], PRUNED] += 1
                for longer in range(depth, order + 1):
                    spectrum[longer, 1] += 1
                    if stream[(keys[low] & _PLACE) + longer - 1] == END:
                        break
                depth -= 1
            else:
                if used == len(rows):
                    grown = np.zeros((used + used // 2, rows.shape[1]), np.int32)
                    grown[:used] = rows
                    rows = grown
                count = high - low
                if depth < order and first_word + index != BEGIN:
                    count = _predecessors(stream, keys[low:high], last_seen, used)
                if depth > 1:
                    parent = path[depth - 1]
                    rows[parent, TOTAL] += count
                    rows[parent, ONCE + min(count, 3) - 1] += 1
                    for column in range(_WORDS, _WORDS + depth - 1):
                        rows[used, column] = rows[parent, column]
                elif word == BEGIN:
                    count = 0  # it is never predicted
                spectrum[depth, min(count, 5)] += 1
                rows[used, COUNT], rows[used, _ORDER] = count, depth
                rows[used, _WORDS + depth - 1] = word
                path[depth], cursor[depth], limit[depth] = used, low, high
                used += 1
                if depth < order and word != END:
                    _sort_by_word(stream, keys[low:high], depth)
                else:
                    depth -= 1
            while depth and cursor[depth] == limit[depth]:
                depth -= 1
            if depth == 0:
                break
            low = high = cursor[depth]
            word = keys[low] >> _PLACE_BITS
            while high < limit[depth] and keys[high] >> _PLACE_BITS == word:
                high += 1
            cursor[depth] = high
            depth += 1
    return rows[:used]


@kernel
def _predecessors(stream: Array, keys: Array, last_seen: Array, stamp: int) -> int:
    if len(keys) == 1:
        return 1
    distinct = 0
    for key in keys:
        word = stream[(key & _PLACE) - 1]
        distinct += last_seen[word] != stamp
        last_seen[word] = stamp
    return distinct


@kernel
def _sort_by_word(stream: Array, keys: Array, distance: int) -> None:
    for index in range(len(keys)):
        place = keys[index] & _PLACE
        keys[index] = (np.int64(stream[place + distance]) << _PLACE_BITS) | place
    if len(keys) > 24:
        keys.sort()
        return
    for index in range(1, len(keys)):  # most groups are tiny, and the general sort allocates
        key = keys[index]
        while index and keys[index - 1] > key:
            keys[index] = keys[index - 1]
            index -= 1
        keys[index] = key
