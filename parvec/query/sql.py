"""Builds SQL as a tree. A user's word only ever enters it as a literal."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

import sqlglot
from sqlglot import exp

from parvec.errors import ParvecError
from parvec.query.syntax import Typed

Sql = Any  # a node of sqlglot's tree
_HOLE = "hole__"


def value(item: Any) -> Sql:
    if isinstance(item, exp.Expression):
        return item.copy()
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


def verbatim(typed: Typed) -> Sql:
    """The user's own SQL, which the grammar has found to be balanced, exactly as written."""
    return exp.Paren(this=exp.Var(this=typed.text))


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
        if isinstance(part, exp.Select):
            part = part.subquery(copy=False)
        if isinstance(node, exp.Table):
            node.set("this", part)
        else:
            node.replace(part)
    return tree


def with_tables(query: Sql, **tables: Sql) -> Sql:
    for name, table in tables.items():
        query = query.with_(name, as_=table, materialized=True, copy=False)
    return query


def limited(query: Sql, rows: int | None) -> Sql:
    return query if rows is None else query.limit(rows, copy=False)


def render(tree: Sql) -> str:
    return str(tree.sql(dialect="duckdb", normalize_functions="lower"))
