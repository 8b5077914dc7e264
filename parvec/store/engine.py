"""DuckDB connections, and what their errors mean."""

import errno
import signal
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import duckdb

from parvec.errors import ParvecError
from parvec.jobs import cores
from parvec.store.files import literal_path

Connection = duckdb.DuckDBPyConnection
_THREAD_MEMORY = 100 * 10**6  # each of DuckDB's threads holds buffers that cannot spill to disk


def new_connection(spill: Path, memory: int | None = None) -> Connection:
    config: dict[str, str | bool | int | float | list[str]] = {
        "temp_directory": str(spill),
        "enable_external_file_cache": False,  # the system caches files; this would count as ours
    }
    if memory:
        config["memory_limit"] = f"{memory}B"
        config["threads"] = max(1, min(cores(), memory // _THREAD_MEMORY))
    connection = duckdb.connect(config=config)
    connection.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
    return connection


_busy: list[Connection] = []  # in the main thread


@cache
def _signal_socket() -> socket.socket:
    """Where Python is to report signals, for a thread that then interrupts DuckDB.

    DuckDB looks for signals only between tasks, and one task can be a whole query.
    """
    listening, reporting = socket.socketpair()
    reporting.setblocking(False)

    def watch() -> None:
        while numbers := listening.recv(64):
            for connection in _busy[-1:] if signal.SIGINT in numbers else ():
                with suppress(duckdb.Error):
                    connection.interrupt()

    threading.Thread(target=watch, daemon=True).start()
    return reporting


@contextmanager
def _watched(connection: Connection) -> Iterator[None]:
    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not (usual and threading.current_thread() is threading.main_thread()):
        yield
        return
    earlier = signal.set_wakeup_fd(_signal_socket().fileno())
    _busy.append(connection)
    try:
        yield
    finally:
        _busy.remove(connection)
        signal.set_wakeup_fd(earlier)


@contextmanager
def interruptible(connection: Connection) -> Iterator[None]:
    """Lets Ctrl-C stop a long query."""
    with python_errors(), _watched(connection):
        yield


@contextmanager
def python_errors() -> Iterator[None]:
    """Turns DuckDB's reports of Ctrl-C and of a full disk into Python's. Any call can give them."""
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
    try:
        with new_connection(scratch / "spill", memory) as connection, interruptible(connection):
            yield connection
    except duckdb.OutOfMemoryException as error:
        raise ParvecError(
            "this step needs more memory than it was given",
            "the store is as its last commit left it; an ingest takes more with --memory",
        ) from error


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def parquet(paths: Iterable[Path]) -> str:
    """SQL that reads exactly these files."""
    listed = ", ".join(quoted(literal_path(path)) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning := false)"
