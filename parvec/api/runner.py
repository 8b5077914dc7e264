"""Runs one statement of either language."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

import duckdb
import polars as pl
import pyarrow as pa

from parvec.api import sql_errors
from parvec.api.lookup import StoreLookup, at
from parvec.api.workspace import SCORES, Workspace
from parvec.errors import ParvecError
from parvec.output.destination import checked
from parvec.output.formats import check_format, write_rows
from parvec.output.rows import Rows
from parvec.progress import counted, log
from parvec.query.plan import Plan
from parvec.query.scanner import Piece, bind, unquote
from parvec.query.sql import fill, render
from parvec.query.statements import compile_statement, parse_statement
from parvec.query.syntax import Statement, Target, Typed
from parvec.store.database import Parameters
from parvec.store.engine import interruptible

FEW_CONTEXTS = 20
THIN_DOCUMENTS = 3
_BATCH_ROWS = 50_000
_COPY_TO = re.compile(r"(?is)^(?:copy\b.*\bto|export\s+database)\s*('(?:[^']|'')*')")


@dataclass
class Result:
    """`rows` is None if the statement gives none, or wrote them to a file."""

    rows: Rows | None
    sql: str | None = None  # what gives the same rows again
    plan: Plan | None = None


class Runner:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.database = workspace.database

    @classmethod
    def open(cls, folder: Path, device: str | None) -> Self:
        try:
            return cls(Workspace(folder, device))
        except duckdb.Error as error:
            reason = sql_errors.explain(error, "", []).reason
            raise ParvecError(
                f"the store at {folder} is damaged ({reason})", "run `parvec check`"
            ) from error

    def run(self, piece: Piece, parameters: Parameters = None) -> Result:
        """The result's rows must be read before the next statement is run."""
        if piece.verb is None:
            return self._retried(lambda: self._sql(piece.text, parameters))
        if parameters is None:
            return self.run_statement(parse_statement(piece.text, piece.verb), piece.text)
        text = bind(piece.text, parameters)
        try:
            return self.run_statement(parse_statement(text, piece.verb), text)
        except ParvecError as error:
            error.span = None  # it would point into text that the user never saw
            raise

    def run_statement(self, statement: Statement, text: str = "") -> Result:
        return self._retried(lambda: self._ours(statement, text))

    def _retried(self, attempt: Callable[[], Result]) -> Result:
        """A file can vanish under a reader whose commit is old, so a failure is tried once more."""
        with self.explained():
            self.workspace.refresh()
        try:
            return attempt()
        except ParvecError as error:
            if not (isinstance(error.__cause__, duckdb.IOException) or "damaged" in error.reason):
                raise
            if not self.workspace.refresh():
                self.database.verify(self.database.manifest)
                raise
        return attempt()

    @contextmanager
    def explained(self, sql: str = "", typed: list[Typed] | None = None) -> Iterator[None]:
        self.workspace.failure = None
        try:
            with interruptible(self.database.connection):
                yield
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            if (failure := self.workspace.failure) is not None:
                raise failure from None
            if "INTERRUPT" in str(error)[:60].upper():  # as Arrow passes it on
                raise KeyboardInterrupt from None
            raise sql_errors.explain(error, sql, typed or []) from error

    def _sql(self, sql: str, parameters: Parameters) -> Result:
        if (
            (copy := _COPY_TO.match(sql))
            and "://" not in copy[1]
            and not Path(unquote(copy[1])).is_dir()
        ):
            checked(unquote(copy[1]))
        typed = [Typed(sql, (0, len(sql)))]
        with self.explained(sql, typed):
            self.database.load()
            relation = self.database.connection.sql(sql, params=parameters)
            if relation is None or not self._gives_rows(sql):
                return Result(None)
            reader = relation.to_arrow_reader(_BATCH_ROWS)
        rows = self._streamed(reader, sql, typed)
        rows.verb = "EXPLAIN" if rows.schema.names == ["explain_key", "explain_value"] else None
        return Result(rows, sql)

    def _gives_rows(self, sql: str) -> bool:
        kind = self.database.connection.extract_statements(sql)[-1].type.name
        return (
            kind in ("SELECT", "EXPLAIN", "PRAGMA", "CALL", "EXECUTE") or "returning" in sql.lower()
        )

    def _streamed(self, reader: pa.RecordBatchReader, sql: str, typed: list[Typed]) -> Rows:
        def read() -> pa.RecordBatch | None:
            with self.explained(sql, typed):
                return next(reader, None)

        rest = iter(read, None)
        first = list(islice(rest, 1))  # most errors come now, before any output
        return Rows(reader.schema, chain(first, rest))

    def _ours(self, statement: Statement, text: str) -> Result:
        if statement.into:
            with at(statement.into.span):
                check_format(statement.into.text)
                checked(statement.into.text)
        with self.explained():
            plan = compile_statement(statement, StoreLookup(self.workspace))
        sql = render(plan.query)
        with self.explained(sql, statement.sql):
            if statement.sql:  # the user's mistakes are found before any long work
                self.database.load()
                self.database.connection.sql(sql).columns  # noqa: B018
        with self.explained():
            self._prepare(plan)
        if statement.explain:
            rows = Rows.of(pl.DataFrame({"sql": [sql]}), "EXPLAIN")
        else:
            rows = self._rows(statement, plan, sql)
            rows.verb, rows.title = (
                statement.verb,
                re.sub(r"(?i)\s+into\s*['\"][^'\"]*['\"]", "", text),
            )
        if statement.into is None:
            return Result(rows, None if statement.explain else sql, plan)
        count = write_rows(rows, statement.into.text)
        log.info("wrote %s to %s", counted(count, "row"), statement.into.text)
        return Result(None, plan=plan)

    def _prepare(self, plan: Plan) -> None:
        def load() -> None:
            if plan.scripts:
                self.database.load()

        load()
        listed = self.database.rows(render(plan.vectors_of)) if plan.vectors_of else []
        self.workspace.ensure_vectors([*plan.vectors, *(word for (word,) in listed)])
        if plan.senses:
            from parvec.learning.word_senses import ensure_senses

            ensure_senses(self.database, plan.senses[0].targets, plan.senses[1])
            self.workspace.refresh()
        load()

    def _rows(self, statement: Statement, plan: Plan, sql: str) -> Rows:
        if plan.hot_query is not None:
            with self.explained():
                self.workspace.heat(plan.hot)
            sql = render(plan.hot_query)
        with self.explained(sql, statement.sql):
            self._note_basis(plan)
            if statement.verb == "CONTEXTS":
                reader = self.database.connection.sql(sql).to_arrow_reader(_BATCH_ROWS)
                return self._streamed(reader, sql, statement.sql)
            if plan.hot_query is not None:  # as tuples, because an Arrow result is planned twice
                return Rows.of(pl.DataFrame(self.database.rows(sql), SCORES, orient="row"))
            table = self.database.table(sql)
        if statement.verb == "CHANGE":
            _warn_of_thin(pl.DataFrame(table))
        return Rows.of(table)

    def _note_basis(self, plan: Plan) -> None:
        if plan.basis is None or not log.isEnabledFor(logging.INFO):
            return
        sql = render(plan.basis())
        used, stored, occurring = self.workspace.remember(sql, lambda: self.database.rows(sql)[0])
        if not occurring:
            log.info("no line matches")
        elif used < occurring:
            why = " (the others lack their own word: see `reliable`)" if stored == occurring else ""
            log.info("rests on %s of %s%s", f"{used:,}", counted(occurring, "context"), why)
        elif used < FEW_CONTEXTS:
            log.info("rests on only %s", counted(used, "context"))

    def why(self, plan: Plan | None, typed: str) -> Result:
        """The lines that gave a word its score in a ranking, with each one's share."""
        if plan is None or plan.parts is None or plan.headword is None:
            raise ParvecError(
                "there is no paraphrase to explain", "first ask PARAPHRASE or RANK, of contexts"
            )
        with self.explained():
            self.workspace.refresh()
            self.database.load()
            word = StoreLookup(self.workspace).word(Target(typed))
            query = fill(
                """WITH _giving AS MATERIALIZED (
                    SELECT _context, sum(_part) AS _part FROM :parts JOIN _fillers USING (_filler)
                    WHERE _part > 0 AND (_word = :word OR (:lemmas AND _lemma = :word)) GROUP BY _context)
                SELECT _context AS context_id, _part / sum(_part) OVER () AS share, coalesce(before, '') AS before,
                    coalesce(target, '') AS target,
                    CASE WHEN _context IS NULL THEN '(the sentence that you gave)' ELSE coalesce(after, '') END AS after
                FROM _giving LEFT JOIN _lines(:headword, TRUE, among := (SELECT list(_context) FROM _giving))
                    ON context_id = _context
                ORDER BY share DESC, _context""",
                parts=plan.parts(),
                word=word,
                lemmas=plan.as_lemmas,
                headword=plan.headword.argument,
            )
            table = self.database.table(sql := render(query))
        if not len(table):
            raise ParvecError(f'no line gives "{word}" a score in the last paraphrase')
        return Result(Rows.of(table), sql)


def _warn_of_thin(buckets: pl.DataFrame) -> None:
    thin = buckets.filter(
        (pl.col("contexts") < FEW_CONTEXTS) | (pl.col("documents") < THIN_DOCUMENTS)
    )
    if len(thin):
        log.warning(
            "thin buckets, with under %d contexts or %d documents: %s; their distances are mostly noise",
            FEW_CONTEXTS,
            THIN_DOCUMENTS,
            ", ".join(map(str, thin["bucket"][:10])) + (", ..." if len(thin) > 10 else ""),
        )
