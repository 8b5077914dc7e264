"""The part of a `Session` that holds a store open, and describes it."""

from types import TracebackType
from typing import Self

import polars as pl

from parvec.engine.arguments import (
    PathLike,
    store_folder,
)
from parvec.engine.info import describe
from parvec.engine.session_lock import SessionLock
from parvec.jobs import Jobs
from parvec.store.database import Access
from parvec.store.manifest import read_manifest


class Opened:
    def __init__(
        self,
        path: PathLike,
        *,
        device: str | None = None,
        read_only: bool = False,
        confined: bool = False,
    ) -> None:
        self._folder = store_folder(path)
        self._device = device
        self._access = Access(bool(read_only), bool(confined))
        self._session_lock = SessionLock(self._folder, device, self._access)
        with self._session_lock.call():
            read_manifest(self._folder)

    def __repr__(self) -> str:
        return f"parvec.Session({str(self._folder)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def close(self) -> None:
        self._session_lock.close()

    def interrupt(self) -> None:
        """From any thread, makes the calls that are running raise `Interrupted`."""
        self._session_lock.interrupt()

    def info(self) -> pl.DataFrame:
        """The `property` and `value` rows that describe the store."""
        with self._session_lock.call():
            return describe(self._folder)

    def check(self) -> pl.DataFrame:
        """The `file` and `problem` of all damage that is found. No rows means a sound store."""
        from parvec.store.checking import problems

        with self._session_lock.call():
            found = problems(self._folder, Jobs(1).share)
        return pl.DataFrame(found, {"file": pl.String, "problem": pl.String}, orient="row")
