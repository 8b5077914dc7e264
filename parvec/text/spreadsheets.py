"""The rows of a workbook: Excel's formats and OpenDocument's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from itertools import islice
from typing import Any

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


def sheet_tables(
    source: Source, keys: Sequence[str], hint: str, left_out: Counter[str]
) -> Iterator[Rows]:
    """The rows of each sheet whose header has one of `keys`. Other sheets are named."""
    wanted = set(map(column_name, keys))
    skipped, found, start = [], False, ""
    for name, rows in _sheets(source):
        candidates = [
            Header(number, names)
            for number, cells in islice(rows, HEADER_WITHIN)
            if wanted & set(names := [column_name(str(cell)) for cell in cells])
        ]
        if candidates:
            found = True
            table = _under(first_plausible(source, candidates), rows, left_out)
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


def _under(header: Header, rows: list[tuple[int, list[Any]]], left_out: Counter[str]) -> Rows:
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
        if isinstance(cell, str) and number_or_text(cell) == cell
    }
    for _, row in table:
        for name in row.keys() - textual:
            if isinstance(row[name], str):
                row[name] = int(row[name])
    return table


def _sheets(source: Source) -> Iterator[tuple[str, list[tuple[int, list[Any]]]]]:
    """Each sheet's name, and its numbered rows that are not empty."""
    for sheet in _worksheets(source):
        cells = sheet.to_python(skip_empty_area=False)
        rows = ((number, list(map(_value, row))) for number, row in enumerate(cells, 1))
        yield sheet.name, [(number, row) for number, row in rows if any(c != "" for c in row)]


def _worksheets(source: Source) -> list[Any]:
    """All at once, so that damage in a late sheet is known before any row is taken."""
    import python_calamine as calamine

    content = checked_content(source)
    try:
        workbook = calamine.load_workbook(content)
        return [
            workbook.get_sheet_by_name(sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    except BaseException as error:
        # Some damage makes calamine panic, with a class that cannot be imported.
        if not (isinstance(error, Exception) or type(error).__name__ == "PanicException"):
            raise
        raise source.error(
            f"the workbook cannot be read ({error})", hint="save it again as .xlsx or CSV"
        ) from error


def _value(cell: Any) -> Any:
    """A workbook keeps every number as a real, and every date with a time."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)
    if isinstance(cell, datetime) and cell.time() == time():
        return date(cell.year, cell.month, cell.day)
    return cell
