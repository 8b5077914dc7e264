"""Dates as people write them."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from enum import Enum
from functools import cache, lru_cache
from typing import Any, NamedTuple

_LONGEST = 60  # characters
_YEAR = r"(?P<year>[12]\d{3})"
_YEAR_FIRST = re.compile(
    rf"{_YEAR}(?:[-/]|\. ?)(?P<month>\d\d?)(?:(?:[-/]|\. ?)(?P<day>\d\d?)\.?)?"
)
_YEAR_LAST = re.compile(
    rf"(?:(?P<first>\d\d?)(?P<sign>[-/.]) ?)?(?P<second>\d\d?)[-/.] ?{_YEAR}\.?"
)
_IN_WORDS = re.compile(rf"(?=.*[^\W\d]).*(?<!\d){_YEAR}(?!\d)")
_TIME = re.compile(
    r"(?i)(?:,? at |, |[ T])(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d))?)"
)
_ORDINAL = re.compile(r"(?<=\d)\.?[º°]")
_DAY_ZERO = datetime(1899, 12, 30)  # of a spreadsheet's serial numbers
# Smaller numbers may be years. The last is a day of the year 2099.
_SERIALS = range(3_000, 73_051)


class Order(Enum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


class Written(NamedTuple):
    """What a date means in each order in which it can be read."""

    readings: dict[Order, date]
    is_whole: bool = True  # it has a day
    is_dotted: bool = False  # as in 12.03.1998, which no country writes with the month first


def read_date(text: str, language: str) -> Written | None:
    """None for what is no date. Months may be named in English or in the given language."""
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        text = _ORDINAL.sub("", re.sub(r"\d", lambda digit: str(int(digit[0])), text))
    if not (clock := _TIME.search(text)):
        return _day(text.strip(), language)
    day, at = _day(_TIME.sub("", text).strip(), language), _time(clock[1])
    if day is None or at is None:
        return None
    moments = {order: datetime.combine(each, at) for order, each in day.readings.items()}
    return Written({**moments}, day.is_whole, day.is_dotted)


def numbered_day(number: float) -> date | None:
    """The day that a spreadsheet keeps as 35866, and a database as 19980312."""
    if _SERIALS.start <= number < _SERIALS.stop:
        moment = _DAY_ZERO + timedelta(seconds=round(number * 86_400))
        return moment if number % 1 else moment.date()
    if 1_000_00_00 < number < 3_000_00_00 and not number % 1:
        return _valid(int(number) // 10_000, int(number) // 100 % 100, int(number) % 100)
    return None


@lru_cache(maxsize=1 << 16)
def _day(text: str, language: str) -> Written | None:
    if found := _YEAR_FIRST.fullmatch(text):
        day = _valid(int(found["year"]), int(found["month"]), int(found["day"] or 1))
        # 1998.5 is a number.
        is_number = not found["day"] and "." in text
        return None if is_number else in_any_order(day, bool(found["day"]))
    if found := _YEAR_LAST.fullmatch(text):
        year, second = int(found["year"]), int(found["second"])
        if not found["first"]:
            return None if "." in text else in_any_order(_valid(year, second, 1), False)
        first = int(found["first"])
        days = _valid(year, second, first), _valid(year, first, second)
        readings = {order: day for order, day in zip(Order, days, strict=True) if day}
        return Written(readings, is_dotted=found["sign"] == ".") if readings else None
    if _IN_WORDS.match(text):
        parsed = _parser(language).get_date_data(text)
        day = parsed.date_obj and parsed.date_obj.date()
        return in_any_order(day, parsed.period == "day")
    return None


def in_any_order(day: date | None, is_whole: bool) -> Written | None:
    return Written(dict.fromkeys(Order, day), is_whole) if day else None


def _valid(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError):
        return date(year, month, day)
    return None


def _time(text: str) -> time | None:
    from dateutil.parser import parse

    with suppress(ValueError):
        moment: datetime = parse(text)
        moment.utcoffset()  # it refuses one of more than a day
        return moment.timetz()
    return None


@cache
def _parser(language: str) -> Any:
    from dateparser.data import language_order
    from dateparser.date import DateDataParser

    own = {"no": "nb"}.get(language, language)
    return DateDataParser(
        languages=["en", own] if own in language_order else ["en"],
        settings={
            "PARSERS": ["absolute-time"],
            "REQUIRE_PARTS": ["month", "year"],
            "PREFER_DAY_OF_MONTH": "first",
        },
    )
