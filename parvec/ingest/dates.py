"""Finds the fields that hold dates, and gives their values the one form 1998-03-12."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from parvec.errors import ParvecError
from parvec.ingest.fields import Shape, shape_of
from parvec.progress import log
from parvec.text.dates import Order, Written, in_any_order, numbered_day, read_date

Record = dict[str, Any]
Records = Callable[[], Iterable[tuple[str, Record]]]  # with their sources, each time it is called

_TRIED = 100  # of a field's first values, which show whether it holds dates
# Only under such a name are numbers alone taken for dates.
_NAME_OF_A_DATE = re.compile(
    r"(^|[\W_])((pub|birth|start|end)?date[ds]?|datum|fecha|dato|дата|day|when|published"
    r"|created|posted|issued|modified|updated|written|born|died)($|[\W_])"
)
_NUMERAL = re.compile(r"\d{4,8}(\.\d+)?")
_SPAN = re.compile(r"(\d{4})[-/](\d\d)")
_YEARS = range(1_000, 3_000)


@dataclass
class _Column:
    """What a field's values show of the order of day and month."""

    shown: dict[str, set[Order]] = field(default_factory=lambda: defaultdict(set))  # by source
    anywhere: set[Order] = field(default_factory=set)
    noted: set[str] = field(default_factory=set)


class Dates:
    """The order of day and month is that of a file's other dates, or else of all files'."""

    def __init__(self, records: Records, language: str, order: Order | None) -> None:
        self._language, self._order = language, order
        self._columns = {key: _Column() for key in self._keys_of_dates(records)}
        for source, record in records() if self._columns else ():
            for key, column in self._columns.items():
                written = self._read(record.get(key))
                if written and len(written.readings) == 1:
                    column.shown[source].update(written.readings)
                    column.anywhere.update(written.readings)

    def __bool__(self) -> bool:
        return bool(self._columns)

    def settled(self, source: str, record: Record) -> Record:
        """The record with its dates in one form. A value that is no date stays as it is."""
        days = {
            key: self._day(key, source, record[key], written).isoformat()
            for key in self._columns
            if (written := self._read(record.get(key)))
        }
        return record | days

    def _keys_of_dates(self, records: Records) -> list[str]:
        """Those whose values are mostly dates, and may not all have that form."""
        tried: dict[str, list[Any]] = defaultdict(list)
        unsettled = set()
        for _, record in records():
            for key, value in record.items():
                if len(tried[key]) < _TRIED and shape_of(value) is not Shape.MISSING:
                    tried[key].append(value)
                if key not in unsettled and not _is_settled(value):
                    unsettled.add(key)
        return [key for key in tried if key in unsettled and self._are_dates(key, tried[key])]

    def _are_dates(self, key: str, values: list[Any]) -> bool:
        if _are_seasons(values):
            return False
        kinds = Counter[str]()
        for value in values:
            if (number := _number(value)) is None:
                kinds["written" if _is_settled(value) or self._read(value) else "other"] += 1
            elif number in _YEARS:
                kinds["year"] += 1
            else:
                kinds["numbered" if numbered_day(number) else "other"] += 1
        is_named = _NAME_OF_A_DATE.search(key) is not None
        dates = kinds["written"] + kinds["numbered"] * bool(kinds["written"] or is_named)
        # Years count as dates among dates, but a few dates among years are slips.
        years_fit = dates >= kinds["year"] or (is_named and kinds["written"] > 0)
        return dates > 0 and years_fit and dates + kinds["year"] >= kinds["other"]

    def _read(self, value: Any) -> Written | None:
        if (number := _number(value)) is None:
            is_open = isinstance(value, str) and not _is_settled(value)
            return read_date(value, self._language) if is_open else None
        day = date(int(number), 1, 1) if number in _YEARS else numbered_day(number)
        return in_any_order(day, number not in _YEARS)

    def _day(self, key: str, source: str, value: Any, written: Written) -> date:
        days = set(written.readings.values())
        day = (
            written.readings[self._order_of(key, source, value, written)]
            if len(days) > 1
            else days.pop()
        )
        # One example of each kind that takes more than reading it.
        kind = "part" if not written.is_whole else "number" if _number(value) else None
        if kind and kind not in (noted := self._columns[key].noted):
            noted.add(kind)
            log.info('the field "%s" holds dates: %s is read as %s', key, value, day)
        return day

    def _order_of(self, key: str, source: str, value: str, written: Written) -> Order:
        column = self._columns[key]
        if len(own := column.shown[source]) == 1:
            return next(iter(own))
        if self._order:
            return self._order
        if len(column.anywhere) == 1:
            return next(iter(column.anywhere))
        if written.is_dotted and not column.anywhere:
            return Order.DAY_FIRST
        one, other = (f"{day.day} {day:%B}" for day in written.readings.values())
        why = "have both orders" if column.anywhere else "do not show which"
        raise ParvecError(
            f'{source}: the {key} "{value}" may be {one} or {other}, and the field\'s dates {why}',
            "add --date-order dmy if the day comes first, or --date-order mdy; "
            "or write the dates as in 1998-03-12",
        )


def _are_seasons(values: list[Any]) -> bool:
    """Beside 2002-03, the session or school year 2001-02 is not a February."""
    spans = {found.groups() for value in values if (found := _SPAN.fullmatch(str(value)))}
    return len(spans) > 1 and all((int(year) + 1) % 100 == int(end) for year, end in spans)


def _is_settled(value: Any) -> bool:
    return isinstance(value, str) and shape_of(value) in (Shape.DATE, Shape.TIMESTAMP)


def _number(value: Any) -> float | None:
    if isinstance(value, str):
        value = float(value) if _NUMERAL.fullmatch(value) else None
    if type(value) is float and value.is_integer():
        return int(value)
    return value if type(value) in (int, float) else None
