"""DuckDB connections, and what their errors mean."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from parvec.store.files import literal_path

Connection = duckdb.DuckDBPyConnection


def new_connection(spill: Path, memory: int | None = None) -> Connection:
    config: dict[str, str | bool | int | float | list[str]] = {
        "temp_directory": str(spill),
        "enable_external_file_cache": False,  # the system caches files; this would count as ours
    }
    if memory:
        config["memory_limit"] = f"{memory}B"
    connection = duckdb.connect(config=config)
    connection.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
    return connection


@contextmanager
def interruptible() -> Iterator[None]:
    """Turns DuckDB's reports of Ctrl-C and of a full disk into Python's own."""
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.IOException as error:
        if "No space left" in str(error):
            raise OSError(errno.ENOSPC, "No space left on device") from error
        raise
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


@contextmanager
def working_connection(scratch: Path, memory: int) -> Iterator[Connection]:
    """A connection for one step of writing, which spills to disk beyond `memory` bytes."""
    with interruptible(), new_connection(scratch / "spill", memory) as connection:
        yield connection


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def parquet(paths: Iterable[Path]) -> str:
    """SQL that reads exactly these files."""
    listed = ", ".join(quoted(literal_path(path)) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning := false)"
