"""A result on its way out, and its values as text."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from typing import Any, Self

import polars as pl
import pyarrow as pa


@dataclass(frozen=True)
class Groups:
    """What a result's buckets are."""

    name: str = ""  # as it was typed after BY
    spans: Mapping[Any, tuple[int, int]] = field(default_factory=dict)  # first and last years
    are_periods: bool = False  # each is its span and nothing else


@dataclass
class Rows:
    """Batches that can be read once. `verb` is the statement that made them, if it was ours."""

    schema: pa.Schema
    batches: Iterable[pa.RecordBatch]
    verb: str | None = None
    title: str = ""
    about: dict[str, str] = field(default_factory=dict)  # the corpus and model, for a page
    has_passages: bool = False  # its lines come with the sentences around them
    groups: Groups = field(default_factory=Groups)
    language: str = "und"  # of the corpus

    @classmethod
    def of(cls, table: pa.Table | pl.DataFrame, verb: str | None = None, title: str = "") -> Self:
        table = table.to_arrow() if isinstance(table, pl.DataFrame) else table
        return cls(table.schema, table.to_batches(), verb, title)

    def table(self) -> pa.Table:
        return pa.Table.from_batches(self.batches, self.schema)

    def frame(self) -> pl.DataFrame:
        return to_frame(self.table())

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        for batch in self.batches:
            yield from zip(*map(values, batch.columns), strict=True)


def unique_names(names: Iterable[str]) -> list[str]:
    """SQL lets two columns share a name; files and frames do not."""
    unique: list[str] = []
    for name in names:
        candidates = (f"{name}_{n}" if n else name for n in range(len(unique) + 1))
        unique.append(next(candidate for candidate in candidates if candidate not in unique))
    return unique


def values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    if pa.types.is_float32(
        column.type
    ):  # by its shortest decimal, so that 0.1 is not 0.10000000149
        column = column.cast(pa.string()).cast(pa.float64())
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # a date that Python cannot hold
        return list(column.cast(pa.string()).to_pylist())


def to_frame(table: pa.Table) -> pl.DataFrame:
    def series(name: str, column: pa.ChunkedArray) -> pl.Series:
        if re.search("interval|union", str(column.type)):  # polars has neither
            return pl.Series(
                name, [None if v is None else as_text(v) for v in values(column)], pl.String
            )
        return pl.Series(name, column).alias(name)

    return pl.DataFrame(list(map(series, unique_names(table.column_names), table.columns)))


def as_text(value: Any) -> str:
    if isinstance(value, pa.MonthDayNano):
        return f"{value.months} months {value.days} days {value.nanoseconds / 1e9:g} seconds"
    return as_json(value) if isinstance(value, list | dict | tuple | bool) else str(value)


def rounded(number: float) -> str:
    """To four decimal places, or to four significant digits if that keeps more."""
    if 0.1 <= abs(number) < 1e15:
        return f"{number:.4f}".rstrip("0").removesuffix(".")
    return f"{number:.4g}"


def as_json(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list) or type(value) is tuple:
        return list(map(_plain, value))
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    return value if isinstance(value, str | int | None) else as_text(value)
