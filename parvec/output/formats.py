"""Every kind of file that a result can be written as."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from parvec.errors import ParvecError, UsageError, unknown
from parvec.escapes import FORMULA, visible
from parvec.output.charts import chart_of, has_chart
from parvec.output.destination import whole_file
from parvec.output.dictionaries.dmlex import write_dmlex
from parvec.output.dictionaries.entries import WHOLE, has_entries
from parvec.output.dictionaries.tables import flat_rows, write_workbook
from parvec.output.dictionaries.tei import write_tei
from parvec.output.dictionaries.word import write_word
from parvec.output.drawing import drawn
from parvec.output.excel import write_excel
from parvec.output.html import dictionary_page, page
from parvec.output.rows import Rows, as_json, as_text, to_frame, unique_names, values
from parvec.output.table import table_lines
from parvec.progress import Progress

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
    risky = column.str.contains(FORMULA) & ~column.str.contains(_NUMBER)
    return ("'" + column).zip_with(risky.fill_null(False), column).alias(column.name)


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
        yield line(["" if value is None else as_text(value) for value in row])


TEXT_FORMATS: dict[str, Callable[[Rows], Iterator[str]]] = {
    "table": lambda rows: (line + "\n" for line in table_lines(rows)),
    "csv": partial(_delimited, ","),
    "tsv": partial(_delimited, "\t"),
    "jsonl": _json_lines,
    "markdown": _markdown,
}
_SHEETS = TEXT_FORMATS["csv"], TEXT_FORMATS["tsv"]


class Writer(NamedTuple):
    """Several may share an extension. The first that `accepts` the rows writes them."""

    extension: str
    write: Callable[[Rows, Path], None]
    accepts: Callable[[Rows], bool] = lambda _: True
    text_format: str | None = None  # its name, for a file with another extension


def _text(lines: Callable[[Rows], Iterator[str]], rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix.lower() in (".csv", ".tsv") and lines in _SHEETS:
            file.write("\ufeff")  # or Excel reads it in the computer's old code page
        file.writelines(lines(rows))


def _text_writer(extension: str, name: str) -> Writer:
    return Writer(extension, partial(_text, TEXT_FORMATS[name]), text_format=name)


def _parquet(rows: Rows, path: Path) -> None:
    import pyarrow.parquet as pq

    names = unique_names(rows.schema.names)
    schema = rows.schema.empty_table().rename_columns(names).schema
    try:
        with pq.ParquetWriter(path, schema, compression="zstd") as writer:
            for batch in rows.batches:
                writer.write_batch(batch.rename_columns(names))
    except pa.ArrowNotImplementedError as error:
        hint = "cast it to VARCHAR"
        raise ParvecError(f"Parquet cannot hold a column ({error})", hint) from error


def _figure(kind: str, rows: Rows, path: Path) -> None:
    if (chart := chart_of(rows)) is None:
        raise ParvecError("there are no rows to draw")
    path.write_bytes(drawn(chart, kind))


def _entry_table(name: str, rows: Rows, path: Path) -> None:
    _text(TEXT_FORMATS[name], flat_rows(rows), path)


ENTRY_WRITERS = [
    Writer(".xml", write_tei, has_entries),
    Writer(".json", write_dmlex, has_entries),
    Writer(".docx", write_word, has_entries),
    Writer(".xlsx", write_workbook, has_entries),
    Writer(".csv", partial(_entry_table, "csv"), has_entries, "csv"),
    Writer(".tsv", partial(_entry_table, "tsv"), has_entries, "tsv"),
    Writer(".html", partial(_text, dictionary_page), lambda rows: rows.verb == WHOLE),
]
WRITERS = [
    *ENTRY_WRITERS,
    _text_writer(".csv", "csv"),
    _text_writer(".tsv", "tsv"),
    _text_writer(".jsonl", "jsonl"),
    _text_writer(".md", "markdown"),
    _text_writer(".txt", "table"),
    Writer(".parquet", _parquet),
    Writer(".xlsx", write_excel),
    Writer(".html", partial(_text, page)),
    *(Writer(f".{kind}", partial(_figure, kind), has_chart) for kind in ("svg", "pdf", "png")),
]


def _extensions(writers: Iterable[Writer]) -> str:
    return ", ".join(dict.fromkeys(writer.extension for writer in writers))


def check_format(path: str | Path, text_format: str | None = None) -> list[Writer]:
    """The writers that a file's name, or the name of a text format, asks for."""
    named = [writer for writer in WRITERS if writer.extension == Path(path).suffix.lower()]
    if not text_format:
        if not named:
            hint = f"end its name with one of {_extensions(WRITERS)}"
            raise UsageError(f"cannot tell the format of {path}", hint)
        return named
    if text_format not in TEXT_FORMATS:
        raise unknown("format", text_format, TEXT_FORMATS)
    # With the name of a format, a file may be called .json or .xml whatever it holds.
    if any(not (w.text_format or w.accepts is has_entries) for w in named):
        raise UsageError(f"{path} cannot be written as {text_format}", "leave out --format")
    return [writer for writer in WRITERS if writer.text_format == text_format]


def write_text(chunks: Iterable[str], path: str | Path) -> None:
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chunks)


def write_rows(rows: Rows, path: str | Path, text_format: str | None = None) -> int:
    """Returns the number of rows written."""
    writer = next((w for w in check_format(path, text_format) if w.accepts(rows)), None)
    if writer is None:
        verb = "written" if check_format(path)[0] in ENTRY_WRITERS else "drawn"
        hint = f"it can be written as {_extensions(w for w in WRITERS if w.accepts(rows))}"
        raise ParvecError(f"this result cannot be {verb} as {Path(path).suffix}", hint)

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in rows.batches:
            yield batch
            progress.advance(len(batch))

    with whole_file(path) as draft, Progress("Writing rows") as progress:
        writer.write(replace(rows, batches=batches()), draft)
    return progress.done
