"""A back-off model as sorted tables, which the estimator and the ARPA reader both make."""

from dataclasses import dataclass

import numpy as np

from parvec.models.arrays import Array
from parvec.models.ngram.compiled import kernel


@dataclass
class Level:
    """The n-grams of one order, sorted by their word ids. Logarithms are natural.

    `prefix` and `suffix` give, for each, the row one level down that lacks its last or its first
    word. Unigrams are the whole vocabulary, in order, and have neither.
    """

    words: Array
    logprob: Array
    backoff: Array
    prefix: Array
    suffix: Array


def first_word_rows(table: Array, vocabulary_size: int) -> Array:
    """Where each word's n-grams start in a sorted table."""
    starts = np.zeros(vocabulary_size + 1, np.int64)
    _count_first_words(table, starts[1:])
    return starts.cumsum()


@kernel
def _count_first_words(table: Array, counts: Array) -> None:
    for row in range(len(table)):
        counts[table[row, 0]] += 1


@kernel
def find_rows(table: Array, starts: Array, wanted: Array, offset: int) -> Array:
    """The row of `table` that equals each row of `wanted` from column `offset` on; -1 if none."""
    width = table.shape[1]
    found = np.full(len(wanted), -1, np.int64)
    for row in range(len(wanted)):
        first = wanted[row, offset]
        low, high = starts[first], starts[first + 1]
        while low < high:
            middle = (low + high) >> 1
            difference = 0
            for column in range(1, width):
                difference = table[middle, column] - wanted[row, offset + column]
                if difference:
                    break
            if difference == 0:
                found[row] = middle
                break
            if difference < 0:
                low = middle + 1
            else:
                high = middle
    return found
