"""The `documents` table: each document's metadata as JSON, and a typed column for each field.

An ingest adds a file, which has every field so far. Only a change of type rewrites the others.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from parvec.errors import ParvecError
from parvec.ingest.dates import Dates, Record
from parvec.ingest.fields import TYPES, FieldType, Survey
from parvec.jobs import Jobs
from parvec.models.arrays import Array
from parvec.progress import log
from parvec.schema.lines import LINE_COLUMNS
from parvec.schema.tables import SCHEMAS
from parvec.store.engine import parquet, working_connection
from parvec.store.files import read_frame, write_table
from parvec.store.manifest import File, Manifest
from parvec.store.writer import Writer
from parvec.text.tables import column_name

MAX_FIELDS = 1_000
# `_wording` is a hash of the text alone. A file of format 1 lacks it.
_BASE = SCHEMAS["documents"].append(pa.field("_wording", pa.uint64()))
_OURS = {*_BASE.names, "_file", "_position", "file_index", "file_row_number"}
_KEYS = b"parvec.fields"  # in a file's footer: the JSON key of each typed column
_BATCH_ROWS = 250  # held as Python objects, with up to MAX_FIELDS values each
_GROUP_BYTES = 8_000_000
_SMALL_FILE = 100_000  # bytes; the next ingest's rows join such a file

Rows = Callable[[], Iterator[pa.Table]]  # batches of the base columns, each time that it is called


@dataclass(frozen=True)
class Field:
    key: str
    column: str
    type: FieldType


def add_documents(
    writer: Writer,
    manifest: Manifest,
    spooled: Path,
    ids: Array,
    sentences: list[File],
    dates: Dates,
    jobs: Jobs,
) -> list[File]:
    """All the table's files, once it has the spooled documents whose id is not -1."""
    files = [file for file in manifest.of("documents") if file.rows]
    first_id = manifest.next_document
    wordings = _wordings(writer, sentences, first_id, int((ids >= 0).sum()), jobs)

    def fresh() -> Iterator[pa.Table]:
        for batch in _batches(spooled):
            numbers = ids[batch["document"].to_numpy()]
            if len(kept := numbers[numbers >= 0]):
                batch = batch.filter(numbers >= 0).append_column("document_id", [kept])
                if dates:
                    records = starmap(dates.settled, _with_sources(batch))
                    batch = with_records(batch, records)
                yield batch.append_column("_wording", [wordings[kept - first_id]])

    held = _stored_fields(writer, manifest)
    surveys = _survey(fresh)
    if held is None or not all(surveys[f.key].fits(f.type) for f in held if f.key in surveys):
        stored = stored_rows(writer, manifest, files, jobs)
        return [rewrite(writer, manifest, lambda: chain(stored(), fresh()), surveys)]
    fields = _with_new_fields(held, surveys)
    _report(fields, surveys, surveys)
    joined = [files.pop()] if files and files[-1].size < _SMALL_FILE else []
    rows = chain(stored_rows(writer, manifest, joined, jobs)(), fresh())
    return [*files, _write(writer.scratch, fields, rows)]


def without_documents(writer: Writer, manifest: Manifest, ids: pl.Series, jobs: Jobs) -> Manifest:
    """Only the files that have them are written again, unless a field then has another type."""
    files, gone = [], []
    for file in manifest.of("documents"):
        held = read_frame(writer.path(file), ["document_id"])["document_id"]
        if (is_gone := held.is_in(ids.implode())).any():
            rows = pq.ParquetFile(writer.sound_path(file)).read()
            gone.append(pl.DataFrame(rows.filter(is_gone.to_arrow())))
            kept = rows.filter((~is_gone).to_arrow())
            file = write_table(writer.scratch, "documents", [kept], schema=rows.schema)
        files.append(file)
    files = [file for file in files if file.rows] or [write_table(writer.scratch, "documents", [])]
    removed = replace(manifest.removed, documents=manifest.removed.documents + len(ids))
    manifest = replace(manifest.with_files(*files), removed=removed)
    if files[0].rows and _frees_a_type(writer, files, pl.concat(gone, how="diagonal")):
        rows_left = stored_rows(writer, manifest, files, jobs)
        return manifest.with_files(rewrite(writer, manifest, rows_left, ()))
    return manifest


def _frees_a_type(writer: Writer, files: list[File], gone: pl.DataFrame) -> bool:
    """Whether a field was text only for a value such as "c. 1860" in the documents that go."""
    is_typed = r"(?i)^([-+\d.:TZ ]*|n/?a|nan|null|none|true|false)$"
    fields = gone.select(pl.selectors.string() - pl.selectors.by_name(_OURS, require_all=False))
    names = [field.name for field in fields if not field.str.contains(is_typed).all()]
    paths = [writer.path(file) for file in files]
    return any(
        all(
            read_frame(path, [name])[name].str.contains(is_typed).all()
            for path in paths
            if name in pq.read_schema(path).names
        )
        for name in names
    )


def rewrite(writer: Writer, manifest: Manifest, rows: Rows, changed: Collection[str]) -> File:
    """The whole table as one file, with types chosen afresh. Notes are about the `changed` keys."""
    surveys = _survey(rows)
    held = _stored_fields(writer, manifest) or []
    fields = _with_new_fields([Field(f.key, f.column, surveys[f.key].type) for f in held], surveys)
    _report(fields, surveys, changed)
    return _write(writer.scratch, fields, rows())


