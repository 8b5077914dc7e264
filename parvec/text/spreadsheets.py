"""The rows of a workbook: Excel's formats and OpenDocument's."""

import io
import re
import zipfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

from parvec.progress import log
from parvec.text.archives import checked_content
from parvec.text.documents import number_or_text
from parvec.text.files import Source
from parvec.text.tables import (
    HEADER_WITHIN,
    TITLES,
    Header,
    column_name,
    first_plausible,
    repeats_header,
)

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
Rows = list[tuple[int, dict[str, Any]]]
_Cells = list[tuple[int, list[Any]]]  # of numbered rows
_Grid = list[list[Any]]
_EARLIEST = -693_000  # the serial number of a day soon after the year 1
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class _Span(NamedTuple):
    """The rows that a merged cell spans."""

    column: int  # from 0
    top: int  # from 1
    bottom: int


def sheet_tables(
    source: Source, keys: Sequence[str], hint: str, left_out: Counter[str], text: str | None = None
) -> Iterator[Rows]:
    """The rows of each sheet whose header has one of `keys`. Other sheets are named.

    A merged cell gives its value to each row that it spans, but the column `text` is read once.
    """
    wanted = set(map(column_name, keys))
    skipped, found, start = [], False, ""
    for name, rows, spans in _sheets(source):
        candidates = [
            Header(number, names)
            for number, cells in islice(rows, HEADER_WITHIN)
            if wanted & set(names := [column_name(str(cell)) for cell in cells])
        ]
        if candidates:
            found = True
            header = first_plausible(source, candidates)
            _fill(
                rows, [s for s in spans if s.top > header.line and header.names[s.column] != text]
            )
            table = _under(header, rows, left_out)
            yield _with_numbers(table, wanted)
        elif rows:
            skipped.append(f'"{name}"')
            start = start or ", ".join(str(cell) for cell in rows[0][1] if cell != "")
    columns = " or ".join(keys)
    if not found:
        reason = f"no sheet has a header with the column {columns}; it starts {start[:80]!r}"
        raise source.error(reason, hint=hint)
    if skipped:
        sheets = ", ".join(skipped)
        log.warning("%s: skipped the sheets with no column %s: %s", source.name, columns, sheets)


def _fill(rows: _Cells, spans: list[_Span]) -> None:
    numbers, by_number = [number for number, _ in rows], dict(rows)
    for column, top, bottom in spans:
        for _, cells in rows[bisect_right(numbers, top) : bisect_right(numbers, bottom)]:
            cells[column] = by_number[top][column] if top in by_number else ""


def _under(header: Header, rows: _Cells, left_out: Counter[str]) -> Rows:
    names = [name or f"column_{i}" for i, name in enumerate(header.names, 1)]
    table = []
    for number, cells in rows:
        if number < header.line:
            left_out[TITLES] += sum(len(str(cell).split()) for cell in cells)
        elif not repeats_header(cells, header.names):
            named = zip(names, cells, strict=True)
            table.append((number, {name: cell for name, cell in named if cell != ""}))
    return table


def _with_numbers(table: Rows, keys: set[str]) -> Rows:
    """A sheet may store numbers as text. As in CSV, a column is numeric if all of its cells are."""
    textual = keys | {
        name
        for _, row in table
        for name, cell in row.items()
        if isinstance(cell, str) and isinstance(_number(cell), str)
    }
    for _, row in table:
        for name in row.keys() - textual:
            if isinstance(row[name], str):
                row[name] = _number(row[name])
    return table


def _number(cell: str) -> int | str:
    return number_or_text(re.sub(r"[.,]0$", "", cell))


def _sheets(source: Source) -> Iterator[tuple[str, _Cells, list[_Span]]]:
    """Each sheet's name, its rows that are not empty, and its merged cells."""
    for name, cells, spans in _worksheets(source):
        rows = ((number, list(map(_value, row))) for number, row in enumerate(cells, 1))
        filled = [(number, row) for number, row in rows if any(c != "" for c in row)]
        yield name, filled, [s for s in spans if cells and s.column < len(cells[0])]


