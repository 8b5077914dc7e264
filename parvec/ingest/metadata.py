"""Adds and corrects the fields of stored documents. No other table changes."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa

from parvec.errors import ParvecError, did_you_mean
from parvec.ingest.dates import Dates
from parvec.ingest.documents import (
    Field,
    Rows,
    fields_of,
    metadata_of,
    rewrite,
    stored_rows,
    with_records,
)
from parvec.ingest.fields import text_of
from parvec.ingest.file_names import FileNames
from parvec.ingest.metadata_table import FILE_COLUMNS, MetadataTable, Row, key_text
from parvec.jobs import Jobs
from parvec.progress import Progress, counted, log, some_of
from parvec.store.manifest import Manifest
from parvec.store.writer import Writer
from parvec.text.dates import Order
from parvec.text.documents import number_or_text
from parvec.text.files import Source
from parvec.text.tables import column_name

Metadata = dict[str, Any]
_ID, _SOURCE, _TEXT = "document_id", "source", "text"


@dataclass
class _Matches:
    """How a document's key is found, and the row for each key that a document has."""

    keys_of: Callable[[pa.Table], list[str | None]]
    rows: dict[str | None, Row]


def add_metadata(
    writer: Writer, source: Source, on: str | None, date_order: Order | None, jobs: Jobs
) -> None:
    writer.verify(writer.manifest.files)
    table = MetadataTable.read(source, on)
    table.settle_dates(writer.manifest.text.language, date_order)
    manifest = with_metadata(writer, writer.manifest, table, (), jobs)
    if manifest != writer.manifest:
        writer.commit(manifest)


def with_metadata(
    writer: Writer, manifest: Manifest, table: MetadataTable, named: Collection[str], jobs: Jobs
) -> Manifest:
    """Where a file name could mean several documents' sources, one that was just `named` wins."""
    if not manifest.rows("documents"):
        raise ParvecError("the store has no documents", "add text with `parvec ingest`")
    stored = stored_rows(writer, manifest, manifest.of("documents"), jobs)
    with Progress("Adding metadata"):
        fields = fields_of(writer, manifest, stored)
        matches = _match(table, stored, fields, named)
        correction = _Correction(table, fields, matches)
        documents = rewrite(writer, manifest, lambda: correction.of(stored), correction.keys)
    correction.report(manifest.rows("documents"))
    if not correction.changes:
        return manifest
    return _with_corrections(writer, manifest.with_files(documents), correction.made)


def with_values(
    writer: Writer, manifest: Manifest, values: Mapping[int, Metadata], jobs: Jobs
) -> Manifest:
    """With some fields set in some documents, by their ids. None takes a value away."""
    stored = stored_rows(writer, manifest, manifest.of("documents"), jobs)

    def rows() -> Iterator[pa.Table]:
        for batch in stored():
            both = zip(metadata_of(batch), batch[_ID].to_pylist(), strict=True)
            records = (record | values.get(number, {}) for record, number in both)
            yield with_records(
                batch, ({k: v for k, v in r.items() if v is not None} for r in records)
            )

    made = [(number, key) for number, record in values.items() for key in record]
    documents = rewrite(writer, manifest, rows, {key for _, key in made})
    return _with_corrections(writer, manifest.with_files(documents), made)


def set_fields(writer: Writer, ids: list[int], typed: Mapping[str, Any], jobs: Jobs) -> None:
    """Text is read as a table's cell would be."""
    manifest = writer.manifest
    stored = stored_rows(writer, manifest, manifest.of("documents"), jobs)
    keys = {field.column: field.key for field in fields_of(writer, manifest, stored)}
    values: Metadata = {}
    for name, value in typed.items():
        column = column_name(name)
        if not column or (column in (_ID, _SOURCE, _TEXT) and column not in keys):
            raise ParvecError(f'"{name}" is not a field that can be set')
        if isinstance(value, str):
            text = unicodedata.normalize("NFC", value).strip()
            value = _number(text) if text else None
        values[keys.get(column, column)] = json.loads(json.dumps(value, default=str))
    if dates := Dates(lambda: iter([("the value", values)]), manifest.text.language, None):
        values = dates.settled("the value", values)
    writer.commit(with_values(writer, manifest, dict.fromkeys(ids, values), jobs))
    log.info("set %s of %s", some_of(list(typed)), counted(len(ids), "document"))


def _with_corrections(writer: Writer, manifest: Manifest, made: list[tuple[int, str]]) -> Manifest:
    earlier = writer.read(manifest, "corrections")
    rows = pl.concat([earlier, pl.DataFrame(made, earlier.schema, orient="row")])
    return writer.with_rows(manifest, "corrections", rows.unique().sort(_ID, "key"))


def _field_named(column: str, fields: list[Field], table: MetadataTable) -> Field | None:
    """A table that `parvec export` wrote calls the user's field "source" `meta_source`."""
    exported = f"meta_{column}" in table.columns
    by_key = {} if exported else {field.key: field for field in fields}
    return {field.column: field for field in fields}.get(column) or by_key.get(column)


