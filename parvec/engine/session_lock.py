"""How the calls of one session take turns with its engine, and are stopped."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from parvec.engine.engine import Engine
from parvec.errors import Interrupted, ParvecError
from parvec.progress import Listener, current_listener, listening
from parvec.store.damage import blaming_damage
from parvec.store.database import Access
from parvec.store.engine import python_errors

_RETRY_SECONDS = 0.02


class SessionLock:
    def __init__(self, folder: Path, device: str | None, access: Access) -> None:
        self._folder, self._device, self._access = folder, device, access
        self._lock = threading.RLock()
        self._engine: Engine | None = None
        self._closed = False
        self._running: list[Listener] = []
        self._holder: Listener | None = None  # of the engine
        self._holder_lock = threading.Lock()
        # Called before the engine is next used, so that a result still being read loses no rows.
        self.make_way: Callable[[], None] | None = None

    def close(self) -> None:
        with self._lock:
            if self._engine:
                self._engine.database.close()
            self._engine, self._closed, self.make_way = None, True, None

    @contextmanager
    def call(self, listener: Listener | None = None) -> Iterator[Listener]:
        """One call of the session, which fails only with our own error. It takes no lock."""
        if self._closed:
            raise ParvecError("the session is closed")
        if (outer := current_listener()) in self._running:
            assert outer is not None
            yield outer
            return
        listener = listener or Listener()
        self._running.append(listener)
        try:
            with listening(listener), blaming_damage(self._folder), python_errors():
                yield listener
        except KeyboardInterrupt:
            if listener.stopped:
                raise Interrupted from None
            raise
        except BrokenPipeError:
            raise
        except OSError as error:
            place = error.filename or self._folder
            raise ParvecError(f"{place}: {error.strerror or error}") from error
        finally:
            listener.stopped = False
            self._running.remove(listener)

    @contextmanager
    def reading(self, listener: Listener | None = None) -> Iterator[Engine]:
        """A call that has the engine to itself.

        DuckDB is opened on first use, so that a damaged store can still be checked and mended.
        """
        with self._lock, self.call(listener) as holder:
            earlier, self._holder = self._holder, holder
            try:
                self._engine = self._engine or Engine(self._folder, self._device, self._access)
                yield self._engine
            finally:
                with self._holder_lock:
                    self._holder = earlier

    @contextmanager
    def asking(self, listener: Listener | None = None) -> Iterator[Engine]:
        """The same, to run new queries."""
        with self.reading(listener) as engine:
            make_way, self.make_way = self.make_way, None
            if make_way:
                make_way()
            engine.end_result()
            yield engine

    @contextmanager
    def working(self, listener: Listener | None = None) -> Iterator[Engine]:
        """The same, at the newest commit and with DuckDB's errors explained."""
        with self.asking(listener) as engine, engine.explained():
            engine.refresh()
            yield engine

    def interrupt(self) -> None:
        for listener in list(self._running):
            listener.stopped = True
        threading.Thread(target=self._stop_queries, daemon=True).start()

    def _stop_queries(self) -> None:
        """DuckDB forgets an interruption that comes between two queries, so it is repeated."""
        while True:
            with self._holder_lock, suppress(duckdb.Error):
                if not (self._holder and self._holder.stopped):
                    return
                if self._engine:
                    self._engine.database.connection.interrupt()
            time.sleep(_RETRY_SECONDS)
