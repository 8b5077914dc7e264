"""A user's table of metadata, and the fields that it gives to each document."""

import filecmp
import json
import unicodedata
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from parvec.ingest.dates import Dates
from parvec.ingest.fields import text_of
from parvec.progress import counted, log, some_of
from parvec.text.dates import Order
from parvec.text.files import Source
from parvec.text.records import table_records
from parvec.text.tables import column_name

FILE_COLUMNS = ("file", "filename", "file_name", "path", "source")
_HINT = "head the column of file names `file`, or name the field to match by with --on"


class Row(NamedTuple):
    line: int
    key: str
    packed: str  # JSON, which takes a tenth of a dict's memory

    @property
    def cells(self) -> dict[str, Any]:
        return dict(json.loads(self.packed))


def key_text(value: Any) -> str:
    """7, 7.0 and "7" are one key."""
    return unicodedata.normalize("NFC", text_of(value)).strip()


@dataclass
class MetadataTable:
    source: Source
    key_column: str
    by_file: bool  # no field was named to match by
    rows: list[Row] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)
    numeric: set[str] = field(default_factory=set)  # the columns in which it gives a number

    @classmethod
    def read(cls, source: Source, on: str | None) -> Self:
        keys = FILE_COLUMNS if on is None else (column_name(on),)
        headers = {name: None for _, row in table_records(source, keys, _HINT) for name in row}
        if (key_column := next((key for key in keys if key in headers), None)) is None:
            found = f"it has: {some_of(list(headers))}" if headers else "it has no rows"
            raise source.error(f'no column "{keys[0]}" ({found})', hint=_HINT)
        table, keyless = cls(source, key_column, on is None), []
        for line, record in table_records(source, [key_column], _HINT):
            # NaN, which is not equal to itself, is how pandas writes a missing value.
            cells = {n: v for n, v in record.items() if v not in (None, "") and v == v}
            if key_column in cells:
                table._add(line, key_text(cells.pop(key_column)), cells)
            elif cells:
                keyless.append(str(line))
        if keyless:
            rows = counted(len(keyless), "row")
            log.warning(
                "%s: skipped %s with no %s, on line %s",
                source.name,
                rows,
                key_column,
                some_of(keyless),
            )
        if not table.columns:
            raise source.error(f'the table has no values beside those of "{key_column}"')
        return table

    @property
    def headers(self) -> set[str]:
        return {self.key_column, *self.columns}

    def is_file(self, source: Source) -> bool:
        """A folder or an archive of texts often holds its own table of metadata, or a copy."""
        return source.path.is_file() and filecmp.cmp(source.path, self.source.path, shallow=False)

    def _add(self, line: int, key: str, cells: dict[str, Any]) -> None:
        self.columns.update(cells)
        self.numeric.update(name for name, value in cells.items() if type(value) in (int, float))
        packed = json.dumps(cells, ensure_ascii=False, default=str)
        self.rows.append(Row(line, key, unicodedata.normalize("NFC", packed)))

    def settle_dates(self, language: str, order: Order | None) -> None:
        name, rows = self.source.name, self.rows
        if dates := Dates(lambda: ((name, row.cells) for row in rows), language, order):
            self.rows, self.numeric = [], set()
            for row in rows:
                self._add(row.line, row.key, dates.settled(name, row.cells))

    def merged(self, first: Row, second: Row) -> Row:
        """One row for two that are about the same documents."""
        cells = first.cells
        for name, value in second.cells.items():
            if cells.setdefault(name, value) != value:
                raise self.source.error(
                    f'"{second.key}" gets the {name} "{text_of(value)[:40]}" here, '
                    f'and "{text_of(cells[name])[:40]}" on line {first.line}',
                    second.line,
                    "keep one of the rows; if they are about different documents, "
                    "name a field that tells them apart with --on",
                )
        return first._replace(packed=json.dumps(cells, ensure_ascii=False))
