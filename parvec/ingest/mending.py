"""Settles the hyphens at line ends, by the words of an ingest and of the store that it adds to."""

from collections import Counter
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from parvec.ingest.spool import Chunk
from parvec.jobs import Jobs
from parvec.progress import Progress
from parvec.store.files import read_frame
from parvec.text import hyphens


def settle_hyphens(
    chunks: list[Chunk], stored_words: Path, language: str, jobs: Jobs
) -> dict[Path, dict[str, str]]:
    """For each chunk with broken words, what each of them becomes."""
    paths = [chunk.path for chunk in chunks if chunk.has_breaks]
    broken = dict(zip(paths, jobs.spread(_broken_words, paths), strict=True))
    if not any(map(len, broken.values())):
        return {}
    spelt = hyphens.spellings(pl.concat(broken.values()).unique())
    counts = Counter(hyphens.count_spellings(read_frame(stored_words, ["word", "count"]), spelt))
    with Progress("Joining words at line ends", len(chunks)) as progress:
        for found in jobs.spread(_count, [(chunk.path, spelt) for chunk in chunks]):
            counts.update(found)
            progress.advance()
        chosen = hyphens.choose_spellings(spelt.iter_rows(), counts, language)
    return {path: {word: chosen[word] for word in words} for path, words in broken.items()}


def _texts(path: Path) -> pl.Series:
    return pl.Series(pq.ParquetFile(path).read(["text"])["text"])


def _broken_words(path: Path) -> pl.Series:
    return hyphens.broken_words(_texts(path))


def _count(task: tuple[Path, pl.DataFrame]) -> dict[str, int]:
    path, spelt = task
    return hyphens.count_spellings(hyphens.stretch_counts(_texts(path)), spelt)
