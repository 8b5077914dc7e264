"""The one path from a question to its answer."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa

from parvec.engine import notes, sql_errors
from parvec.engine.info import provenance
from parvec.engine.ledger import Overtaken
from parvec.engine.operations import Operations
from parvec.engine.periods import groups_of
from parvec.engine.rankings import Rankings
from parvec.engine.resolver import Resolver
from parvec.engine.result_views import ResultViews
from parvec.engine.statements.handlers import handle
from parvec.errors import ParvecError, at
from parvec.output.destination import checked
from parvec.output.formats import check_format, write_rows
from parvec.output.rows import Rows
from parvec.progress import counted, log, without_notes
from parvec.query.plan import Plan
from parvec.query.ranking import Ranking, lines_behind
from parvec.query.scanner import Piece, bind, unquote
from parvec.query.sql import Sql, fill, render
from parvec.query.statements import parse_statement
from parvec.query.syntax import Statement, Target, Typed
from parvec.store.confinement import check_query
from parvec.store.database import FULL_ACCESS, Access, Database, Parameters
from parvec.store.engine import interruptible

_BATCH_ROWS = 50_000
_GIVE_ROWS = ("SELECT", "EXPLAIN", "PRAGMA", "CALL", "EXECUTE")
_CREATE_TABLE = re.compile(r"(?i)\bcreate\s+(or\s+replace\s+)?(temp(orary)?\s+)?table\b")
_HAS_OWN_TABLE = """SELECT count(*) > 0 FROM duckdb_tables()
    WHERE database_name IN ('memory', 'temp') AND table_name[1] <> '_'"""
_OF_SENSES = {"inventory", "senses", "context_senses"}
_DEFINITIONS = {"view", "macro", "function", "prepare"}
_COPY_TO = re.compile(r"(?is)^(?:copy\b.*\bto|export\s+database)\s*('(?:[^']|'')*')")


@dataclass(frozen=True)
class Answer:
    """`rows` is None if the statement gives none, or wrote them to a file."""

    rows: Rows | None
    sql: Sql | str  # what gives the same rows again; a tree is rendered only if it is wanted
    ranking: Ranking | None = None
    into: str | None = None  # the file that a confined session was asked for, and did not write


class Engine:
    """An open store. It is not safe across threads."""

    def __init__(self, folder: Path, device: str | None, access: Access = FULL_ACCESS) -> None:
        try:
            self.database = Database(folder, access=access)
        except duckdb.Error as error:
            reason = sql_errors.explain(error, "", []).reason
            raise ParvecError(
                f"the store at {folder} is damaged ({reason})", "run `parvec check`"
            ) from error
        self.device = device
        self.operations = operations = Operations(self.database, device)
        self.cache, self.calls, self.vector_provider = (
            operations.cache,
            operations.calls,
            operations.vector_provider,
        )
        self.resolver = Resolver(operations)
        self.rankings = Rankings(self.database, self.cache, self.calls, self.vector_provider)
        self.result_views = ResultViews(self.database)
        self._may_hide_senses = False  # any SQL may read them, through a definition of the user's
        self._may_be_undone = False  # the temporary tables and macros, by the user's ROLLBACK
        self._has_said_tables_end = False
        self._reader: pa.RecordBatchReader | None = None

    def end_result(self) -> None:
        """DuckDB runs no query while the rows of another are being read."""
        if self._reader is not None:
            self._reader.close()
            self._reader = None

    def refresh(self) -> bool:
        """Moves to the newest commit; returns whether there was one."""
        with self.explained():
            if self._may_be_undone:
                self.database.redefine()
                self._may_be_undone = False
            is_new = self.database.refresh()
            self.operations.ledger.refresh()
            return is_new

    @contextmanager
    def explained(self, sql: str = "", typed: Sequence[Typed] = ()) -> Iterator[None]:
        """Words DuckDB's errors in terms of what the user `typed`."""
        self.calls.failure = None
        try:
            with interruptible(self.database.connection):
                yield
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            if (failure := self.calls.failure) is not None:
                raise failure from None
            if "INTERRUPT" in str(error)[:60].upper():  # as Arrow passes it on
                raise KeyboardInterrupt from None
            raise sql_errors.explain(error, sql, list(typed)) from error

    def run(self, piece: Piece, parameters: Parameters = None) -> Answer:
        """The answer's rows must be read before the next statement is run."""
        if piece.verb is None:
            return self._retried(lambda: self._run_sql(piece.text, parameters))
        if parameters is None:
            return self.ask(parse_statement(piece.text, piece.verb), piece.text)
        text = bind(piece.text, parameters)
        try:
            return self.ask(parse_statement(text, piece.verb), text)
        except ParvecError as error:
            error.span = None  # it would point into text that the user never saw
            raise

    def ask(self, statement: Statement, text: str = "") -> Answer:
        while True:
            with suppress(Overtaken):
                return self._retried(lambda: self._run_statement(statement, text))

    def why(self, ranking: Ranking | None, typed: str) -> pl.DataFrame:
        """The lines that gave a word its score in a ranking, with each one's share."""
        self.refresh()
        with self.explained():
            word = self.resolver.word(Target(typed))
            if ranking is None or (query := lines_behind(ranking, word)) is None:
                raise ParvecError(
                    "there is no paraphrase to explain", "first ask PARAPHRASE or RANK, of contexts"
                )
            self.vector_provider.ensure_vectors(ranking.question.headword.targets)
            self.database.load()
            lines = self.database.frame(render(query))
        if lines.is_empty():
            raise ParvecError(f'no line gives "{word}" a score in that paraphrase')
        return lines

    def _retried(self, attempt: Callable[[], Answer]) -> Answer:
        """A file can vanish under a reader whose commit is old, so a failure is tried once more."""
        self.refresh()
        try:
            return attempt()
        except ParvecError as error:
            if not (isinstance(error.__cause__, duckdb.IOException) or "damaged" in error.reason):
                raise
            if not self.refresh():
                self.database.verify(self.database.manifest)
                raise
        return attempt()

    def _run_sql(self, sql: str, parameters: Parameters) -> Answer:
        typed = [Typed(sql, (0, len(sql)))]
        with self.explained(sql, typed):
            connection = self.database.connection
            if self.database.access.confined:
                check_query(connection, sql)
            _check_destination(sql)
            kinds = [statement.type.name for statement in connection.extract_statements(sql)]
            if "TRANSACTION" in kinds:  # even a COMMIT can end in a rollback
                self._may_be_undone = True
            else:
                self.database.load()
            words = set(re.findall(r"\w+", sql.lower()))
            if {"contexts", "pos"} <= words:
                self.resolver.warn_if_untagged()
            if "TRANSACTION" not in kinds:
                self._update_senses(words)
            relation = connection.sql(sql, params=parameters)
            if "CREATE" in kinds and _CREATE_TABLE.search(sql):
                self._note_table()
            if relation is None or not (kinds[-1] in _GIVE_ROWS or "returning" in sql.lower()):
                return Answer(None, sql)
            rows = self._streamed(relation, sql, typed)
        rows.verb = "EXPLAIN" if rows.schema.names == ["explain_key", "explain_value"] else None
        return Answer(rows, sql)

    def _update_senses(self, words: set[str]) -> None:
        """For SQL that has these words. A step whose senses could not be stored then is followed now."""
        names_them = bool(words & _OF_SENSES)
        self._may_hide_senses |= names_them and bool(words & _DEFINITIONS)
        if self.operations.ledger.headwords and (names_them or self._may_hide_senses):
            with without_notes():
                for name, k in self.operations.inventories.outdated():
                    lemma = self.operations.headwords.named(name)
                    if lemma.targets and len(self.operations.populations.of_headword(lemma)):
                        self.operations.inventories.of(lemma, k)

    def _note_table(self) -> None:
        if not self._has_said_tables_end and self.database.value(_HAS_OWN_TABLE):
            self._has_said_tables_end = True
            log.info(
                "a table made in SQL ends with this session; to keep it, write it to a file with "
                "COPY, and to keep the senses of lines, use LABEL"
            )

    def _streamed(self, relation: duckdb.DuckDBPyRelation, sql: str, typed: list[Typed]) -> Rows:
        reader = self._reader = relation.to_arrow_reader(_BATCH_ROWS)

        def read() -> pa.RecordBatch | None:
            with self.explained(sql, typed):
                return next(reader, None)

        return Rows(reader.schema, iter(read, None))

    def _run_statement(self, statement: Statement, text: str) -> Answer:
        confined = self.database.access.confined
        if statement.into:
            with at(statement.into.span):
                check_format(statement.into.text)
                if not confined:
                    checked(statement.into.text)
        with self.explained(typed=statement.sql):
            plan = handle(statement, self.resolver)
        if (
            statement.sql and plan.rows is None
        ):  # the user's mistakes are found before any long work
            with self.explained(sql := render(plan.query), statement.sql):
                self.database.load()
                self.database.connection.sql(sql).columns  # noqa: B018
        with self.explained():
            self._prepare(plan)
            groups = groups_of(statement, self.resolver, self.database)
        if statement.explain:
            rows = Rows.of(pl.DataFrame({"sql": [render(plan.query)]}), "EXPLAIN")
        else:
            rows = self._rows(plan, statement.sql)
            rows.verb, rows.about = statement.verb, provenance(self.database)
            rows.about |= {"Filter": statement.where.text} if statement.where else {}
            rows.language = self.database.manifest.text.language
            rows.has_passages, rows.groups = bool(statement.around), groups
            rows.title = re.sub(r"(?i)\s+into\s*['\"][^'\"]*['\"]", "", text)
        if statement.into is None:
            return Answer(rows, plan.query, plan.ranking)
        if confined:
            return Answer(rows, plan.query, plan.ranking, statement.into.text)
        count = write_rows(rows, statement.into.text)
        log.info("wrote %s to %s", counted(count, "row"), statement.into.text)
        return Answer(None, plan.query, plan.ranking)

    def _prepare(self, plan: Plan) -> None:
        self.vector_provider.ensure_vectors(plan.vectors)
        for targets, lines in plan.drawn:
            ids = fill("SELECT context_id FROM :lines", lines=lines.copy())
            self.vector_provider.ensure_lines(targets, self.operations.frame(ids))

    def _rows(self, plan: Plan, typed: list[Typed]) -> Rows:
        with self.explained(typed=typed):
            if plan.rows is not None:
                return Rows.of(plan.rows)
            if plan.basis:
                notes.note_basis(self.database, self.cache, plan.basis)
            if plan.ranking:
                ((_, frame),) = self.rankings.answers([plan.ranking])
                return Rows.of(self.rankings.with_written(frame))
            self.database.load()
            sql = render(plan.query)
            return self._streamed(self.database.connection.sql(sql), sql, typed)


def _check_destination(sql: str) -> None:
    """COPY must not write inside a store."""
    copy = _COPY_TO.match(sql)
    if copy and "://" not in copy[1] and not Path(unquote(copy[1])).is_dir():
        checked(unquote(copy[1]))
