"""The documents' metadata as the fields of a form, and what is chosen there as SQL."""

import re
from dataclasses import dataclass, replace

from starlette.datastructures import QueryParams

from parvec import ParvecError, Session, frontend
from parvec.usual_fields import DATES, YEARS
from parvec.web import phrasing

_MOST_VALUES = 300
_TESTS = ("from", "to", "is", "lacks")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*\)")
_COLUMNS = """SELECT column_name, column_type,
        lower(column_name) IN (SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved')
    FROM (DESCRIBE documents) WHERE column_name <> 'document_id'"""

Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Field:
    """One that has a `number` is filtered by a range, and any other by its `values`."""

    name: str
    sql: str
    shown: str  # as SHOW and SORT take it
    number: str | None
    span: tuple[float, float] | None
    values: list[str]  # the commonest, in alphabetical order
    is_offered: bool  # in a form, as it tells documents apart
    has_gaps: bool  # some documents lack it
    is_whole: bool = True  # its numbers have no fractions

    @property
    def shown_name(self) -> str:
        """Its column in a result."""
        return frontend.unquote(self.shown).lower()

    @property
    def is_date(self) -> bool:
        return self.name.lower() in DATES

    @property
    def is_year(self) -> bool:
        return self.name.lower() in YEARS

    @property
    def is_source(self) -> bool:
        return self.name == "source"

    @property
    def has_more_values(self) -> bool:
        return len(self.values) == _MOST_VALUES

    def periods(self, years: int) -> str:
        """The first year of each period of so many."""
        year = self.number if self.is_whole else f"floor({self.number})::INTEGER"
        return f"{year} // {years} * {years}"


def read_fields(session: Session) -> list[Field]:
    columns = session.query(_COLUMNS).rows()
    columns.sort(key=lambda column: column[0] == "source")
    fields = [_field(session, *column) for column in columns]
    years = [field.span for field in fields if field.is_year]
    return [  # a date is chosen by its year, so it would be the same filter again
        replace(field, is_offered=False)
        if field.is_date and not field.is_year and field.span in years
        else field
        for field in fields
    ]


def _field(session: Session, name: str, kind: str, is_reserved: bool) -> Field:
    column = phrasing.quoted(name)
    is_plain = name.isidentifier() and not is_reserved and name.lower() not in phrasing.KEYWORDS
    sql = shown = name if is_plain else column
    if name.lower() in (*frontend.LINE_COLUMNS, "left", "right"):
        sql = f"document.{name if is_plain else column}"
        shown = f"document.{name}"
    as_number = "{}" if _NUMERIC_TYPE.fullmatch(kind) else None
    if as_number is None and name.lower() in DATES:
        as_number = r"try_cast(regexp_extract({}::TEXT, '\d{{3,4}}') AS INTEGER)"
    measured = as_number.format(column) if as_number else f"{column}::TEXT"
    low, high, has_gaps = session.query(
        f"SELECT min({measured}), max({measured}), count({measured}) < count(*) FROM documents"
    ).row(0)
    is_offered = low != high or (has_gaps and low is not None)
    if as_number:
        number, is_whole = as_number.format(sql), isinstance(low, int)
        return Field(name, sql, shown, number, (low, high), [], is_offered, has_gaps, is_whole)
    commonest = f"""SELECT {column}::TEXT FROM documents WHERE {column} IS NOT NULL
        GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {_MOST_VALUES}"""
    values = sorted(session.query(commonest).to_series(), key=str.casefold)
    sql = sql if kind == "VARCHAR" else f"{sql}::TEXT"
    return Field(name, sql, shown, None, None, values, is_offered, has_gaps)


class Choice:
    """What an address asks of the fields: `year.from`, `year.to`, `author.is`, `author.lacks` and
    `where`, each after a `prefix`.

    One with no prefix also keeps to the two groups `a.` and `b.`, or to the `group` that is named.
    """

    def __init__(self, fields: list[Field], given: QueryParams, prefix: str = "") -> None:
        self.fields, self.prefix, self._given = fields, prefix, given
        self.where = given.get(f"{prefix}where", "").strip()
        both = {} if prefix else {name: Choice(fields, given, f"{name.lower()}.") for name in "AB"}
        self.groups = both if all(group.pairs for group in both.values()) else {}
        self.group = given["group"] if given.get("group") in self.groups else None

    def values(self, field: Field, test: str) -> list[str]:
        return list(filter(None, self._given.getlist(f"{self.prefix}{field.name}.{test}")))

    def is_set(self, field: Field) -> bool:
        return any(self.values(field, test) for test in _TESTS)

    @property
    def pairs(self) -> Pairs:
        """The same choice, for an address without the prefix."""
        chosen = [
            (f"{field.name}.{test}", value)
            for field in self.fields
            for test in _TESTS
            for value in self.values(field, test)
        ]
        return [*chosen, *([("where", self.where)] if self.where else []), *self.group_pairs]

    @property
    def group_pairs(self) -> Pairs:
        pairs = [(g.prefix + name, value) for g in self.groups.values() for name, value in g.pairs]
        return [*pairs, ("group", self.group)] if self.group else pairs

    @property
    def by_group(self) -> str:
        """The name of a document's group."""
        return f"CASE WHEN {self.groups['A'].condition} THEN 'A' ELSE 'B' END"

    @property
    def condition(self) -> str:
        tests = [test for field in self.fields if (test := self._test(field))]
        if self.groups:
            tests.append(_any_of([f"({group.condition})" for group in self.groups.values()]))
        if self.group:
            tests.append(f"{self.by_group} = '{self.group}'")
        own = f"({self.where})" if self.where and tests else self.where
        return phrasing.all_of([*tests, own])

    def _test(self, field: Field) -> str:
        tests = [
            f"{field.number} {sign} {_checked(field, bound)}"
            for test, sign in (("from", ">="), ("to", "<="))
            for bound in self.values(field, test)
            if field.number
        ]
        if values := [phrasing.quoted(value, "'") for value in self.values(field, "is")]:
            among = f"IN ({', '.join(values)})" if values[1:] else f"= {values[0]}"
            tests.append(f"{field.sql} {among}")
        lacks = f"{field.number or field.sql} IS NULL" if self.values(field, "lacks") else ""
        return _any_of([phrasing.all_of(tests), lacks])


def _any_of(conditions: list[str]) -> str:
    given = list(filter(None, conditions))
    return f"({' OR '.join(given)})" if given[1:] else "".join(given)


def _checked(field: Field, bound: str) -> str:
    if not _NUMBER.fullmatch(bound.strip()):
        raise ParvecError(f'{field.name} takes a number, not "{bound}"')
    return bound.strip()
