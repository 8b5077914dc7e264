"""Finds when each group of a statement's BY was, so that its chart can draw time to scale."""

import re
from contextlib import suppress
from itertools import pairwise
from numbers import Number
from typing import Any

import duckdb

from parvec.output.rows import Groups
from parvec.progress import without_notes
from parvec.query import periods, user_sql
from parvec.query.question import Lookup
from parvec.query.sql import Sql, render
from parvec.query.syntax import Statement
from parvec.store.database import Database

Spans = dict[Any, tuple[int, int]]
_GROUPING_VERBS = ("SENSES", "CHANGE")


def groups_of(statement: Statement, lookup: Lookup, database: Database) -> Groups:
    if not (statement.verb == "ENTRY" or (statement.by and statement.verb in _GROUPING_VERBS)):
        return Groups()
    with without_notes(or_warnings=True):  # compiling has given them
        where = user_sql.read(statement.where, lookup)
        by = user_sql.read(statement.by, lookup) or periods.usual_periods(where, lookup)
    date = periods.date_field(lookup)
    name = statement.by.text if statement.by else date or ""
    if not (by and date) or by.line_columns:
        return Groups(name)
    database.load()
    spans = _spans(database, periods.spans_of_documents(by, where, date))
    if not (date in re.findall(r"\w+", name.lower()) and _are_periods(spans)):
        return Groups(name, spans)
    first, last = min(spans.values())[0], max(spans.values())[1]
    with suppress(duckdb.BinderException, duckdb.ConversionException):
        whole = _spans(database, periods.spans_of_years(by, date, first, last))
        if spans.keys() <= whole.keys() and _are_periods(whole):
            spans = whole
    return Groups(name, spans, are_periods=True)


def _spans(database: Database, query: Sql) -> Spans:
    rows = database.rows(render(query))
    return {bucket: (a, b) for bucket, a, b in rows if isinstance(bucket, Number | str)}


def _are_periods(spans: Spans) -> bool:
    """Groups that have names keep them, even if each is a stretch of years."""
    are_apart = all(one[1] < other[0] for one, other in pairwise(sorted(spans.values())))
    return bool(spans) and are_apart and not any(isinstance(key, str | bool) for key in spans)
