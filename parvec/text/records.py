"""Files with a document a record: JSON Lines, CSV, TSV and Parquet."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from parvec.text.documents import Document, ReadOptions, number_or_text
from parvec.text.files import Source
from parvec.text.plain import field_passages
from parvec.text.tables import column_name, find_table

Record = tuple[int, dict[str, Any]]
_TEXT_HINT = "name the column that holds the text with --text-column"


def json_records(source: Source) -> Iterator[Record]:
    for number, line in source.lines():
        if not line.strip():
            continue
        try:
            record = json.loads(line.lstrip("\ufeff"), parse_constant=lambda _: None)
            if "\\ud" in line or "\\uD" in line:
                json.dumps(record, ensure_ascii=False).encode()  # half of a surrogate pair
        except (ValueError, RecursionError) as error:
            reason = error.msg if isinstance(error, json.JSONDecodeError) else "unreadable value"
            raise source.error(
                f"the record is not valid JSON ({reason})",
                number,
                "JSON Lines has one whole object on each line",
            ) from error
        if not isinstance(record, dict):
            raise source.error("the record is not a JSON object", number)
        yield number, _named(source, number, record)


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
    return _documents(source, json_records(source), options)


def read_parquet(source: Source, options: ReadOptions) -> Iterator[Document]:
    return _documents(source, parquet_records(source), options)


def read_delimited(source: Source, options: ReadOptions) -> Iterator[Document]:
    table = find_table(source, [options.text_column], _TEXT_HINT)
    text = column_name(options.text_column)
    # A column is numeric only if all of its cells are, so that a code such as 007 keeps its form.
    types: dict[str, Callable[[str], Any]] = {text: str}
    point = "[.,]" if table.delimiter == ";" else r"\."  # semicolons go with decimal commas
    for _, row in table:
        for name, cell in row.items() if text in row else ():  # not a row of totals or units
            if types.get(name) is not str:
                kind = _cell_type(cell, point)
                types[name] = types.get(name, int) if kind is int else kind
    records = (
        (
            number,
            {name: types[name](cell) for name, cell in row.items()} if text in row else {text: ""},
        )
        for number, row in table
    )
    return _documents(source, records, options)


def _cell_type(cell: str, point: str) -> Callable[[str], Any]:
    if isinstance(number_or_text(cell), int):
        return int
    real = re.fullmatch(rf"-?(0|[1-9]\d*){point}\d+(E[-+]\d\d)?", cell) and len(cell) < 17
    return _real if real else str


def _real(cell: str) -> float:
    return float(cell.replace(",", "."))


def _documents(
    source: Source, records: Iterable[Record], options: ReadOptions
) -> Iterator[Document]:
    column = column_name(options.text_column)
    for number, record in records:
        if column not in record:
            fields = ", ".join(record) or "none"
            raise source.error(f'no field "{column}" (it has: {fields})', number, _TEXT_HINT)
        text = record.pop(column)
        if not isinstance(text, str | None):
            raise source.error(f'the field "{column}" is not text', number, _TEXT_HINT)
        yield Document(record, field_passages(text or "", number, options))
