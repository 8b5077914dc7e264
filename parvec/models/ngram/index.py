"""The index of an n-gram model: for each pattern around a slot, the words that complete it.

A filler's score is its unigram weight plus its weight in the list of each pattern that the slot
matches ("a _", "_ b", "a _ b", ...). Weights are fixed-point integers, so a sum is the same in any
order and on any machine.

The index is one little-endian file:

    header     64 bits each: order, vocabulary size, number of buckets, number of long lists
    unigrams   64 bits each: a weight for each word
    lists      32-bit cells, by bucket. A list's head is two cells: 39 bits of the pattern's hash,
               a flag, and 24 bits of length. Then come a word and a weight for each entry, in the
               order of the words. Most lists have one entry: these set the flag, hold the word in
               place of the length, and go straight on to the weight.
    directory  64 bits each: where each bucket starts among the lists, and where the last one ends
    long       64 bits each: where the heads of the longest lists are, longest first
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from parvec.errors import ParvecError
from parvec.models.arrays import Array, mapped
from parvec.models.ngram.vocabulary import UNKNOWN

SCALE = 1 << 18  # weight units in a nat
MAX_ORDER = 9
SINGLE = 1 << 24  # the flag of a list with one entry
LOW_BITS = SINGLE - 1  # a length or a word
HASH_BITS = 0x7F << 25  # of a head's second cell
MULTIPLIER = 0x9E3779B97F4A7C15
HEADER = 4
NO_WORD = -1  # in a window, beyond the sentence's boundaries


class Index:
    def __init__(self, path: Path, vocabulary_size: int) -> None:
        self.path = path
        cells = mapped(path, "<i8")
        order, size, buckets, long = cells[:HEADER].tolist() if len(cells) > HEADER else [0] * 4
        lists_end = len(cells) - long - buckets - 1
        if not (
            1 <= order <= MAX_ORDER
            and size == vocabulary_size > UNKNOWN
            and 0 < buckets < 1 << 31
            and long >= 0
            and lists_end >= HEADER + size
        ):
            raise self.damaged()
        self.order: int = order
        self.unigrams = cells[HEADER : HEADER + size].astype(np.int32)
        self.lists = cells[HEADER + size : lists_end].view("<u4")
        self.directory = cells[lists_end : lists_end + buckets + 1]
        self.long = cells[lists_end + buckets + 1 :]

    def damaged(self) -> ParvecError:
        return ParvecError(
            f"the model's index {self.path.name} is damaged",
            "`parvec check` lists the damage; `parvec ingest --retrain` rebuilds the model",
        )

    def entries(self, head: int) -> tuple[Array, Array]:
        """The words and weights of the list whose head is at `head`."""
        if not 0 <= head < len(self.lists) - 2:
            raise self.damaged()
        start, stop = list_span(self.lists, head)
        words = self.lists[start:stop:2] & LOW_BITS
        if stop > len(self.lists) or words.max(initial=0) >= len(self.unigrams):
            raise self.damaged()
        return words, self.lists[start + 1 : stop : 2].view(np.int32)

    def top(self, window: Sequence[int], count: int) -> tuple[Array, Array]:
        """One slot's best words, in the order of their ids, and their scores.

        `window` is the `order - 1` words before the slot and as many after it. This gives the
        same answers as the kernel without the second that it takes to load the compiler.
        """
        scores = self.unigrams.copy()
        for head in self._heads(window):
            words, weights = self.entries(head)
            scores[words] += weights
        ranks = (scores.astype(np.int64) << 32) - np.arange(len(scores))
        best = np.sort(np.argpartition(ranks[UNKNOWN:], -count)[-count:]) + UNKNOWN
        return best, scores[best]

    def _heads(self, window: Sequence[int]) -> Iterator[int]:
        reach = self.order - 1
        for before in range(reach + 1):
            code = before + 1
            for word in window[reach - before : reach]:
                code = _mix(code, word)
            for after in range(reach - before + 1):
                if after:
                    code = _mix(code, window[reach + after - 1])
                if before or after:
                    if (head := self._find(code)) is None:
                        break  # no longer pattern can be in the model either
                    yield head

    def _find(self, code: int) -> int | None:
        bucket = ((code >> 32) * (len(self.directory) - 1)) >> 32
        head, end = self.directory[bucket : bucket + 2].tolist()
        if not 0 <= head <= end <= len(self.lists):
            raise self.damaged()
        while head + 2 < end:
            first, second = self.lists[head : head + 2].tolist()
            if first == code & 0xFFFFFFFF and second & HASH_BITS == (code >> 7) & HASH_BITS:
                return int(head)
            head = list_span(self.lists, head)[1]
        return None


def list_span(lists: Array, head: int) -> tuple[int, int]:
    """The cells that hold a list's pairs of word and weight."""
    second = np.int64(lists[head + 1])
    if second & SINGLE:
        return head + 1, head + 3
    return head + 2, head + 2 + 2 * int(second & LOW_BITS)


def _mix(code: int, word: int) -> int:
    code = ((code * MULTIPLIER + word + 2) * MULTIPLIER) % (1 << 64)
    return code ^ (code >> 29)
