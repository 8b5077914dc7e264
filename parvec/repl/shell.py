"""Runs what is typed or piped: statements, and commands that start with a dot."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import pyarrow as pa

from parvec.api.runner import Result
from parvec.api.session import Session
from parvec.errors import ParvecError
from parvec.output.rows import Rows, unique_names
from parvec.progress import counted, log
from parvec.query.plan import Plan
from parvec.query.scanner import Piece, next_piece, skip_gap
from parvec.query.statements import VERBS
from parvec.repl.display import show
from parvec.repl.terminal import Stopped, draw_error, say
from parvec.text.files import Source

MOST_ROWS = 10_000  # that the REPL shows of one result
_DEEPEST_READ = 20
_STARTS_STATEMENT = re.compile(
    rf"(?i)\n[ \t]*(?:\.[a-z]|(?:explain\s+)?(?:{'|'.join(VERBS)}|select|from)\s)"
)


class Shell:
    def __init__(
        self, store: str | Path, device: str | None = None, interactive: bool = False
    ) -> None:
        self.session = Session(store, device=device)
        self.device = device
        self.interactive = interactive
        self.mode: str | None = None
        self.output: str | None = None  # a file for the one result of a script
        self.timer = False
        self.last: Rows | None = None  # its verb and title; the rows are in the view `last`
        self.ranking: Plan | None = None
        self._last_sql: str | None = None  # what `last` stands for, if it was too long to keep
        self._depth = 0

    def open(self, store: str) -> None:
        session = Session(store, device=self.device)
        self.session.close()
        self.session, self.last, self.ranking, self._last_sql = session, None, None, None

    def run_file(self, source: Source) -> None:
        if self._depth >= _DEEPEST_READ:
            raise ParvecError(f".read is nested over {_DEEPEST_READ} deep")
        with source.text() as stream:
            script = stream.read()
        self._depth += 1
        try:
            self.run(script, source.name)
        finally:
            self._depth -= 1

    def run(self, script: str, place: str | None = None) -> None:
        """Stops at the first error. A command takes one line; so does one of our statements, if
        the next line starts another statement.
        """
        from parvec.repl.commands import run_command

        position = 0
        while (position := skip_gap(script, position)) < len(script):
            with self.failing(script, position, place):
                if script[position] == ".":
                    line = script[position:].partition("\n")[0]
                    position += len(line)
                    run_command(self, line)
                else:
                    piece, position = line_or_statement(script, position)
                    self.statement(piece)

    @contextmanager
    def failing(self, script: str, start: int, place: str | None) -> Iterator[None]:
        try:
            yield
        except ParvecError as error:
            error.span = error.span and (error.span[0] + start, error.span[1] + start)
            draw_error(error, script, place)
            raise Stopped from error

    def statement(self, piece: Piece) -> None:
        started = time.perf_counter()
        with self.session._run(piece) as result:
            if result.plan and result.plan.headword:
                self.ranking = result.plan
            self.present(result)
        if self.timer:
            say(f"time: {time.perf_counter() - started:.3f} s")

    def present(self, result: Result) -> None:
        """Shows a result, and makes it `last`."""
        if (rows := result.rows) is None:
            return
        if self.output:
            if self.last is not None:
                raise ParvecError(
                    "--output holds one result, and this is a second",
                    "give each statement its own INTO",
                )
            show(rows, self.mode, self.output)
            self.last = rows
            return
        batches, head, count = iter(rows.batches), [], 0
        for batch in batches:
            head.append(batch)
            if (count := count + len(batch)) > MOST_ROWS:
                break
        table = pa.Table.from_batches(head, rows.schema)
        whole = count <= MOST_ROWS
        if self.interactive or whole:
            self._remember(rows, table if whole else None, result.sql)
            show(Rows.of(table.slice(0, MOST_ROWS), rows.verb), self.mode, paged=self.interactive)
        else:
            rest = (batch for part in (head, batches) for batch in part)
            show(Rows(rows.schema, rest, rows.verb), self.mode)
            self._remember(rows, None, result.sql)
        if self.interactive and not whole:
            log.info(
                "these are the first %s; `last` and .export have them all",
                counted(MOST_ROWS, "row"),
            )
        elif self.interactive and not count:
            log.info("no rows")

    def _remember(self, rows: Rows, table: pa.Table | None, sql: str | None) -> None:
        with (
            self.session._running() as runner,
            suppress(duckdb.Error),
        ):  # not every result can be a view
            connection = runner.database.connection
            if table is not None:
                connection.register(
                    "_last_rows", table.rename_columns(unique_names(table.column_names))
                )
                sql, self._last_sql = "FROM _last_rows", None
            else:  # too long to keep, so the query is run again; it may itself read `last`
                earlier = self._last_sql or "FROM _last_rows"
                reads_last = self.last is not None and re.search(r"(?i)\blast\b", sql or "")
                sql = self._last_sql = (
                    f"WITH last AS ({earlier}\n) FROM ({sql}\n)" if reads_last else sql
                )
            connection.execute(f"CREATE OR REPLACE TEMP VIEW last AS {sql}")
        self.last = Rows(rows.schema, [], rows.verb, rows.title)


def line_or_statement(script: str, position: int) -> tuple[Piece, int]:
    """The statement that starts here, and where it ends."""
    piece, end = next_piece(script, position, VERBS)
    for boundary in _STARTS_STATEMENT.finditer(piece.text) if piece.verb else ():
        shorter, _ = next_piece(script[: position + boundary.start()], position, VERBS)
        if not shorter.open:
            return shorter, position + boundary.start()
    return piece, end
