"""What keeps a confined session's SQL to reading the store.

DuckDB itself refuses every file outside the store's data, and all extensions. But it would write
wherever it may read, so a user's SQL must also be a plain query, as DuckDB's own parser reads it.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from parvec.errors import ParvecError, Span
from parvec.schema.scripts import macro_names
from parvec.store.engine import Connection
from parvec.store.files import literal_path

_EXPLAIN = re.compile(r"(?i)^explain\s+(analy[sz]e\s+)?")
# A WITH clause can also hold COPY, INSERT and the like.
_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
# Others open files, change settings or run SQL that is given as text, and DuckDB may add more.
_TABLE_FUNCTIONS = {
    *"range generate_series unnest repeat json_each json_tree histogram histogram_values".split(),
    *"duckdb_columns duckdb_functions duckdb_keywords duckdb_tables duckdb_types duckdb_views".split(),
}
_BINDS_TEXT = "json_serialize_plan"
_HINT = "here SQL can only read the store's views; the REPL and Python have all of SQL"


def confine(connection: Connection, folders: Sequence[Path]) -> None:
    """From now on the connection opens only files in these folders. It cannot be undone."""
    allowed = [spelling for folder in folders for spelling in (str(folder), literal_path(folder))]
    connection.execute("SET allowed_directories = ?", [allowed])
    connection.execute(
        """SET autoinstall_known_extensions = false;
        SET autoload_known_extensions = false;
        SET python_enable_replacements = false;
        SET enable_external_access = false;
        SET allowed_configs = ['perfect_ht_threshold'];
        SET lock_configuration = true"""
    )


def check_query(connection: Connection, sql: str, span: Span | None = None) -> None:
    """Refuses all but one query that only reads. A slip of syntax raises DuckDB's own error."""
    query = _EXPLAIN.sub("", sql)
    ((serialised,),) = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    try:
        tree = json.loads(serialised)
    except RecursionError:
        raise ParvecError("the statement is nested too deep", span=span) from None
    if tree.get("error_type") == "parser":
        connection.extract_statements(query)
    if tree["error"] or len(tree["statements"]) != 1:
        raise ParvecError("only queries are allowed", _HINT, span)
    for node in _nodes(tree):
        if refused := _refused(node):
            raise ParvecError(f"{refused} is not allowed", _HINT, span)


def check_expression(connection: Connection, sql: str, span: Span | None) -> None:
    """The same for a part of a query. Only what closes no bracket of ours fits in both kinds."""
    for query in (f"SELECT ({sql})", f"SELECT [{sql}]"):
        check_query(connection, query, span)


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node


def _refused(node: dict[str, Any]) -> str | None:
    kind = node.get("type")
    if isinstance(kind, str) and kind.endswith("_NODE") and kind not in _READING_NODES:
        return kind.partition("_")[0]
    if kind == "TABLE_FUNCTION":
        name = node["function"].get("function_name", "").lower()
        return None if name in _TABLE_FUNCTIONS or name in macro_names() else f"{name}()"
    if str(node.get("function_name")).lower() == _BINDS_TEXT:
        return f"{_BINDS_TEXT}()"
    return None
