"""Merges a store's small files, so that a query opens few."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

import pyarrow as pa

from parvec.ingest.vectorise import CONTEXTS_PER_FILE, FILES
from parvec.jobs import Jobs
from parvec.progress import Progress
from parvec.schema.tables import BY_TARGET, DRAWN
from parvec.store.engine import parquet, working_connection
from parvec.store.files import write_table
from parvec.store.manifest import File, Manifest
from parvec.store.writer import Writer

_SMALL = 4_000_000  # bytes of occurrences that are merged into one file
_BY_WORD = "target, context_id"
_BATCH_ROWS = 10_000


def compact(writer: Writer, jobs: Jobs) -> None:
    """Each merge is a commit of its own. No row changes, and so no id."""

    def merged(manifest: Manifest, run: list[File], order: str) -> Manifest:
        rows = _sorted(writer, run, order, jobs)
        return _swapped(manifest, run, [write_table(writer.scratch, run[0].table, rows)])

    # A file of occurrences has those of one file of sentences, so the two are merged alike.
    sentences, occurrences = map(writer.manifest.of, ("sentences", "occurrences"))
    for run in _small_runs(occurrences) if len(sentences) == len(occurrences) else ():
        theirs = [sentences[occurrences.index(file)] for file in run]
        writer.commit(merged(merged(writer.manifest, run, _BY_WORD), theirs, "sentence_id"))
    for files in _parts(writer.manifest.of("extras")):
        for run in _small_runs(files):
            writer.commit(merged(writer.manifest, run, _BY_WORD))
    for table in BY_TARGET:
        for files in _parts(writer.manifest.of(table)):
            _merge_by_target(writer, table, files, jobs)


def _parts(files: list[File]) -> list[list[File]]:
    """What questions drew stays apart from the store's own sample."""
    return [[f for f in files if f.part != DRAWN], [f for f in files if f.part == DRAWN]]


def _merge_by_target(writer: Writer, table: str, files: list[File], jobs: Jobs) -> None:
    if len(untidy := _untidy(files)) > 1:
        rows = sum(file.rows for file in untidy)
        size = min(
            max(writer.manifest.rows(table) // FILES, CONTEXTS_PER_FILE[0]),
            CONTEXTS_PER_FILE[1],
        )
        batches = _sorted(writer, untidy, _BY_WORD, jobs)
        with Progress("Merging files", rows) as progress:
            merged = list(write_vectors(writer, batches, size, progress, table))
        writer.commit(_swapped(writer.manifest, untidy, merged))


def write_vectors(
    writer: Writer,
    batches: Iterable[pa.RecordBatch | pa.Table],
    size: int,
    progress: Progress,
    table: str = "vectors",
) -> Iterator[File]:
    """Sorted rows, in files of about `size` rows."""
    written = 0

    def file_of(batch: pa.RecordBatch) -> int:
        nonlocal written
        written += len(batch)
        progress.advance(len(batch))
        return (written - len(batch)) // size

    for _, group in groupby(batches, file_of):
        yield write_table(writer.scratch, table, group)


def _small_runs(files: list[File]) -> list[list[File]]:
    """Only neighbours are merged, so the sentences stay in reading order."""
    runs: list[list[File]] = [[]]
    for file in files:
        is_full = sum(member.size for member in runs[-1]) + file.size > _SMALL
        if is_full or any(member.part != file.part for member in runs[-1][:1]):
            runs.append([])
        runs[-1].append(file)
    return [run for run in runs if len(run) > 1]


def _untidy(files: list[File]) -> list[File]:
    """The files that are small, or whose targets lie among another's."""

    def overlaps(file: File) -> bool:
        return any(
            f is not file and str(f.first) < str(file.last) and str(file.first) < str(f.last)
            for f in files
        )

    return [file for file in files if file.rows < CONTEXTS_PER_FILE[0] // 2 or overlaps(file)]


def _sorted(writer: Writer, files: list[File], order: str, jobs: Jobs) -> Iterator[pa.RecordBatch]:
    with working_connection(writer.scratch, jobs.share) as connection:
        sql = f"FROM {parquet(map(writer.path, files))} ORDER BY {order}"
        yield from connection.sql(sql).to_arrow_reader(_BATCH_ROWS)


def _swapped(manifest: Manifest, old: list[File], new: list[File]) -> Manifest:
    files = manifest.files
    place = files.index(old[0])
    new = [replace(file, part=old[0].part) for file in new]
    kept = [file for file in files[place:] if file not in old]
    return replace(manifest, files=files[:place] + new + kept)
