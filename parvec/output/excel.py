"""Rows as an Excel workbook."""

import io
import math
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from parvec.errors import ParvecError
from parvec.output.paragraphs import for_reading
from parvec.output.rows import Rows
from parvec.progress import Progress

_SHEET_ROWS, _CELL_LENGTH = 1_048_576, 32_767
_ROWS_AT_ONCE = 1_000
_FIRST_DAY = date(1900, 3, 1)  # Excel has no earlier dates
_WIDE_COLUMNS = {"before": "right", "after": "left", "text": "left", "example": "left"}


class _Zipped(io.BytesIO):
    """Its progress is what lets a large workbook be stopped while it is being packed."""

    progress: Progress | None = None

    def write(self, data: Any) -> int:
        progress, self.progress = self.progress, None  # once stopped, the zip file closes in peace
        if progress:
            progress.advance(len(data))
        self.progress = progress
        return super().write(data)


def write_excel(rows: Rows, path: Path) -> None:
    import xlsxwriter

    # Zipped in memory: a zip file on a full disk complains again when it is collected.
    zipped = _Zipped()
    with tempfile.TemporaryDirectory(prefix="parvec-") as parts:
        book = xlsxwriter.Workbook(zipped, {"constant_memory": True, "tmpdir": parts})
        sheet = book.add_worksheet()
        try:
            _fill(book, sheet, rows)
            with Progress("Packing the workbook") as zipped.progress:
                book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        except xlsxwriter.exceptions.FileSizeError as error:
            raise ParvecError("the rows are too large for Excel", "use .csv or .parquet") from error
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
    path.write_bytes(zipped.getvalue())


def _fill(book: Any, sheet: Any, rows: Rows) -> None:
    bold = book.add_format({"bold": True})
    days = book.add_format({"num_format": "yyyy-mm-dd"})
    times = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    sheet.freeze_panes(1, 0)
    for place, name in enumerate(rows.schema.names):
        write_text(sheet, 0, place, name, bold)
        if name in _WIDE_COLUMNS:
            sheet.set_column(place, place, 60, book.add_format({"align": _WIDE_COLUMNS[name]}))
    batches = _all_batches(rows)
    early = _columns_with_early_dates(batches)
    for number, row in enumerate(replace(rows, batches=_with_progress(batches)).tuples(), 1):
        for place, value in enumerate(row):
            if isinstance(value, bool):
                sheet.write_boolean(number, place, value)
            elif isinstance(value, int | float | Decimal) and math.fabs(value) < 1e15:
                sheet.write_number(number, place, value)
            elif type(value) is date and place not in early:
                sheet.write_datetime(number, place, value, days)
            elif type(value) is datetime and not value.tzinfo and place not in early:
                sheet.write_datetime(number, place, value, times)
            elif value is not None:
                write_text(sheet, number, place, for_reading(value, between="\n"))


def _with_progress(batches: list[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    with Progress("Filling the workbook", sum(map(len, batches))) as progress:
        for batch in batches:
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                yield (part := batch.slice(start, _ROWS_AT_ONCE))
                progress.advance(len(part))


def _all_batches(rows: Rows) -> list[pa.RecordBatch]:
    batches, count = [], 0
    for batch in rows.batches:
        batches.append(batch)
        if (count := count + len(batch)) >= _SHEET_ROWS:
            raise ParvecError(f"an Excel sheet holds {_SHEET_ROWS:,} rows", "use .csv or .parquet")
    return batches


def _columns_with_early_dates(batches: list[pa.RecordBatch]) -> set[int]:
    """All of their dates are written as text, so that the column sorts as one."""
    return {
        place
        for batch in batches
        for place, column in enumerate(batch.columns)
        if (pa.types.is_date(column.type) or pa.types.is_timestamp(column.type))
        and pc.any(pc.less(column.cast(pa.date32(), safe=False), _FIRST_DAY)).as_py()
    }


def write_text(sheet: Any, row: int, place: int, text: str, style: Any = None) -> None:
    if len(text) > _CELL_LENGTH:
        raise ParvecError(f"an Excel cell holds {_CELL_LENGTH:,} characters", "use .csv")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its markup
        sheet.write_rich_string(row, place, "<", "r", text[2:])
    else:
        sheet.write_string(row, place, text, style)