def stored_rows(writer: Writer, manifest: Manifest, files: list[File], jobs: Jobs) -> Rows:
    paths = [writer.sound_path(file) for file in files]
    wordings = None
    if _stored_fields(writer, manifest) is None:
        wordings = _wordings(writer, manifest.of("sentences"), 0, manifest.next_document, jobs)

    def rows() -> Iterator[pa.Table]:
        for path in paths:
            for batch in _batches(
                path, (_BASE if wordings is None else SCHEMAS["documents"]).names
            ):
                if wordings is None:
                    yield batch
                else:
                    yield batch.append_column("_wording", [wordings[batch["document_id"]]])

    return rows


def fields_of(writer: Writer, manifest: Manifest, rows: Rows) -> list[Field]:
    held = _stored_fields(writer, manifest)
    return _with_new_fields([], _survey(rows)) if held is None else held


def metadata_of(batch: pa.Table) -> list[dict[str, Any]]:
    # As one array, whose records then share their keys' memory.
    return list(json.loads("[" + ",".join(batch["_json"].to_pylist()) + "]"))


def with_records(batch: pa.Table, records: Iterable[Record]) -> pa.Table:
    texts = [json.dumps(record, ensure_ascii=False) for record in records]
    return batch.drop_columns("_json").append_column("_json", [texts])


def spooled_records(spooled: Path) -> Iterator[tuple[str, Record]]:
    return chain.from_iterable(map(_with_sources, _batches(spooled, ["source", "_json"])))


def _with_sources(batch: pa.Table) -> Iterator[tuple[str, Record]]:
    return zip(batch["source"].to_pylist(), metadata_of(batch), strict=True)


def _batches(path: Path, columns: list[str] | None = None) -> Iterator[pa.Table]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        for batch in file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False):
            yield pa.Table.from_batches([batch])


def _wordings(
    writer: Writer, sentences: list[File], first_id: int, count: int, jobs: Jobs
) -> Array:
    """A hash of the sentences of each of `count` documents; 0 for one that has none."""
    with working_connection(writer.scratch, jobs.budget) as connection:
        found = connection.sql(
            f"""SELECT document_id, (sum(md5_number_lower(text)) % (1::HUGEINT << 64))::UBIGINT AS wording
            FROM {parquet(map(writer.path, sentences))} GROUP BY document_id"""
        ).fetchnumpy()
    wordings = np.zeros(count, np.uint64)
    wordings[found["document_id"] - first_id] = found["wording"]
    return wordings


def _stored_fields(writer: Writer, manifest: Manifest) -> list[Field] | None:
    """None for a file of format 1, which does not record them."""
    if not (last := manifest.of("documents")[-1]).rows:
        return []
    schema = pq.read_schema(writer.path(last))
    if _KEYS not in (schema.metadata or {}):
        return None
    columns = list(schema)[len(_BASE) :]
    return [
        Field(key, column.name, next(kind for kind in TYPES if kind.arrow == column.type))
        for key, column in zip(json.loads(schema.metadata[_KEYS]), columns, strict=True)
    ]


def _survey(rows: Rows) -> dict[str, Survey]:
    """Of each key, in the order in which they first appear."""
    surveys: dict[str, Survey] = defaultdict(Survey)
    for batch in rows():
        records, sources = metadata_of(batch), batch["source"].to_pylist()
        keys = dict.fromkeys(chain.from_iterable(records))
        _check_count(len(surveys.keys() | keys))
        for key in keys:
            surveys[key].add([record.get(key) for record in records], sources)
    return surveys


def _check_count(fields: int) -> None:
    if fields > MAX_FIELDS:
        raise ParvecError(
            f"the documents have {fields:,} fields or more; the limit is {MAX_FIELDS:,}",
            "leave out the fields that no question needs",
        )


def _with_new_fields(held: list[Field], surveys: dict[str, Survey]) -> list[Field]:
    fields = {field.key: field for field in held}
    taken = _OURS | {field.column for field in held}
    for key, survey in surveys.items():
        if key not in fields:
            column = column_name(key) or "field"
            while column in taken:
                column = f"meta_{column}"
            taken.add(column)
            fields[key] = Field(key, column, survey.type)
    _check_count(len(fields))
    return list(fields.values())


def _report(fields: list[Field], surveys: dict[str, Survey], keys: Collection[str]) -> None:
    for field in (field for field in fields if field.key in keys):
        if complaint := surveys[field.key].complaint():
            log.warning('the field "%s" is kept as text%s', field.key, complaint)
        if field.column != (column_name(field.key) or "field"):
            log.info('the field "%s" is the column "%s"', field.key, field.column)
        if field.column in LINE_COLUMNS:
            log.warning(
                'in statements, "%s" is a column of the line; document.%s reaches the field',
                field.column,
                field.column,
            )


def _write(scratch: Path, fields: Sequence[Field], rows: Iterable[pa.Table]) -> File:
    schema = pa.schema(
        [*_BASE, *((field.column, field.type.arrow) for field in fields)],
        {_KEYS: json.dumps([field.key for field in fields])},
    )

    def typed(batch: pa.Table) -> pa.Table:
        records = metadata_of(batch)
        columns = [f.type.column([record.get(f.key) for record in records]) for f in fields]
        return pa.table([*batch.select(_BASE.names).columns, *columns], schema=schema)

    return write_table(scratch, "documents", _grouped(map(typed, rows)), schema=schema)


def _grouped(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Each becomes a row group, and many small ones would slow every query."""
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        if (size := size + batch.nbytes) > _GROUP_BYTES:
            yield pa.concat_tables(group)
            group, size = [], 0
    if group:
        yield pa.concat_tables(group)
