"""Tells when the machine's memory is about to run out."""

from functools import cache

import duckdb
import psutil

_SPARE = 0.1  # of what we may use


@cache
def _allowed() -> int:
    """DuckDB's own limit, which knows of a container's."""
    with duckdb.connect() as connection:
        sql = "SELECT parse_formatted_bytes(current_setting('memory_limit'))"
        return int(connection.execute(sql).fetchall()[0][0])


def used() -> int:
    return int(psutil.Process().memory_info().rss)


def is_short() -> bool:
    left = min(int(psutil.virtual_memory().available), _allowed() - used())
    return left < _SPARE * _allowed()
