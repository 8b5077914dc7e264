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


@dataclass(frozen=True)
class Corpus(Stored):
    """With each `word` and its `count`, and the files of sentences in reading order."""

    counts: pl.DataFrame
    sentences: list[Path]
    scratch: Path
    jobs: Jobs
