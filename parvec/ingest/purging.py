"""Writes the files that hold removed text again without it."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from parvec.ingest.stored_senses import unrecorded_lines
from parvec.progress import Progress
from parvec.schema.steps import lines_of
from parvec.schema.tables import EXCERPTS
from parvec.store.excerpts import without_removed
from parvec.store.files import read_frame, write_table
from parvec.store.gaps import in_gaps
from parvec.store.labels import read_steps
from parvec.store.manifest import File, Manifest
from parvec.store.writer import Writer

# The column by which each table's rows lie in a gap.
_PLACES = {"sentences": "first_token"}
_PLACES |= dict.fromkeys(("occurrences", "extras", "vectors", "encodings"), "context_id")
_BATCH_ROWS = 60_000


def purge(writer: Writer) -> None:
    """One commit. The embeddings of senses' examples stay, so that no line changes its sense."""
    manifest = writer.manifest
    if not manifest.removed.hidden:
        return
    gaps, examples = writer.read(manifest, "gaps"), _named_lines(writer)
    new: dict[File, File] = {}
    with Progress("Freeing space", len(manifest.of(*_PLACES))) as progress:
        for file in manifest.of(*_PLACES):
            ids = read_frame(writer.path(file), [_PLACES[file.table]]).to_series()
            is_kept = ~in_gaps(gaps, ids)
            if file.table == "encodings":
                is_kept |= ids.is_in(examples)
            if not is_kept.all():
                rows = _kept_rows(writer, file, is_kept)
                new[file] = write_table(writer.scratch, file.table, rows, file.part)
            progress.advance()
    purged = replace(manifest, files=[new.get(file, file) for file in manifest.files])
    purged = _with_excerpts(writer, purged)
    purged = writer.with_rows(purged, "gaps", gaps.with_columns(is_purged=True))
    # Files of no rows are all alike, so they share a name.
    files = list(dict.fromkeys(purged.files))
    writer.commit(replace(purged, files=files, removed=replace(manifest.removed, hidden=0)))


def _named_lines(writer: Writer) -> list[int]:
    moves = dict(writer.read(writer.manifest, "moves").iter_rows())
    entries = (entry for step in read_steps(writer.folder) for entry in step.entries)
    named = {moves.get(line, line) for entry in entries for line in lines_of(entry)}
    return list(named | unrecorded_lines(writer, writer.manifest))


def _kept_rows(writer: Writer, file: File, is_kept: pl.Series) -> Iterator[pa.RecordBatch]:
    start = 0
    with pq.ParquetFile(writer.sound_path(file)) as rows:
        for batch in rows.iter_batches(_BATCH_ROWS):
            yield batch.filter(is_kept.slice(start, len(batch)).to_arrow())
            start += len(batch)


def _with_excerpts(writer: Writer, purged: Manifest) -> Manifest:
    def sentence_ids(manifest: Manifest) -> pl.Series:
        paths = map(writer.path, manifest.of("sentences"))
        return pl.concat([read_frame(path, ["sentence_id"]).to_series() for path in paths])

    if not purged.of(EXCERPTS):
        return purged
    held, kept = sentence_ids(writer.manifest), sentence_ids(purged)
    files = purged.without(EXCERPTS)
    for file in purged.of(EXCERPTS):
        first = int(str(file.first))
        was, now = (
            ids.filter(ids.is_between(first, first + file.rows - 1)) for ids in (held, kept)
        )
        if len(now) == len(was):
            files.append(file)
        elif len(now):
            files.append(without_removed(writer.scratch, writer.sound_path(file), file, now))
    return replace(purged, files=files)
