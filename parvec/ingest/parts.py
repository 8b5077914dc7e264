"""The stored text in parts: each a file of sentences, and the file of their occurrences."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from parvec.store.files import read_frame, write_table
from parvec.store.manifest import File, Manifest
from parvec.store.writer import Writer


@dataclass(frozen=True)
class Part:
    listed: File  # its occurrences, as the manifest has them
    sentences: Path
    occurrences: Path
    scratch: Path

    def texts(self) -> pl.Series:
        return read_frame(self.sentences, ["text"])["text"]

    def tokens(self) -> pl.DataFrame:
        """The occurrences, in the order of their words, each with its `sentence`'s row in `texts`."""
        ids = read_frame(self.sentences, ["sentence_id"])["sentence_id"]
        tokens = read_frame(self.occurrences)
        rows = np.zeros(ids[-1] - ids[0] + 1, np.int32)  # removed sentences leave gaps
        rows[(ids - ids[0]).to_numpy()] = np.arange(len(ids))
        return tokens.with_columns(sentence=rows[(tokens["sentence_id"] - ids[0]).to_numpy()])

    def rewritten(self, tokens: pl.DataFrame, tagger: str | None = None) -> File:
        table = [tokens.to_arrow()]
        return write_table(self.scratch, "occurrences", table, tagger or self.listed.part)


def parts_of(writer: Writer, manifest: Manifest, but: Iterable[File] = ()) -> list[Part]:
    left_out = set(but)
    pairs = zip(
        *([f for f in manifest.of(table) if f.rows] for table in ("sentences", "occurrences")),
        strict=True,
    )
    return [
        Part(listed, writer.sound_path(sentences), writer.sound_path(listed), writer.scratch)
        for sentences, listed in pairs
        if listed not in left_out
    ]


def with_rewritten(manifest: Manifest, rewritten: Mapping[File, File]) -> Manifest:
    return replace(manifest, files=[rewritten.get(file, file) for file in manifest.files])