def _match(
    table: MetadataTable, stored: Rows, fields: list[Field], named: Collection[str]
) -> _Matches:
    field = None if table.by_file else _field_named(table.key_column, fields, table)

    def sources(batch: pa.Table) -> list[str | None]:
        return list(batch[_SOURCE].to_pylist())

    def values(batch: pa.Table) -> list[str | None]:
        if field is None:
            return list(map(str, batch[_ID].to_pylist()))
        return [key_text(m[field.key]) if field.key in m else None for m in metadata_of(batch)]

    by_value = field is not None or table.key_column == _ID
    keys_of = values if by_value else sources
    held = {key for batch in stored() for key in keys_of(batch) if key is not None}
    names = None if by_value else FileNames(held, str(table.source.path.parent), named)
    rows: dict[str | None, Row] = {}
    unmatched = []
    for row in table.rows:
        found = names.find(row.key) if names else list({row.key} & held)
        if len(found) > 1:
            raise table.source.error(
                f'"{row.key}" could be {some_of(sorted(found))}',
                row.line,
                "give enough of its path to tell them apart",
            )
        if found:
            rows[found[0]] = table.merged(rows[found[0]], row) if found[0] in rows else row
        else:
            unmatched.append(row)
    listed = some_of([f'"{row.key}" (line {row.line})' for row in unmatched])
    if not rows:
        hint = (
            f"the documents' {table.key_column if by_value else 'files'}: {some_of(sorted(held))}"
        )
        if not by_value and table.key_column not in FILE_COLUMNS:
            near = did_you_mean(table.key_column, [field.column for field in fields])
            hint = f'they have no field "{table.key_column}"; {near or hint}'
        raise table.source.error(f"no row matches a document: {listed}", hint=hint)
    if unmatched:
        count = counted(len(unmatched), "row")
        log.warning("%s: no document matches %s: %s", table.source.name, count, listed)
    return _Matches(keys_of, rows)


class _Correction:
    """The documents with their rows' values, and a tally of what that changes."""

    def __init__(self, table: MetadataTable, fields: list[Field], matches: _Matches) -> None:
        self._table, self._matches = table, matches
        found = {column: _field_named(column, fields, table) for column in table.columns}
        # The text is not a field, and neither are the columns that `parvec export` adds.
        ours = {_TEXT} | ({_ID, _SOURCE} if {_ID, _SOURCE} <= table.headers else set())
        self._keys = {
            column: field.key if field else column
            for column, field in found.items()
            if field or column not in ours
        }
        self.keys = set(self._keys.values())
        self._numeric = [self._keys[column] for column in table.numeric & self._keys.keys()]
        self.changes: Counter[str] = Counter()
        self.made: list[tuple[int, str]] = []  # each document's id and key that gets a value
        self._matched = self._replaced = 0

    def of(self, stored: Rows) -> Iterator[pa.Table]:
        self.changes.clear()
        self.made.clear()
        self._matched = self._replaced = 0
        for batch in stored():
            records = metadata_of(batch)
            keys, ids = self._matches.keys_of(batch), batch[_ID].to_pylist()
            for number, record, key in zip(ids, records, keys, strict=True):
                self._correct(number, record, self._matches.rows.get(key))
            yield with_records(batch, records)

    def _correct(self, document_id: int, record: Metadata, row: Row | None) -> None:
        # One "c. 1860" made text of its column's numbers; once it is corrected they are numbers.
        for key in self._numeric:
            if isinstance(old := record.get(key), str) and (number := _number(old)) != old:
                record[key] = number
                self.changes[key] += 1
        self._matched += row is not None
        for column, value in row.cells.items() if row else ():
            if column in self._keys and not _same(record.get(key := self._keys[column]), value):
                self._replaced += key in record
                self.changes[key] += 1
                self.made.append((document_id, key))
                record[key] = value

    def report(self, documents: int) -> None:
        matched = f"{self._matched:,} of {counted(documents, 'document')}"
        outcome = f"set {some_of(list(self.changes))}" if self.changes else "nothing changed"
        replaced = f", replacing {counted(self._replaced, 'value')}" if self._replaced else ""
        log.info("%s: matched %s; %s%s", self._table.source.name, matched, outcome, replaced)


def _number(text: str) -> int | float | str:
    """A number only if it would be written as this very text again."""
    try:
        return float(text) if "." in text and repr(float(text)) == text else number_or_text(text)
    except ValueError:
        return text


def _same(old: Any, new: Any) -> bool:
    """A table's cell spells true, or a list, as text."""
    if isinstance(new, str) and isinstance(old, bool | list | dict):
        return new.lower() == text_of(old) or new == json.dumps(old, ensure_ascii=False)
    return bool(old == new)
