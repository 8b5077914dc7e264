"""Builds SQL as a tree. A user's word only ever enters it as a literal."""

import json
import re
from decimal import Decimal
from functools import cache
from typing import Any

import polars as pl
import sqlglot
from sqlglot import exp

from parvec.errors import ParvecError

Sql = Any  # a node of sqlglot's tree
Tables = dict[str, Sql]  # by name, each a query or the call of a table macro
_SETTING, _ONCE = "setting", "once"
_HOLE = "hole__"
_SQL_TYPES = {
    pl.Boolean: "BOOLEAN",
    pl.Float32: "FLOAT",
    pl.Float64: "DOUBLE",
    pl.Decimal: "DOUBLE",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
}


def value(item: Any) -> Sql:
    if isinstance(item, exp.Expression):
        return item if item.parent is None else item.copy()  # a node has one place in one tree
    if isinstance(item, list | tuple):
        return exp.Array(expressions=[value(element) for element in item])
    if isinstance(item, str) and (broken := re.search("[\0\ud800-\udfff]", item)):
        raise ParvecError(f"text cannot hold the character {broken[0]!a}")
    if isinstance(item, Decimal):
        return exp.Literal.number(f"{item:f}")
    return exp.convert(item)


def call(macro: str, /, *arguments: Any, **named: Any) -> Sql:
    """A call of a macro. Named arguments that are None keep the macro's default."""
    settings = [
        exp.PropertyEQ(this=exp.to_identifier(name), expression=value(item))
        for name, item in named.items()
        if item is not None
    ]
    return exp.Anonymous(this=macro, expressions=[*map(value, arguments), *settings])


def setting_value(name: str, item: Any) -> Sql:
    """A value that remembers which setting it is, so that `settings_in` can find it."""
    node = value(item)
    node.meta[_SETTING] = name
    return node


def settings_in(tree: Sql) -> set[str]:
    return {node.meta[_SETTING] for node in tree.walk() if _SETTING in node.meta}


def verbatim(text: str) -> Sql:
    """The user's own SQL, which the grammar has found to be balanced, exactly as written."""
    return exp.Paren(this=exp.Var(this=text))


def column(name: str) -> Sql:
    return exp.column(name, quoted=True)


@cache
def _parsed(template: str) -> Sql:
    # In DuckDB a colon can also make an alias, so the holes are parsed as plain names.
    return sqlglot.parse_one(re.sub(r":(?=[a-z])", _HOLE, template), dialect="duckdb")


def fill(template: str, /, **parts: Any) -> Sql:
    """Our own SQL, with a value or a tree in place of each :name."""
    tree = _parsed(template).copy()
    for node in [n for n in tree.find_all(exp.Column, exp.Table) if n.name.startswith(_HOLE)]:
        part = value(parts[node.name.removeprefix(_HOLE)])
        if isinstance(part, exp.Select | exp.Union):
            part = part.subquery(copy=False)
        if isinstance(node, exp.Table):
            node.set("this", part)
        else:
            node.replace(part)
    return tree


def literal_rows(rows: pl.DataFrame) -> Sql:
    """A query that gives these very rows."""
    types = json.dumps([{name: _json_type(kind) for name, kind in rows.schema.items()}])
    return fill(
        "SELECT unnest(_row) FROM (SELECT unnest(from_json(:rows, :types)) AS _row)",
        rows=rows.write_json(),
        types=types,
    )


def _json_type(kind: Any) -> Any:
    if isinstance(kind, pl.List):
        return [_json_type(kind.inner)]
    if isinstance(kind, pl.Struct):
        return {field.name: _json_type(field.dtype) for field in kind.fields}
    return _SQL_TYPES.get(kind.base_type(), "BIGINT" if kind.is_integer() else "VARCHAR")


def with_steps(query: Sql, /, **steps: Sql) -> Sql:
    """Names for the steps of a query. DuckDB works out a step wherever it is read, unless `once`."""
    for name, step in steps.items():
        query = query.with_(name, as_=as_query(step), materialized=step.meta.get(_ONCE), copy=False)
    return query


def once(step: Sql) -> Sql:
    step.meta[_ONCE] = True
    return step


def as_query(table: Sql) -> Sql:
    return table if isinstance(table, exp.Query) else fill("SELECT * FROM :table", table=table)


def union(queries: list[Sql]) -> Sql:
    return exp.union(*queries, distinct=False, copy=False) if queries[1:] else queries[0]


def limited(query: Sql, rows: int | None) -> Sql:
    return query if rows is None else query.limit(rows, copy=False)


def render(tree: Sql) -> str:
    return str(tree.sql(dialect="duckdb", normalize_functions="lower", copy=False))
