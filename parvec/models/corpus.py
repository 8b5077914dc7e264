"""What a kind of model is given: a corpus to build from, or a store to load from."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from parvec.errors import ParvecError
from parvec.jobs import Jobs
from parvec.store.files import read_frame, verified
from parvec.store.manifest import File, Manifest
from parvec.text.tokens import Tokenizer


def tokenizer_of(manifest: Manifest) -> Tokenizer:
    text = manifest.text
    return Tokenizer(text.language, text.tokenized, text.keep_case, text.rules)


def usual_min_count(tokens: int) -> int:
    """1 for a small corpus, 2 for two million tokens, 10 for 75 million."""
    return max(1, round(math.sqrt(tokens) / 850))


def read_words(path: Path) -> pl.DataFrame:
    """A `words` table. `written` is null for a word whose case was never read, as in format 1."""
    words = read_frame(path)
    return words if "written" in words else words.with_columns(written=pl.lit(None, pl.String))


@dataclass(frozen=True)
class Stored:
    """One commit of a store."""

    folder: Path
    manifest: Manifest

    def file(self, table: str) -> File:
        if len(files := self.manifest.of(table)) != 1:
            raise ParvecError(
                f"the store is damaged: its manifest lists {len(files)} {table} files"
            )
        return files[0]

    def path(self, table: str) -> Path:
        return verified(self.folder, self.file(table))

    @cached_property
    def vocabulary(self) -> pl.Series:
        """The words that the model was built with."""
        return read_frame(self.path("fillers"), ["word"])["word"]

    @cached_property
    def words(self) -> pl.DataFrame:
        """Each `word` of the corpus, in order, its `count`, and how it is usually `written`."""
        words = read_words(self.path("words")).filter(pl.col("count") > 0)
        return words.select("word", "count", pl.col("written").fill_null(pl.col("word")))


@dataclass(frozen=True)
class Corpus(Stored):
    """With each `word`, its `count` and how it is `written`, and the files of sentences in order."""

    counts: pl.DataFrame
    sentences: list[Path]
    scratch: Path
    jobs: Jobs
