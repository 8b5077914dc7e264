"""The documents' metadata as the fields of a form, and what is chosen there as SQL."""

import re
from dataclasses import dataclass, replace

from starlette.datastructures import QueryParams

from parvec import ParvecError, Session, frontend
from parvec.web import phrasing

_MOST_FIELDS, _MOST_VALUES = 12, 300
_DATES = ("year", "date")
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
    is_offered: bool  # in a form

    @property
    def shown_name(self) -> str:
        """Its column in a result."""
        return frontend.unquote(self.shown).lower()

    @property
    def is_date(self) -> bool:
        return self.name.lower() in _DATES


def read_fields(session: Session) -> list[Field]:
    columns = session.query(_COLUMNS).rows()
    columns.sort(key=lambda column: column[0] == "source")
    first = [name for name, _, _ in columns[:_MOST_FIELDS]]
    fields = [
        _field(session, name, kind, is_reserved, name in first or name.lower() in _DATES)
        for name, kind, is_reserved in columns
    ]
    years = [field.span for field in fields if field.name.lower() == "year"]
    return [  # a date is chosen by its year, so it would be the same filter again
        replace(field, is_offered=False)
        if field.name.lower() == "date" and field.span in years
        else field
        for field in fields
    ]


def _field(session: Session, name: str, kind: str, is_reserved: bool, is_surveyed: bool) -> Field:
    column = phrasing.quoted(name)
    is_plain = name.isidentifier() and not is_reserved and name.lower() not in phrasing.KEYWORDS
    sql = shown = name if is_plain else column
    if name.lower() in (*frontend.LINE_COLUMNS, "left", "right"):
        sql = f"document.{name if is_plain else column}"
        shown = f"document.{name}"
    as_number = "{}" if _NUMERIC_TYPE.fullmatch(kind) else None
    if as_number is None and name.lower() in _DATES:
        as_number = r"try_cast(regexp_extract({}::TEXT, '\d{{3,4}}') AS INTEGER)"
    if not is_surveyed:
        return Field(name, sql, shown, None, None, [], False)
    if as_number:
        number = as_number.format(column)
        low, high = session.query(f"SELECT min({number}), max({number}) FROM documents").row(0)
        return Field(name, sql, shown, as_number.format(sql), (low, high), [], low != high)
    commonest = f"""SELECT {column}::TEXT FROM documents WHERE {column} IS NOT NULL
        GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {_MOST_VALUES}"""
    values = sorted(session.query(commonest).to_series(), key=str.casefold)
    sql = sql if kind == "VARCHAR" else f"{sql}::TEXT"
    return Field(name, sql, shown, None, None, values, len(values) > 1)


class Choice:
    """What an address asks of the fields: `year.from`, `year.to`, `author.is` and `where`, each
    after a `prefix`.
    """

    def __init__(self, fields: list[Field], given: QueryParams, prefix: str = "") -> None:
        self.fields, self.prefix, self._given = fields, prefix, given
        self.where = given.get(f"{prefix}where", "").strip()

    def values(self, field: Field, test: str) -> list[str]:
        return list(filter(None, self._given.getlist(f"{self.prefix}{field.name}.{test}")))

    @property
    def pairs(self) -> Pairs:
        """The same choice, for an address without the prefix."""
        chosen = [
            (f"{field.name}.{test}", value)
            for field in self.fields
            for test in ("from", "to", "is")
            for value in self.values(field, test)
        ]
        return [*chosen, ("where", self.where)] if self.where else chosen

    @property
    def condition(self) -> str:
        tests = [test for field in self.fields for test in self._tests(field)]
        own = f"({self.where})" if self.where and tests else self.where
        return phrasing.all_of([*tests, own])

    def _tests(self, field: Field) -> list[str]:
        tests = [
            f"{field.number} {sign} {_checked(field, bound)}"
            for test, sign in (("from", ">="), ("to", "<="))
            for bound in self.values(field, test)
            if field.number
        ]
        if values := [phrasing.quoted(value, "'") for value in self.values(field, "is")]:
            among = f"IN ({', '.join(values)})" if values[1:] else f"= {values[0]}"
            tests.append(f"{field.sql} {among}")
        return tests


def _checked(field: Field, bound: str) -> str:
    if not _NUMBER.fullmatch(bound.strip()):
        raise ParvecError(f'{field.name} takes a number, not "{bound}"')
    return bound.strip()
