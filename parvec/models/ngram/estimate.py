"""Estimates an interpolated modified Kneser-Ney model, as KenLM's lmplz does."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from parvec.jobs import Jobs
from parvec.models.arrays import Array, append, mapped, slices, spilled
from parvec.models.ngram.counting import COUNT, ONCE, PRUNED, STATISTICS, TOTAL, Shard, count_shard
from parvec.models.ngram.ngrams import Level, find_rows, first_word_rows
from parvec.models.ngram.vocabulary import BEGIN
from parvec.progress import Progress, log

_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_BYTES_PER_PLACE = 120  # while a shard is counted, at worst
_LARGEST_SHARD = 8_000_000  # places


def estimate(
    stream: Path, vocabulary_size: int, order: int, scratch: Path, jobs: Jobs, prune_from: int = 3
) -> list[Level]:
    """The model of a file of word ids, in which each sentence lies between <s> and </s>.

    N-grams of order `prune_from` and up are dropped if they occur once. The tables that come back
    are maps of files in `scratch`.
    """
    counts, spectrum = _count(stream, vocabulary_size, order, scratch, jobs, prune_from)
    discounts = _discounts(spectrum)
    levels: list[Level] = []
    with Progress("Smoothing", sum(len(words) for words, _ in counts)) as progress:
        for size, (words, statistics) in enumerate(counts, 1):
            stem = scratch / f"level{size}"
            backoffs = (_backoff(statistics[s], discounts[size + 1]) for s in slices(len(words)))
            backoff = spilled(stem.with_suffix(".backoff"), backoffs, np.float32)
            if size == 1:
                none = np.zeros(0, np.int64)
                logprob = _unigrams(statistics[:, COUNT], discounts[1])
                levels.append(Level(words, logprob, backoff, none, none))
                continue
            lower = levels[-1]
            starts = first_word_rows(lower.words, vocabulary_size)
            step = partial(_interpolate, lower, starts, counts[size - 2][1], discounts[size])
            files = [stem.with_suffix(name) for name in (".logprob", ".prefix", ".suffix")]
            for file in files:
                file.touch()
            for parts in jobs.map(step, ((words[s], statistics[s]) for s in slices(len(words)))):
                for file, part in zip(files, parts, strict=True):
                    append(file, part)
                progress.advance(len(parts[0]))
            prefix, suffix = (mapped(file, np.int64) for file in files[1:])
            levels.append(Level(words, mapped(files[0], np.float32), backoff, prefix, suffix))
    return levels


def _count(
    stream: Path, vocabulary_size: int, order: int, scratch: Path, jobs: Jobs, prune_from: int
) -> tuple[list[tuple[Array, Array]], Array]:
    """The words and statistics of each order's n-grams, and the counts of counts."""
    ids = mapped(stream, np.int32)
    occurrences = np.zeros(vocabulary_size, np.int64)
    for part in slices(len(ids), 2_000_000):
        occurrences += np.bincount(ids[part], minlength=vocabulary_size)
    size = min(jobs.share // _BYTES_PER_PLACE, _LARGEST_SHARD, len(ids) // (4 * jobs.workers) + 1)
    # A word is never split, so one that is commoner than `size` gets a shard to itself.
    crossings = np.flatnonzero(np.diff(occurrences.cumsum() // size, prepend=0))
    edges = sorted({0, vocabulary_size, *crossings.tolist()})
    shards = [
        Shard(
            stream, scratch / f"shard{a}", a, occurrences[a:b], vocabulary_size, order, prune_from
        )
        for a, b in pairwise(edges)
    ]
    files = [(scratch / f"words{n}", scratch / f"statistics{n}") for n in range(1, order + 1)]
    spectrum = np.zeros((order + 1, 6), np.int64)
    with Progress("Counting n-grams", len(ids)) as progress:
        for shard, found in zip(shards, jobs.spread(count_shard, shards), strict=True):
            spectrum += found
            for n, (words, statistics) in enumerate(files, 1):
                table = np.fromfile(shard.table(n), np.int32).reshape(-1, STATISTICS + n)
                append(words, table[:, STATISTICS:])
                append(statistics, table[:, :STATISTICS])
                shard.table(n).unlink()
            progress.advance(int(shard.word_counts.sum()))
    return [
        (mapped(words, np.int32, n), mapped(statistics, np.int32, STATISTICS))
        for n, (words, statistics) in enumerate(files, 1)
    ], spectrum


def _discounts(spectrum: Array) -> Array:
    """By order: what is taken from a count of 0, 1, 2 and more (Chen and Goodman's estimate)."""
    discounts = np.zeros((len(spectrum) + 1, 4))
    failed = []
    for order in range(1, len(spectrum)):
        n = spectrum[order, 1:5].astype(float)
        counts = np.arange(1, 4)
        with np.errstate(divide="ignore", invalid="ignore"):
            found = counts - (counts + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
        if n[:3].all() and (found > 0).all():
            discounts[order, 1:] = found
        else:
            discounts[order, 1:] = _FALLBACK_DISCOUNTS
            failed.append(f"{order}-grams")
    if failed:
        log.warning(
            "the corpus is too small or too repetitive to estimate the discounts of %s; "
            "using the fallback discounts 0.5, 1 and 1.5",
            ", ".join(failed),
        )
    return discounts


def _unigrams(counts: Array, discounts: Array) -> Array:
    taken = discounts[np.minimum(counts, 3)]
    uniform = taken.sum() / (len(counts) - 1)  # shared by every word but <s>
    logprob: Array = np.log((counts - taken + uniform) / counts.sum()).astype(np.float32)
    logprob[BEGIN] = 0
    return logprob


def _backoff(statistics: Array, discounts: Array) -> Array:
    """The log of the share that each context leaves to the order below; 0 if nothing follows."""
    freed = (statistics[:, ONCE : ONCE + 3] * discounts[1:]).sum(axis=1) + statistics[:, PRUNED]
    total = statistics[:, TOTAL]
    shares: Array = np.log(np.where(total > 0, freed / np.maximum(total, 1), 1))
    return shares


def _interpolate(
    lower: Level, starts: Array, contexts: Array, discounts: Array, part: tuple[Array, Array]
) -> tuple[Array, Array, Array]:
    words, counts = part[0], part[1][:, COUNT]
    prefix = find_rows(lower.words, starts, words, 0)
    suffix = find_rows(lower.words, starts, words, 1)
    own = (counts - discounts[np.minimum(counts, 3)]) / contexts[prefix, TOTAL]
    inherited = np.exp(lower.backoff[prefix].astype(float) + lower.logprob[suffix])
    return np.log(own + inherited).astype(np.float32), prefix, suffix
