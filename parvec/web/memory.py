"""Tells when the machine's memory is about to run out."""

from functools import cache

import duckdb
import psutil

_SPARE = 0.1  # of what we may use
_NEVER_REFUSED = 2 * 10**9  # bytes; some libraries abort when they get no memory


@cache
def _allowed() -> int:
    """DuckDB's own limit, which knows of a container's."""
    with duckdb.connect() as connection:
        sql = "SELECT parse_formatted_bytes(current_setting('memory_limit'))"
        return int(connection.execute(sql).fetchall()[0][0])


def used() -> int:
    return int(psutil.Process().memory_info().rss)


def _left() -> int:
    return min(int(psutil.virtual_memory().available), _allowed() - used())


def is_short() -> bool:
    return _left() < _SPARE * _allowed()


def refuse_huge_requests(is_on: bool) -> None:
    """DuckDB cannot be stopped while it makes one value, but it fails cleanly if it gets no memory.

    Only Linux and FreeBSD have such a limit.
    """
    if hasattr(psutil, "RLIMIT_DATA"):
        process = psutil.Process()
        _, hard = process.rlimit(psutil.RLIMIT_DATA)
        soft = process.memory_info().data + max(_left(), _NEVER_REFUSED)
        if hard == psutil.RLIM_INFINITY:
            process.rlimit(psutil.RLIMIT_DATA, (soft if is_on else hard, hard))
