"""Rows in the formats that other programs read."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl
import pyarrow as pa

from parvec.errors import ParvecError, UsageError
from parvec.escapes import visible
from parvec.output.destination import whole_file
from parvec.output.excel import write_excel
from parvec.output.html import page
from parvec.output.rows import Rows, as_json, as_text, to_frame, unique_names, values
from parvec.output.table import table_lines

# What a spreadsheet would run: a sign and then more than signs, unless it is all a number.
_FORMULA = r"^\s*[=+\-@][=+\-@ ]*[^=+\-@ ]"
_NUMBER = r"^[+-][0-9]+(\.[0-9]+)?$"


def _delimited(separator: str, rows: Rows) -> Iterator[str]:
    names = _defused(pl.Series(unique_names(rows.schema.names), dtype=pl.String))
    header = pl.DataFrame(schema=dict.fromkeys(unique_names(names), pl.String))
    yield header.write_csv(separator=separator)
    for batch in rows.batches:
        frame = to_frame(pa.Table.from_batches([batch]))
        columns = map(_as_cells, frame.get_columns(), batch.columns)
        yield pl.DataFrame(list(columns)).write_csv(separator=separator, include_header=False)


def _as_cells(column: pl.Series, original: pa.Array) -> pl.Series:
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date, pl.Datetime):
        return column
    if column.dtype != pl.String:
        texts = [None if value is None else as_text(value) for value in values(original)]
        column = pl.Series(column.name, texts, pl.String)
    return _defused(column)


def _defused(column: pl.Series) -> pl.Series:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    risky = column.str.contains(_FORMULA) & ~column.str.contains(_NUMBER)
    return ("'" + column).zip_with(risky.fill_null(False), column).alias(column.name)


def as_typed(cell: str) -> str:
    """The text of a cell, less the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA, cell[1:]) else cell


def _json_lines(rows: Rows) -> Iterator[str]:
    names = unique_names(rows.schema.names)
    return (as_json(dict(zip(names, row, strict=True))) + "\n" for row in rows.tuples())


def _markdown(rows: Rows) -> Iterator[str]:
    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"([\\|`*<\[&~]|(?<!\w)_|_(?!\w))", r"\\\1", cell) for cell in cells)
        return "| " + " | ".join(visible(cell.replace("\n", "<br>")) for cell in escaped) + " |\n"

    yield line(rows.schema.names)
    yield line(["---"] * len(rows.schema))
    for row in rows.tuples():
        yield line(
            ["" if v is None else f"{v:.6g}" if isinstance(v, float) else as_text(v) for v in row]
        )


TEXT_FORMATS: dict[str, Callable[[Rows], Iterator[str]]] = {
    "table": lambda rows: (line + "\n" for line in table_lines(rows)),
    "csv": partial(_delimited, ","),
    "tsv": partial(_delimited, "\t"),
    "jsonl": _json_lines,
    "markdown": _markdown,
}


def _parquet(rows: Rows, path: Path) -> None:
    import pyarrow.parquet as pq

    names = unique_names(rows.schema.names)
    schema = rows.schema.empty_table().rename_columns(names).schema
    try:
        with pq.ParquetWriter(path, schema, compression="zstd") as writer:
            for batch in rows.batches:
                writer.write_batch(batch.rename_columns(names))
    except pa.ArrowNotImplementedError as error:
        raise ParvecError(
            f"Parquet cannot hold a column ({error})", "cast it to VARCHAR"
        ) from error


def _plot(rows: Rows, path: Path) -> None:
    from parvec.output.plots import draw

    draw(rows, path)


def _html(rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(page(rows))


_FILE_FORMATS = {
    ".parquet": _parquet,
    ".xlsx": write_excel,
    ".html": _html,
    ".png": _plot,
    ".svg": _plot,
}
_TEXT_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".md": "markdown",
    ".txt": "table",
}


def check_format(path: str | Path, text_format: str | None = None) -> str:
    """A text format's name or another format's extension, for a file that is about to be written."""
    suffix = Path(path).suffix.lower()
    if suffix in _FILE_FORMATS:
        if text_format:
            raise UsageError(f"{path} cannot be written as {text_format}", "leave out --format")
        return suffix
    if not (found := text_format or _TEXT_SUFFIXES.get(suffix)):
        known = ", ".join([*_TEXT_SUFFIXES, *_FILE_FORMATS])
        raise UsageError(f"cannot tell the format of {path}", f"end its name with one of {known}")
    return found


def write_text(chunks: Iterable[str], path: str | Path) -> None:
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chunks)


def write_rows(rows: Rows, path: str | Path, text_format: str | None = None) -> int:
    """Returns the number of rows written."""
    count = 0

    def counted() -> Iterator[pa.RecordBatch]:
        nonlocal count
        for batch in rows.batches:
            count += len(batch)
            yield batch

    chosen = check_format(path, text_format)
    counting = replace(rows, batches=counted())
    if chosen in TEXT_FORMATS:
        # Without a byte order mark, Excel reads a file in the computer's old code page.
        is_sheet = chosen in ("csv", "tsv") and Path(path).suffix.lower() in (".csv", ".tsv")
        write_text(chain(["\ufeff"] * is_sheet, TEXT_FORMATS[chosen](counting)), path)
    else:
        with whole_file(path) as draft:
            _FILE_FORMATS[chosen](counting, draft)
    return count
