"""The rows of a long result, which stay in DuckDB until they are read."""

import tempfile
import weakref
from collections.abc import Iterator
from typing import Self

import pyarrow as pa

from parvec.engine.session_lock import SessionLock
from parvec.errors import Interrupted, ParvecError
from parvec.progress import Listener


class Stream:
    """A connection has one result at a time. If the session goes on before this one is read, the
    rest of it moves to a temporary file.
    """

    def __init__(
        self,
        schema: pa.Schema,
        batches: Iterator[pa.RecordBatch],
        session_lock: SessionLock,
        listener: Listener,
    ) -> None:
        self._schema, self._batches, self._session_lock, self._listener = (
            schema,
            batches,
            session_lock,
            listener,
        )
        self._failure: ParvecError | None = None
        set_aside = weakref.WeakMethod(self._set_aside)  # a result that nobody keeps is dropped
        session_lock.make_way = lambda: (set_aside() or (lambda: None))()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> pa.RecordBatch:
        with self._session_lock.reading(self._listener):
            if self._failure:
                raise self._failure
            self._failure = Interrupted()  # unless the batch comes whole
            batch = next(self._batches, None)
            self._failure = None
        if batch is None:
            raise StopIteration
        return batch

    def close(self) -> None:
        self._failure = ParvecError("the result is closed")

    def _set_aside(self) -> None:
        if self._failure:
            return
        self._failure = Interrupted()
        file = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the stream
        weakref.finalize(self, file.close)
        try:
            with pa.ipc.new_stream(file, self._schema) as writer:
                for batch in self._batches:
                    writer.write_batch(batch)
        except (ParvecError, OSError) as error:  # this result's fault, not the next statement's
            self._failure = error if isinstance(error, ParvecError) else ParvecError(str(error))
            return
        file.seek(0)
        self._batches, self._failure = iter(pa.ipc.open_stream(file)), None
