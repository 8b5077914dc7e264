"""Keeps the tables `inventory` and `assignments` true to the text, without asking the encoder."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace

import polars as pl

from parvec.schema.steps import entry_from_json, entry_to_json, lines_of, moved
from parvec.store.files import read_frame, write_table
from parvec.store.gaps import in_gaps
from parvec.store.manifest import File, Manifest
from parvec.store.writer import Writer

_CUT = ["headword", "k"]


def unrecorded_lines(writer: Writer, manifest: Manifest) -> set[int]:
    """The examples of the senses that have been found since a person's last step."""
    found = writer.read(manifest, "inventory")["unrecorded"].drop_nulls()
    entries = (entry for text in found for entry in json.loads(text)["entries"])
    return {line for entry in entries for line in lines_of(entry_from_json(entry))}


def with_senses_moved(
    writer: Writer,
    manifest: Manifest,
    gaps: pl.DataFrame,
    successors: Callable[[pl.Series], pl.Series],
    moves: Mapping[int, int],
) -> Manifest:
    """An assigned line in the gaps passes its sense to its successor, or else goes."""
    new: dict[File, File] = {}
    assignments = {file.part: file for file in manifest.of("assignments")}

    def write(file: File, rows: pl.DataFrame) -> None:
        new[file] = write_table(writer.scratch, file.table, [rows.to_arrow()], file.part)

    for file in manifest.of("inventory"):
        before = read_frame(writer.sound_path(file))
        texts = [text and _moved(text, moves) for text in before["unrecorded"]]
        senses = before.with_columns(unrecorded=pl.Series(texts, dtype=pl.String))
        if theirs := assignments.get(file.part):
            ids = read_frame(writer.path(theirs), ["context_id"]).to_series()
            if (is_gone := in_gaps(gaps, ids)).any():
                now = ids.replace_strict(moves, default=successors(ids), return_dtype=pl.Int64)
                lines = read_frame(writer.sound_path(theirs))
                lines = lines.with_columns(context_id=now.zip_with(is_gone, ids))
                lines = lines.drop_nulls("context_id").sort(*_CUT, "context_id")
                write(theirs, lines)
                senses = _recounted(senses, lines)
        if not senses.equals(before):
            write(file, senses)
    return replace(manifest, files=[new.get(file, file) for file in manifest.files])


def _moved(unrecorded: str, moves: Mapping[int, int]) -> str:
    found = json.loads(unrecorded)
    entries = (moved(entry_from_json(entry), moves) for entry in found["entries"])
    return json.dumps(found | {"entries": list(map(entry_to_json, entries))})


def _recounted(senses: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """A share shrinks with its lines, until the next question draws a new sample."""
    left = lines.group_by(*_CUT, "sense_id").agg(left=pl.len().cast(pl.Int64))
    both = senses.join(left, [*_CUT, "sense_id"], "left", maintain_order="left")
    both = both.with_columns(pl.col("left").fill_null(0))
    weight = (pl.col("share") * pl.col("left") / pl.col("lines")).fill_nan(0)
    share = (weight / weight.sum().over(_CUT)).fill_nan(0)
    is_changed = (pl.col("left") != pl.col("lines")).any().over(_CUT)
    return both.with_columns(
        share=pl.when(is_changed).then(share).otherwise("share"), lines="left"
    ).drop("left")
