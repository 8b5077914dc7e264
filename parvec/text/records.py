"""Files with a document a record: JSON, CSV, TSV, Parquet and workbooks."""

import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from parvec.text.documents import Document, ReadOptions, number_or_text
from parvec.text.files import Source
from parvec.text.json_files import json_objects
from parvec.text.plain import field_passages
from parvec.text.spreadsheets import WORKBOOKS, sheet_tables
from parvec.text.tables import TITLES, Table, column_name, find_table

Record = tuple[int, dict[str, Any]]
JSON = (".jsonl", ".ndjson", ".json")
_TEXT_HINT = (
    "name the column that holds the text with --text-column; "
    "if the table only describes other files, give it with --metadata"
)


def table_records(source: Source, keys: Sequence[str], hint: str) -> Iterator[Record]:
    """The records of any kind of table. Where it has a header, that names one of `keys`."""
    if source.suffix in JSON:
        return json_records(source)
    if source.suffix == ".parquet":
        return parquet_records(source)
    if source.suffix in WORKBOOKS:
        return chain.from_iterable(sheet_tables(source, keys, hint, Counter()))
    return _typed(find_table(source, keys, hint, any), set(map(column_name, keys)))


def json_records(source: Source, key: str | None = None) -> Iterator[Record]:
    return ((line, _named(source, line, record)) for line, record in json_objects(source, key))


def _named(source: Source, number: int | None, record: dict[str, Any]) -> dict[str, Any]:
    named = {column_name(key): value for key, value in record.items()}
    if len(named) < len(record):
        raise source.error("two fields differ only in capitals or spaces", number)
    return named


def parquet_records(source: Source) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with source.binary() as stream:
        # Parquet is read from its end, so a compressed one has to be unpacked first.
        packed = not source.name.lower().endswith(".parquet")
        try:
            file = pq.ParquetFile(io.BytesIO(stream.read()) if packed else source.path)
            records = (row for batch in file.iter_batches(256) for row in batch.to_pylist())
            for number, record in enumerate(records, 1):
                yield number, _named(source, None, record)
        except pa.ArrowException as error:
            raise source.error(f"the Parquet file is damaged or cut off ({error})") from error


def read_jsonl(source: Source, options: ReadOptions) -> Iterator[Document]:
    return _documents(source, json_records(source, options.text_column), options)


def read_parquet(source: Source, options: ReadOptions) -> Iterator[Document]:
    return _documents(source, parquet_records(source), options)


def read_delimited(source: Source, options: ReadOptions) -> Iterator[Document]:
    table = find_table(source, [options.text_column], _TEXT_HINT)
    table.warn_of_doubts()
    titles = Counter({TITLES: len(re.findall(r"\w+", "".join(table.above)))})
    text = column_name(options.text_column)
    records = ((number, {text: ""} | row) for number, row in _typed(table, [text]))
    return _documents(source, records, options, titles)


def read_workbook(source: Source, options: ReadOptions) -> Iterator[Document]:
    text, titles = column_name(options.text_column), Counter[str]()
    for rows in sheet_tables(source, [options.text_column], _TEXT_HINT, titles, text):
        records = ((number, row | {text: str(row.get(text, ""))}) for number, row in rows)
        yield from _documents(source, records, options, titles)


def _typed(table: Table, keys: Collection[str]) -> Iterator[Record]:
    """A column is numeric only if all of its cells are, so that a code such as 007 keeps its form.

    The columns `keys` stay text. So does a row with none of them, such as one of totals or units.
    """
    types: dict[str, Callable[[str], Any]] = dict.fromkeys(keys, str)
    point = "[.,]" if table.delimiter == ";" else r"\."  # semicolons go with decimal commas
    for _, row in table:
        for name, cell in () if row.keys().isdisjoint(keys) else row.items():
            if types.get(name) is not str:
                kind = _cell_type(cell, point)
                types[name] = types.get(name, int) if kind is int else kind
    for number, row in table:
        if row.keys().isdisjoint(keys):
            yield number, row
        else:
            yield number, {name: types[name](cell) for name, cell in row.items()}


def _cell_type(cell: str, point: str) -> Callable[[str], Any]:
    if isinstance(number_or_text(cell), int):
        return int
    real = re.fullmatch(rf"-?(0|[1-9]\d*){point}\d+(E[-+]\d\d)?", cell) and len(cell) < 17
    return _real if real else str


def _real(cell: str) -> float:
    return float(cell.replace(",", "."))


def _documents(
    source: Source,
    records: Iterable[Record],
    options: ReadOptions,
    titles: Counter[str] | None = None,
) -> Iterator[Document]:
    """The words of any `titles` are counted with the first document."""
    column = column_name(options.text_column)
    for number, record in records:
        if column not in record:
            fields = ", ".join(record) or "none"
            raise source.error(f'no field "{column}" (it has: {fields})', number, _TEXT_HINT)
        text = record.pop(column)
        if not isinstance(text, str | None):
            raise source.error(f'the field "{column}" is not text', number, _TEXT_HINT)
        left_out = Counter[str]()
        if titles:
            left_out += titles
            titles.clear()
        yield Document(record, field_passages(text or "", number, options, left_out), left_out)
