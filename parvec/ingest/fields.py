"""The type of a metadata field: the narrowest that holds all of its values."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from enum import Enum, auto
from typing import Any

import pyarrow as pa

_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")
_WHOLE_NUMERAL = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0)?")
_MISSING = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "n.d."}
)
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d(:\d\d([.,]\d+)?)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)?)?",
    re.ASCII,
)
_NUMBER_LIKE = re.compile(r"\W?\d[\d\W]*|\d+[- ][^\W\d]+[- ]\d{2,4}|\d{4}-\d\d-\d\dT.*")
_SHORT_YEAR = re.compile(r"\d\d?([-/.])(\d\d?|[^\W\d]{3})\1\d\d")
_EXACT_AS_REAL, _LARGEST_INTEGER = 10**15, 2**63 - 1


class Shape(Enum):
    """What one value is."""

    BOOLEAN = auto()
    INTEGER = auto()
    LONG_INTEGER = auto()  # a real number would round it
    REAL = auto()
    DATE = auto()
    TIMESTAMP = auto()
    TEXT_LIST = auto()
    WHOLE_NUMERAL = auto()  # the text "1850" or "1850.0"
    NUMERAL = auto()  # the text "2.5"
    MISSING = auto()  # the text "NA", among numbers or dates
    NUMBER_LIKE = auto()  # "007", "1/2/98", "31 June 1900"
    OTHER = auto()


def shape_of(value: Any) -> Shape:
    match value:
        case str():
            return _shape_of_text(value)
        case bool():
            return Shape.BOOLEAN
        case int() if abs(value) < _EXACT_AS_REAL:
            return Shape.INTEGER
        case int():
            return Shape.LONG_INTEGER if abs(value) <= _LARGEST_INTEGER else Shape.NUMBER_LIKE
        case float():
            return Shape.INTEGER if _is_whole(value) else Shape.REAL
        case list() if all(isinstance(item, str | None) for item in value):
            return Shape.TEXT_LIST
    return Shape.OTHER


def _is_whole(value: Any) -> bool:
    """pandas saves 1998 as 1998.0 if its column has an empty cell."""
    return isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_AS_REAL


def _shape_of_text(text: str) -> Shape:
    if text in _MISSING:
        return Shape.MISSING
    if _WHOLE_NUMERAL.fullmatch(text):
        return Shape.WHOLE_NUMERAL
    if iso := _ISO.fullmatch(text):
        try:
            _moment(text)
        except (ValueError, OverflowError):
            return Shape.NUMBER_LIKE
        return Shape.TIMESTAMP if iso["time"] else Shape.DATE
    if not _NUMBER_LIKE.fullmatch(text):
        return Shape.OTHER
    return Shape.NUMERAL if _NUMERAL.fullmatch(text) else Shape.NUMBER_LIKE


def _whole(value: str | float) -> int:
    return int(value.removesuffix(".0") if isinstance(value, str) else value)


def _moment(text: str) -> datetime:
    """A time with a zone becomes UTC, so that a query means the same on every machine."""
    moment = datetime.fromisoformat(text[:11] + text[11:].replace(" ", "").replace("UTC", "Z"))
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if _is_whole(value):
        value = int(value)
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True)
class FieldType:
    arrow: pa.DataType
    holds: set[Shape]
    convert: Callable[[Any], Any]

    def column(self, values: Sequence[Any]) -> pa.Array:
        missing = () if self is TEXT else _MISSING
        given = (None if isinstance(v, str) and v in missing else v for v in values)
        return pa.array([None if v is None else self.convert(v) for v in given], self.arrow)


TEXT = FieldType(pa.string(), set(Shape), text_of)
TYPES = (  # the narrowest first
    FieldType(pa.bool_(), {Shape.BOOLEAN}, bool),
    FieldType(
        pa.int64(), {Shape.INTEGER, Shape.LONG_INTEGER, Shape.WHOLE_NUMERAL, Shape.MISSING}, _whole
    ),
    FieldType(pa.float64(), {Shape.INTEGER, Shape.REAL, Shape.MISSING}, float),
    FieldType(pa.date32(), {Shape.DATE, Shape.MISSING}, date.fromisoformat),
    FieldType(pa.timestamp("us"), {Shape.DATE, Shape.TIMESTAMP, Shape.MISSING}, _moment),
    FieldType(pa.list_(pa.string()), {Shape.TEXT_LIST}, list),
    TEXT,
)
_NUMBERS = {Shape.INTEGER, Shape.LONG_INTEGER, Shape.REAL, Shape.WHOLE_NUMERAL, Shape.NUMERAL}
_TIMES = {Shape.DATE, Shape.TIMESTAMP}


@dataclass
class Survey:
    """The shapes of one field's values, with the first value of each and its source."""

    counts: Counter[Shape] = field(default_factory=Counter)
    examples: dict[Shape, tuple[str, str]] = field(default_factory=dict)

    def add(self, values: Sequence[Any], sources: Sequence[str]) -> None:
        shapes = [None if value is None else shape_of(value) for value in values]
        for shape, count in Counter(filter(None, shapes)).items():
            self.counts[shape] += count
            if shape not in self.examples:
                place = shapes.index(shape)
                self.examples[shape] = text_of(values[place])[:40], sources[place]

    def fits(self, kind: FieldType) -> bool:
        return self.counts.keys() <= kind.holds

    @property
    def type(self) -> FieldType:
        is_all_missing = self.counts.keys() == {Shape.MISSING}  # NA is also Namibia
        return TEXT if is_all_missing else next(filter(self.fits, TYPES))

    def complaint(self) -> str | None:
        """If the field looks meant as a number or a date and is text, why that is."""
        meant = max(_NUMBERS, _TIMES, key=self._count)
        alike = self._count(_NUMBERS | _TIMES | {Shape.NUMBER_LIKE})
        mixed = self._count(_NUMBERS - {Shape.WHOLE_NUMERAL, Shape.NUMERAL})
        if self.type is not TEXT or not (mixed or 2 * alike > self.counts.total()):
            return None
        suspects = [shape for shape in self.examples if shape not in meant | {Shape.MISSING}]
        if self._count(meant) and suspects:
            value, source = self.examples[suspects[0]]
            return f' because of "{value}" in {source}; `parvec metadata` can correct it'
        unread = (Shape.NUMBER_LIKE, Shape.NUMERAL, Shape.WHOLE_NUMERAL, Shape.LONG_INTEGER)
        value, _ = next(self.examples[shape] for shape in unread if shape in self.examples)
        if _SHORT_YEAR.fullmatch(value):
            return f', as "{value}" does not show its century; write years with four digits'
        return f', such as "{value}"; try_cast or strptime can convert it'

    def _count(self, shapes: set[Shape]) -> int:
        return sum(self.counts[shape] for shape in shapes)
