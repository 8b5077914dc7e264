"""Results that SQL can read again, as views."""

import re

import pyarrow as pa

from parvec.errors import UsageError
from parvec.output.rows import unique_names
from parvec.query.sql import column, render
from parvec.schema.scripts import VIEWS
from parvec.store.database import Database


class ResultViews:
    def __init__(self, database: Database) -> None:
        self._connection = database.connection
        self._queries: dict[str, str] = {}  # what each view stands for

    def rows(self, name: str, table: pa.Table) -> None:
        rows = f"_{_checked(name)}_rows"
        self._connection.register(rows, table.rename_columns(unique_names(table.column_names)))
        self._define(name, f"FROM {rows}")

    def query(self, name: str, sql: str) -> None:
        """The query is run again whenever the view is read. It may read the view that it replaces."""
        if _checked(name) in self._queries and re.search(rf"(?i)\b{name}\b", sql):
            sql = f"WITH {render(column(name))} AS ({self._queries[name]}\n) FROM ({sql}\n)"
        self._define(name, sql)

    def _define(self, name: str, sql: str) -> None:
        self._connection.execute(f"CREATE OR REPLACE TEMP VIEW {render(column(name))} AS {sql}")
        self._queries[name] = sql


def _checked(name: str) -> str:
    if name in VIEWS or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise UsageError(
            f'a result cannot be kept as "{name}"',
            "take a name in lower case that is not one of the store's views",
        )
    return name
