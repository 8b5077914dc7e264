"""The part of a `Session` that answers questions."""

import os
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import polars as pl

from parvec.engine.arguments import (
    PathLike,
    parameters_of,
    ranker_of,
    source_of,
)
from parvec.engine.info import describe_settings
from parvec.engine.methods import ALL_METHODS
from parvec.errors import ParvecError, unknown
from parvec.ingest.options import check_count
from parvec.output.destination import checked
from parvec.output.formats import check_format
from parvec.progress import Listener, Progress
from parvec.query.scanner import split_script
from parvec.query.settings import as_settings
from parvec.query.statements import VERBS
from parvec.query.syntax import Reference, Statement, Target, Typed
from parvec.result import Result
from parvec.session.opened import Opened

if TYPE_CHECKING:
    from parvec.evaluate.items import Item
    from parvec.evaluate.result_files import Batch

Values = Sequence[Any] | Mapping[str, Any] | None
Items = PathLike | pl.DataFrame | Iterable[Mapping[str, Any]]


class QueryMethods(Opened):
    def execute(
        self,
        text: str,
        parameters: Values = None,
        *,
        progress: Callable[[Progress], object] | None = None,
    ) -> Result:
        """Runs statements of either language, and returns the result of the last.

        `parameters` are bound to its ?, $1 or $name. `progress` is called as long work goes on,
        perhaps from other threads.
        """
        return self._execute(text, parameters, Listener(wants_notes=True, on_progress=progress))

    def query(self, text: str, parameters: Values = None) -> pl.DataFrame:
        """The `rows` of `execute`: an empty frame if the statement gives none, or has INTO."""
        with self._session_lock.reading():
            return self._execute(text, parameters, Listener()).rows

    def _execute(self, text: str, parameters: Values, listener: Listener) -> Result:
        bound, pieces = parameters_of(parameters), list(split_script(text, VERBS))
        result = Result.of(pl.DataFrame())
        with self._session_lock.reading(listener):
            for piece in pieces:
                deque(result.batches(), 0)  # an earlier statement's error may come with any row
                try:
                    with self._session_lock.asking() as engine:
                        answer = engine.run(piece, bound if piece is pieces[-1] else None)
                        result = Result(answer, self._session_lock, listener)
                except ParvecError as error:
                    if error.span:
                        error.span = error.span[0] + piece.start, error.span[1] + piece.start
                    raise
        return result

    def keep(self, name: str, result: Result) -> None:
        """Makes a result a view. A long one is closed, and its view runs its query again."""
        result.close()
        with self._session_lock.working() as engine:
            if result.streams:
                engine.result_views.query(name, result.sql)
            else:
                engine.result_views.rows(name, result._read().table())

    def paraphrase(
        self,
        word: str,
        sentence: str | int | None = None,
        *,
        top: int = 10,
        using: str | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """PARAPHRASE: the `word`, `score` and `written` of the best paraphrases.

        `sentence` may be the id of a stored context; without one, the word is out of context.
        """
        check_count("top", top)
        statement = Statement(
            "PARAPHRASE", targets=[Target(word)], top=top, settings=as_settings(settings)
        )
        statement.using = Typed(using) if using else None
        statement.contexts = [] if sentence is None else [_reference(sentence)]
        return self._ask(statement)

    def senses(
        self,
        word: str,
        sentence: str | int | None = None,
        *,
        lemma: bool = False,
        by: str | None = None,
        where: str | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """SENSES: a row for each sense of a word, or with `lemma` of all its forms.

        `by` and `where` are SQL, as in the statement. With a `sentence`, the shares are that use's.
        """
        statement = _about("SENSES", word, lemma, by, where, settings)
        statement.contexts = [] if sentence is None else [_reference(sentence)]
        return self._ask(statement)

    def change(
        self,
        word: str,
        by: str,
        *,
        lemma: bool = False,
        against: str | None = None,
        where: str | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """CHANGE: a row for each bucket of `by`, set against the rest, the "previous" or a condition."""
        statement = _about("CHANGE", word, lemma, by, where, settings)
        statement.against = Typed(against) if against else None
        return self._ask(statement)

    def _ask(self, statement: Statement) -> pl.DataFrame:
        with self._session_lock.asking() as engine:
            rows = engine.ask(statement).rows
            assert rows is not None
            return rows.frame()

    def similarity_many(self, pairs: Items, *, encoding: str | None = None) -> pl.DataFrame:
        """The `id`, `score` and `same` of SIMILARITY, for a word in each of many pairs of sentences.

        `pairs` is a file, or rows with `word`, `first`, `second` and perhaps `id`.
        """
        from parvec.engine.use_pairs import read_pairs, similarities

        with self._session_lock.working() as engine:
            if isinstance(pairs, str | os.PathLike):
                pairs = read_pairs(source_of(pairs, encoding))
            return similarities(
                engine, pairs.to_dicts() if isinstance(pairs, pl.DataFrame) else pairs
            )

    def tag(
        self, items: Items, *, encoding: str | None = None, skip_bad: bool = False
    ) -> pl.DataFrame:
        """The `id`, `sense_id`, `name` and `confidence` of each item, as in `paraphrase_many`."""
        from parvec.engine.tagging import tag

        with self._session_lock.working() as engine:
            found = _items(items, encoding)
            requests = [i if isinstance(i, ParvecError) else i.request() for i in found]
            return tag(engine, requests, bool(skip_bad))

    def paraphrase_many(
        self,
        items: Items,
        *,
        top: int = 10,
        using: str | None = None,
        encoding: str | None = None,
        skip_bad: bool = False,
        **settings: Any,
    ) -> pl.DataFrame:
        """The `id`, `rank`, `word`, `score` and `written` of each item's best paraphrases.

        `items` is a file, or rows with `word`, `sentence` and perhaps `id` and `offset`. All are
        checked first; with `skip_bad`, the bad ones are named in warnings and left out.
        """
        with self._batch(items, top, using, encoding, skip_bad, settings) as batch:
            return batch.rows()

    def paraphrase_lines(
        self,
        items: Items,
        format: str,
        *,
        top: int = 10,
        using: str | None = None,
        encoding: str | None = None,
        skip_bad: bool = False,
        **settings: Any,
    ) -> list[str]:
        """The same as the lines of a result file: "parvecs", or SemEval's "best" or "oot"."""
        with self._batch(items, top, using, encoding, skip_bad, settings) as batch:
            return batch.lines(format)

    @contextmanager
    def _batch(
        self,
        items: Items,
        top: int,
        using: str | None,
        encoding: str | None,
        skip_bad: bool,
        settings: Mapping[str, Any],
    ) -> Iterator["Batch"]:
        from parvec.evaluate.result_files import Batch

        check_count("top", top)
        ranker = ranker_of(using, settings)
        with self._session_lock.working() as engine:
            yield Batch(engine, _items(items, encoding), ranker, top, bool(skip_bad))

    def complete(self, prefix: str, *, top: int = 30) -> list[str]:
        """The corpus's commonest words that start as `prefix` does."""
        with self._session_lock.working() as engine:
            rows = engine.database.rows(
                """SELECT _word FROM _words WHERE _count > 0 AND starts_with(_word, ?)
                ORDER BY _count DESC, _word LIMIT ?""",
                [engine.calls.reader.tokenizer.word(prefix), top],
            )
        return [word for (word,) in rows]

    def tokenize(self, text: str) -> pl.DataFrame:
        """Each token's `word`, and its `start` and `end` in the text's composed form (NFC)."""
        with self._session_lock.working() as engine:
            tokens = engine.calls.reader.split(unicodedata.normalize("NFC", text))
        return pl.DataFrame(
            [(token.form, token.start, token.end) for token in tokens],
            {"word": pl.String, "start": pl.Int64, "end": pl.Int64},
            orient="row",
        )

    def settings(self) -> pl.DataFrame:
        """Each `setting` of WITH, with its `default` in this store and its `meaning`."""
        with self._session_lock.working() as engine:
            return describe_settings(engine.database)

    def export(
        self,
        table: str,
        output: PathLike,
        *,
        format: str | None = None,
        show: Sequence[str] = (),
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        """Writes a view, or "dictionary", or "lm" (ARPA), or "subvecs" (word2parvec's format).

        `show` has the fields that cite a dictionary's examples.
        """
        from parvec.engine.exporting import export

        fields = [show] if isinstance(show, str) else show
        fields = [name.strip() for names in fields for name in names.split(",") if name.strip()]
        with self._session_lock.working(Listener(on_progress=progress)) as engine:
            export(engine, table.lower(), os.fspath(output), format, fields)

    def evaluate(
        self,
        task: str,
        data: PathLike,
        *,
        using: str | None = None,
        answers: PathLike | None = None,
        vectors: PathLike | None = None,
        dictionary: PathLike | None = None,
        encoding: str | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """The `measure` and `value` rows of a benchmark, as `parvec evaluate` lists them."""
        from parvec.evaluate.evaluation import Evaluation
        from parvec.evaluate.tasks import OWN_SETTINGS, TASKS, evaluate

        if task not in TASKS:
            raise unknown("task", task, TASKS)
        if using and task in OWN_SETTINGS:
            raise ParvecError(f"the {task} task uses no method", "leave out --using")
        ranker = ranker_of(using, settings, ALL_METHODS, OWN_SETTINGS.get(task, ()))
        saved = os.fspath(answers) if answers else None
        if saved:
            check_format(saved)
            checked(saved)
        with self._session_lock.working() as engine:
            given = (source_of(path, encoding) if path else None for path in (vectors, dictionary))
            return evaluate(
                task, Evaluation(engine, source_of(data, encoding), ranker, saved, *given)
            )


def _items(items: Items, encoding: str | None) -> "list[Item | ParvecError]":
    from parvec.evaluate.items import from_rows, gather_items

    if isinstance(items, str | os.PathLike):
        return gather_items(source_of(items, encoding))
    return from_rows(items.to_dicts() if isinstance(items, pl.DataFrame) else items)


def _reference(sentence: str | int) -> Reference:
    return Reference(sentence if isinstance(sentence, str) else int(sentence))


def _about(
    verb: str,
    word: str,
    lemma: bool,
    by: str | None,
    where: str | None,
    settings: Mapping[str, Any],
) -> Statement:
    statement = Statement(verb, targets=[Target(word, lemma=lemma)], settings=as_settings(settings))
    statement.by, statement.where = (Typed(sql) if sql else None for sql in (by, where))
    return statement