def _worksheets(source: Source) -> list[tuple[str, _Grid, list[_Span]]]:
    """All at once, so that damage in a late sheet is known before any row is taken."""
    import python_calamine as calamine

    content = checked_content(source)
    try:
        workbook = calamine.load_workbook(content)
        open_spans = _open_document_spans(content)
        sheets = [
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=open_spans is None)
            for sheet in workbook.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        spans = {s.name: _spans(s) for s in sheets} if open_spans is None else open_spans
        grids = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in sheets}
        if source.suffix in (".xlsx", ".xlsm") and zipfile.is_zipfile(content):
            _restore_early_dates(grids, content)
        return [(name, grid, spans.get(name, [])) for name, grid in grids.items()]
    except BaseException as error:
        # Some damage makes calamine panic, with a class that cannot be imported.
        if not (isinstance(error, Exception) or type(error).__name__ == "PanicException"):
            raise
        raise source.error(
            f"the workbook cannot be read ({error})", hint="save it again as .xlsx or CSV"
        ) from error


def _restore_early_dates(grids: dict[str, _Grid], content: IO[bytes]) -> None:
    """A day before 1900 is a negative number, of which calamine keeps only the time of day.

    Without its styles, the same workbook gives the numbers.
    """
    import python_calamine as calamine

    if not any(isinstance(cell, time) for grid in grids.values() for row in grid for cell in row):
        return
    with zipfile.ZipFile(content) as file, zipfile.ZipFile(plain := io.BytesIO(), "w") as copy:
        day_zero = datetime(1899, 12, 30)
        for name in file.namelist():
            part = file.read(name)
            if name.endswith("workbook.xml") and re.search(rb"date1904=.(1|true)", part):
                day_zero = datetime(1904, 1, 1)
            if not name.endswith("styles.xml"):
                copy.writestr(name, part)
    plain.seek(0)
    workbook = calamine.load_workbook(plain)
    for name, grid in grids.items():
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        for row, serials in zip(grid, sheet.to_python(skip_empty_area=False), strict=True):
            for column, (cell, serial) in enumerate(zip(row, serials, strict=True)):
                if (
                    isinstance(cell, time)
                    and isinstance(serial, float)
                    and _EARLIEST < serial <= -1
                ):
                    row[column] = day_zero + timedelta(seconds=round(serial * 86_400))


def _spans(sheet: Any) -> list[_Span]:
    merged = sheet.merged_cell_ranges
    return [_Span(column, top + 1, bottom + 1) for (top, column), (bottom, _) in merged]


def _open_document_spans(content: IO[bytes]) -> dict[str, list[_Span]] | None:
    """By sheet; None for Excel's formats, whose merged cells calamine knows."""
    if not zipfile.is_zipfile(content):
        return None
    with zipfile.ZipFile(content) as file:
        if "content.xml" not in file.namelist():
            return None
        xml = file.read("content.xml")
    if b"number-rows-spanned" not in xml:
        return {}

    def count(element: ElementTree.Element, name: str) -> int:
        return int(element.get(f"{_TABLE}number-{name}", 1))

    found: dict[str, list[_Span]] = {}
    for table in ElementTree.fromstring(xml).iter(f"{_TABLE}table"):
        spans, top = found.setdefault(table.get(f"{_TABLE}name", ""), []), 1
        for row in table.iter(f"{_TABLE}table-row"):
            column = 0
            for cell in row:
                if (height := count(cell, "rows-spanned")) > 1:
                    spans.append(_Span(column, top, top + height - 1))
                column += count(cell, "columns-repeated")
            top += count(row, "rows-repeated")
    return found


def _value(cell: Any) -> Any:
    """A workbook keeps every number as a real, and every date with a time."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)
    if isinstance(cell, datetime) and cell.time() == time():
        return date(cell.year, cell.month, cell.day)
    return cell
