"""Reads and writes ARPA files."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.models.ngram.index import MAX_ORDER
from parvec.models.ngram.ngrams import Level, find_rows, first_word_rows
from parvec.models.ngram.vocabulary import BEGIN, END, RESERVED
from parvec.text.files import Source

_LN10 = math.log(10)
_IMPOSSIBLE = -100.0  # in base 10; what KenLM gives <unk> when a file lacks it
_Table = tuple[Array, Array, Array]  # words, log probabilities, back-offs


def read_arpa(source: Source) -> tuple[pl.Series, list[Level]]:
    """The vocabulary and n-grams of a file, with any that pruning left out put back."""
    lines = ((number, text) for number, line in source.lines() if (text := line.strip(" \t")))
    if not any(line == "\\data\\" for _, line in lines):
        raise source.error("this is not an ARPA model: it has no \\data\\ line")
    sizes: list[int] = []
    number, line = next(lines, (0, ""))
    while declared := re.fullmatch(rf"ngram\s+{len(sizes) + 1}\s*=\s*(\d+)", line):
        sizes.append(int(declared[1]))
        number, line = next(lines, (number, ""))
    if not 1 <= len(sizes) <= MAX_ORDER:
        raise source.error(f"expected the counts of 1 to {MAX_ORDER} orders", number)

    ids = {word: index for index, word in enumerate(RESERVED)}
    tables = []
    for order, size in enumerate(sizes, 1):
        if line != f"\\{order}-grams:":
            raise source.error(f"expected \\{order}-grams:", number)
        table, number, line = _read_section(source, lines, order, ids)
        if len(table[0]) != size:
            reason = f"found {len(table[0]):,} {order}-grams where the header promises {size:,}"
            raise source.error(reason, number)
        tables.append(table)
    if line != "\\end\\":
        raise source.error("expected \\end\\", number)
    return _arrange(source, list(ids), tables)


def _read_section(
    source: Source, lines: Iterator[tuple[int, str]], order: int, ids: dict[str, int]
) -> tuple[_Table, int, str]:
    words, numbers = array("i"), array("f")
    number = None
    for number, line in lines:
        if line[0] == "\\":
            values = np.maximum(np.asarray(numbers), _IMPOSSIBLE) * np.float32(_LN10)
            return (np.asarray(words).reshape(-1, order), values[::2], values[1::2]), number, line
        fields = line.replace("\t", " ").split(" ")  # a no-break space may be part of a word
        if "" in fields:
            fields = list(filter(None, fields))
        try:
            if not order < len(fields) <= order + 2:
                raise ValueError
            logprob, backoff = float(fields[0]), float(fields[-1]) if fields[order + 1 :] else 0.0
            if not (logprob < 100 and backoff < 100):
                raise ValueError
            if order == 1:
                ids.setdefault(fields[1].replace("<UNK>", "<unk>"), len(ids))
            words.extend([ids["<unk>" if w == "<UNK>" else w] for w in fields[1 : order + 1]])
        except ValueError:
            raise source.error(f"this is not a {order}-gram: {line[:60]!r}", number) from None
        except KeyError as error:
            raise source.error(f"the word {error} is not among the 1-grams", number) from None
        numbers.extend((logprob, backoff))
    raise source.error("the file is cut off: it has no \\end\\ line", number)


def _arrange(
    source: Source, names: list[str], tables: list[_Table]
) -> tuple[pl.Series, list[Level]]:
    size = len(names)
    listed, logprobs, backoffs = tables[0]
    if len(np.unique(listed)) < len(listed):
        raise source.error("a 1-gram is listed twice")
    logprob, backoff = np.full(size, _IMPOSSIBLE * _LN10, np.float32), np.zeros(size, np.float32)
    logprob[listed[:, 0]], backoff[listed[:, 0]] = logprobs, backoffs
    reserved = len(RESERVED)
    ranked = np.append(range(reserved), np.argsort(-logprob[reserved:], kind="stable") + reserved)
    new_id = np.argsort(ranked).astype(np.int32)
    tables[0] = np.arange(size, dtype=np.int32)[:, None], logprob[ranked], backoff[ranked]
    for index in range(1, len(tables)):
        words, logprob, backoff = tables[index]
        words = new_id[words]
        # Some toolkits count across sentences; no sentence can hold such an n-gram.
        possible = (words[:, 1:] != BEGIN).all(axis=1) & (words[:, :-1] != END).all(axis=1)
        tables[index] = _sorted((words[possible], logprob[possible], backoff[possible]))
        words = tables[index][0]
        if len(twice := np.flatnonzero((words[1:] == words[:-1]).all(axis=1))):
            gram = " ".join(names[word] for word in ranked[words[twice[0]]])
            raise source.error(f'the n-gram "{gram}" is listed twice')
    return pl.Series("word", names).gather(ranked), _closed(tables, size)


def _sorted(table: _Table) -> _Table:
    order = np.lexsort(table[0].T[::-1])
    return table[0][order], table[1][order], table[2][order]


def _links(lower: Array, words: Array, size: int) -> tuple[Array, Array]:
    starts = first_word_rows(lower, size)
    return find_rows(lower, starts, words, 0), find_rows(lower, starts, words, 1)


def _closed(tables: list[_Table], size: int) -> list[Level]:
    """Adds each missing prefix and suffix, at the probability that backing off would give it."""
    for index in range(len(tables) - 1, 1, -1):
        words, (lower, logprob, backoff) = tables[index][0], tables[index - 1]
        prefix, suffix = _links(lower, words, size)
        missing = np.unique(np.concatenate([words[prefix < 0, :-1], words[suffix < 0, 1:]]), axis=0)
        if len(missing):
            blank = np.zeros(len(missing), np.float32)
            lower = np.concatenate([lower, missing])
            tables[index - 1] = _sorted(
                (lower, np.append(logprob, blank + np.nan), np.append(backoff, blank))
            )
    levels: list[Level] = []
    for words, logprob, backoff in tables:
        backoff[(words[:, -1] == END) | (len(levels) + 1 == len(tables))] = 0
        prefix = suffix = np.zeros(0, np.int64)
        if levels:
            below, added = levels[-1], np.isnan(logprob)
            prefix, suffix = _links(below.words, words, size)
            logprob[added] = below.backoff[prefix[added]] + below.logprob[suffix[added]]
        levels.append(Level(words, logprob, backoff, prefix, suffix))
    return levels


def write_arpa(
    file: IO[bytes], vocabulary: pl.Series, sizes: Sequence[int], orders: Iterable[Iterable[_Table]]
) -> None:
    """`orders` gives each order's n-grams, in as many parts as suits the caller."""
    header = "".join(f"ngram {order}={size}\n" for order, size in enumerate(sizes, 1))
    file.write(f"\\data\\\n{header}".encode())
    for order, parts in enumerate(orders, 1):
        file.write(f"\n\\{order}-grams:\n".encode())
        for words, logprob, backoff in parts:
            gram = pl.DataFrame({str(i): vocabulary.gather(ids) for i, ids in enumerate(words.T)})
            rows = gram.select(
                logprob=pl.Series(np.minimum(logprob / _LN10, 0)),
                gram=pl.concat_str(pl.all(), separator=" "),
                backoff=pl.Series(backoff / _LN10),
            )
            if order == len(sizes):
                rows = rows.drop("backoff")
            text = rows.write_csv(separator="\t", include_header=False, quote_style="never")
            file.write(text.encode())
    file.write(b"\n\\end\\\n")
