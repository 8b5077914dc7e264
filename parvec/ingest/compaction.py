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
from parvec.store.manifest import File
from parvec.store.writer import Writer

_SMALL = 4_000_000  # bytes of text or occurrences that are merged into one file
_ORDERS = {
    "sentences": "sentence_id",
    "occurrences": "target, context_id",
    "extras": "target, context_id",
}
_BATCH_ROWS = 10_000


def compact(writer: Writer, jobs: Jobs) -> None:
    """Each table is a commit of its own. No row changes, and so no id."""
    for table, order in _ORDERS.items():
        for files in _parts(writer.manifest.of(table)):
            for run in _small_runs(files):
                rows = _sorted(writer, run, order, jobs)
                _swap(writer, run, [write_table(writer.scratch, table, rows)])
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
        batches = _sorted(writer, untidy, "target, context_id", jobs)
        with Progress("Merging files", rows) as progress:
            merged = list(write_vectors(writer, batches, size, progress, table))
        _swap(writer, untidy, merged)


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
        if sum(member.size for member in runs[-1]) + file.size > _SMALL:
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


def _swap(writer: Writer, old: list[File], new: list[File]) -> None:
    files = writer.manifest.files
    place = files.index(old[0])
    if old[0].part == DRAWN or old[0].table == "encodings":
        new = [replace(file, part=old[0].part) for file in new]
    kept = [file for file in files[place:] if file not in old]
    writer.commit(replace(writer.manifest, files=files[:place] + new + kept))
