"""`Result`: what a statement gave."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Self

import polars as pl
import pyarrow as pa

from parvec.engine.engine import Answer
from parvec.engine.session_lock import SessionLock
from parvec.engine.streams import Stream
from parvec.errors import ParvecError
from parvec.output.formats import write_rows
from parvec.output.rows import Rows, to_frame
from parvec.output.screen import text_lines
from parvec.progress import Listener, Progress, listening
from parvec.query.sql import render


class Result:
    """A short result is all here. A long one `streams`: it can be read once, or kept by `rows`."""

    def __init__(
        self, answer: Answer, session_lock: SessionLock | None, listener: Listener
    ) -> None:
        self._answer, self._session_lock = answer, session_lock
        self._rows = answer.rows or Rows(pa.schema([]), [])
        self.notes: list[str] = listener.notes
        self.columns: list[str] = self._rows.schema.names  # none if the statement gives no rows
        rest = iter(self._rows.batches)
        self._held = list(islice(rest, 2))  # most errors come now, before any output
        self._stream: Stream | None = None
        self._used_up = False
        if session_lock and len(self._held) > 1 and rest is self._rows.batches:  # not a list
            self._stream = Stream(self._rows.schema, rest, session_lock, listener)
        else:
            self._held += rest

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        """Any rows, to be shown or written as a statement's are."""
        return cls(Answer(Rows.of(frame), ""), None, Listener())

    def __repr__(self) -> str:
        return f"<parvec.Result: {', '.join(self.columns) or 'no rows'}>"

    @property
    def streams(self) -> bool:
        return self._stream is not None

    @property
    def is_ranking(self) -> bool:
        """Whether it is of PARAPHRASE or RANK."""
        return self._answer.ranking is not None

    @property
    def verb(self) -> str | None:
        """The statement's first word, in capitals; None for SQL."""
        return self._rows.verb

    @property
    def into(self) -> str | None:
        """The name after INTO, in a confined session, which writes no file but gives the rows."""
        return self._answer.into

    @cached_property
    def sql(self) -> str:
        """SQL that gives the same rows."""
        sql = self._answer.sql
        return sql if isinstance(sql, str) else render(sql)

    @cached_property
    def rows(self) -> pl.DataFrame:
        self._held, self._stream = list(self._read().batches), None
        self._used_up = False
        return self._read().frame()

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows, some thousands at a time."""
        return (to_frame(pa.Table.from_batches([batch])) for batch in self._read().batches)

    def head(self, count: int) -> Self:
        """The first rows, as a result of their own. This one can still be read whole."""
        self._check_unread()
        while self._stream and sum(map(len, self._held)) < count:
            if (batch := next(self._stream, None)) is None:
                break
            self._held.append(batch)
        table = pa.Table.from_batches(self._held, self._rows.schema).slice(0, count)
        rows = replace(self._rows, batches=table.combine_chunks().to_batches())
        return type(self)(
            replace(self._answer, rows=rows), self._session_lock, Listener(self.notes)
        )

    def why(self, word: str) -> pl.DataFrame:
        """The lines behind a word of a paraphrase, each with its `share` of the score."""
        with self._session().asking() as engine:
            return engine.why(self._answer.ranking, word)

    def text(
        self, format: str = "table", *, width: int | None = None, colour: bool = False
    ) -> Iterator[str]:
        """The rows as text. With a `width`, it is for a terminal: cut to fit, and safe to print."""
        return text_lines(self._read(), format, width, colour)

    def write(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        progress: Callable[[Progress], object] | None = None,
    ) -> int:
        """Writes a file or a chart, as INTO does, and returns the number of rows."""
        with listening(Listener(self.notes, on_progress=progress)):
            return write_rows(self._read(), os.fspath(path), format)

    def close(self) -> None:
        """Gives up the rows of a long result that have not been read."""
        if self._stream:
            self._stream.close()

    def _session(self) -> SessionLock:
        if self._session_lock is None:
            raise ParvecError("there is no paraphrase to explain", "these rows are no statement's")
        return self._session_lock

    def _check_unread(self) -> None:
        if self._used_up:
            raise ParvecError("a long result can be read once", "keep its `rows`, or ask again")

    def _read(self) -> Rows:
        self._check_unread()
        self._used_up = self.streams
        return replace(self._rows, batches=chain(self._held, self._stream or ()))
