"""`Session`: a store, open for questions and for adding to."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import polars as pl

from parvec.api.arguments import PathLike, items_of, method_of, paths_of, source_of, words_of
from parvec.api.info import describe
from parvec.api.runner import Result, Runner
from parvec.api.workspace import Workspace
from parvec.errors import ParvecError, UsageError, unknown
from parvec.ingest.options import IngestOptions, check_count, parse_memory
from parvec.jobs import Jobs, cores, open_jobs
from parvec.output.destination import checked, whole_file
from parvec.output.formats import check_format, write_rows
from parvec.query.scanner import Piece, split_script
from parvec.query.settings import as_settings
from parvec.query.statements import VERBS
from parvec.query.syntax import Reference, Statement, Target, Typed
from parvec.store.damage import blaming_damage
from parvec.store.manifest import MANIFEST, read_manifest
from parvec.store.writer import writing

VIEWS = ("documents", "sentences", "words", "contexts", "substitutes", "senses")


def store_folder(path: PathLike | None) -> Path:
    given = os.environ.get("PARVEC_STORE") or "parvec-store" if path is None else path
    return Path(os.path.expanduser(given)).resolve()


def connect(
    path: PathLike | None = None, *, create: bool = False, device: str | None = None
) -> "Session":
    """Opens the store at `path` (by default $PARVEC_STORE, else ./parvec-store).

    With `create`, an empty store is made if there is none. `device` is where a masked language
    model runs, such as "cpu" or "cuda"; by default it is a GPU if there is one.
    """
    folder = store_folder(path)
    if create and not (folder / MANIFEST).exists():
        with writing(folder, create=True):
            pass
    return Session(folder, device=device)


class Session:
    """Every statement sees the store's latest commit. Threads may share a session, and take turns.

    Nothing is printed: notes and warnings go to the "parvec" logger.
    """

    def __init__(self, path: PathLike, *, device: str | None = None) -> None:
        self._folder = store_folder(path)
        self._device = device
        self._lock = threading.RLock()
        self._opened: Runner | None = None
        self._closed = False
        with self._turn():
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
        with self._lock:
            if self._opened:
                self._opened.database.close()
            self._opened, self._closed = None, True

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if self._closed:
            raise ParvecError("the session is closed")
        try:
            with blaming_damage(self._folder):
                yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise ParvecError(
                f"{error.filename or self._folder}: {error.strerror or error}"
            ) from error

    @contextmanager
    def _running(self) -> Iterator[Runner]:
        """DuckDB is opened on first use, so that a damaged store can still be checked and mended."""
        with self._lock, self._turn():
            if self._opened is None:
                self._opened = Runner.open(self._folder, self._device)
            yield self._opened

    @contextmanager
    def _working(self) -> Iterator[Workspace]:
        with self._running() as runner, runner.explained():
            runner.workspace.refresh()
            yield runner.workspace

    @contextmanager
    def _run(self, piece: Piece, parameters: Any = None) -> Iterator[Result]:
        with self._running() as runner:
            yield runner.run(piece, parameters)

    def query(
        self, text: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None
    ) -> pl.DataFrame:
        """Runs statements of either language, and returns the rows of the last.

        `parameters` are bound to its ?, $1 or $name. A statement that gives no rows, or writes
        them with INTO, returns an empty frame.
        """
        if isinstance(parameters, str):
            raise UsageError("parameters must be a list or a dict", "put the value in a list")
        bound = (
            dict(parameters) if isinstance(parameters, Mapping) else parameters and list(parameters)
        )
        pieces, frame = list(split_script(text, VERBS)), pl.DataFrame()
        with self._lock, self._turn():
            for piece in pieces:
                try:
                    with self._run(
                        piece, (bound or None) if piece is pieces[-1] else None
                    ) as result:
                        frame = result.rows.frame() if result.rows else pl.DataFrame()
                except ParvecError as error:
                    error.span = error.span and (
                        error.span[0] + piece.start,
                        error.span[1] + piece.start,
                    )
                    raise
        return frame

    def paraphrase(
        self,
        word: str,
        sentence: str | int | None = None,
        *,
        top: int = 10,
        using: str | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """PARAPHRASE: the `word` and `score` of the best paraphrases.

        `sentence` may be the id of a stored context; without one, the word is out of context.
        """
        check_count("top", top)
        statement = Statement(
            "PARAPHRASE", targets=[Target(word)], top=top, settings=as_settings(settings)
        )
        statement.using = Typed(using) if using else None
        if sentence is not None:
            statement.contexts = [
                Reference(sentence if isinstance(sentence, str) else int(sentence))
            ]
        with self._running() as runner:
            rows = runner.run_statement(statement).rows
            assert rows is not None
            return rows.frame()

    def paraphrase_many(
        self,
        items: PathLike | pl.DataFrame | Iterable[Mapping[str, Any]],
        *,
        top: int = 10,
        using: str | None = None,
        encoding: str | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """The `id`, `rank`, `word` and `score` of each item's best paraphrases.

        `items` is a file, or rows with `word`, `sentence` and perhaps `id` and `offset`.
        """
        from parvec.api.guesses import ranked_rows

        method = method_of(using, settings)
        with self._working() as workspace:
            return ranked_rows(workspace, items_of(items, encoding), method, top)

    def ingest(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        lm: PathLike | None = None,
        contexts: int | None = None,
        words: PathLike | Iterable[str] | None = None,
        lazy: bool | None = None,
        fillers: int | None = None,
        order: int | None = None,
        min_count: int | None = None,
        retrain: bool = False,
        language: str | None = None,
        tokenized: bool | None = None,
        keep_case: bool | None = None,
        input_format: str | None = None,
        layout: str | None = None,
        text_column: str = "text",
        encoding: str | None = None,
        workers: int | None = None,
        memory: int | str | None = None,
        device: str | None = None,
        scheduler: str | None = None,
        metadata: PathLike | None = None,
        on: str | None = None,
        keep_duplicates: bool = False,
        columns: str | Sequence[str] | None = None,
        engine: str | None = None,
    ) -> pl.DataFrame:
        """Adds text, with a model and vectors, and returns `info`. The options are the command's.

        `words` is a file or a list. `lazy=False` is --eager.
        """
        from parvec.ingest.pipeline import ingest

        check_count("workers", workers)
        options = IngestOptions(
            lm=os.fspath(lm) if lm else None,
            contexts=contexts,
            words=words_of(words, encoding),
            lazy=lazy,
            fillers=fillers,
            order=order,
            min_count=min_count,
            retrain=retrain,
            language=language and language.lower(),
            tokenized=tokenized,
            keep_case=keep_case,
            input_format=input_format,
            layout=layout,
            text_column=text_column,
            encoding=encoding,
            device=device or self._device,
            metadata=None if metadata is None else source_of(metadata, encoding),
            on=on,
            keep_duplicates=keep_duplicates,
            columns=columns,
            engine=engine,
        )
        with (
            self._turn(),
            open_jobs(workers, parse_memory(memory), scheduler) as jobs,
            writing(self._folder) as writer,
        ):
            ingest(writer, paths_of(paths), options, jobs)
        return self.info()

    def metadata(
        self, path: PathLike, *, on: str | None = None, encoding: str | None = None
    ) -> pl.DataFrame:
        """Adds or corrects fields of stored documents from a table, and returns `info`.

        Rows are matched to documents by file name, or by the field `on`.
        """
        from parvec.ingest.metadata import add_metadata

        with self._turn(), writing(self._folder) as writer:
            add_metadata(writer, source_of(path, encoding), on, Jobs(1))
        return self.info()

    def import_vectors(
        self, paths: PathLike | Iterable[PathLike], counts: PathLike, *, encoding: str | None = None
    ) -> pl.DataFrame:
        """Adds vectors that other programs made, and returns `info`. `counts` gives the priors."""
        from parvec.interchange.importing import import_vectors

        with self._turn(), writing(self._folder) as writer:
            import_vectors(writer, paths_of(paths), source_of(counts, encoding), Jobs())
        return self.info()

    def export(self, table: str, output: PathLike, *, format: str | None = None) -> None:
        """Writes a view, or "lm" (ARPA), or "subvecs" (word2parvec's format)."""
        from xopen import xopen

        from parvec.interchange.exporting import export_lm, export_subvecs

        writers = {"lm": export_lm, "subvecs": export_subvecs}
        if (table := table.lower()) not in (*VIEWS, *writers):
            raise unknown("table", table, (*VIEWS, *writers))
        if table in VIEWS:
            check_format(os.fspath(output), format)
            with self._run(Piece(f"FROM {table}", 0, None, False, False)) as result:
                assert result.rows is not None
                write_rows(result.rows, os.fspath(output), format)
            return
        with (
            self._working() as workspace,
            whole_file(os.fspath(output)) as draft,
            xopen(draft, "wb", threads=0) as file,
        ):
            writers[table](workspace.database, file)

    def train(
        self,
        kind: str,
        *,
        k: int | Sequence[int] = (),
        seed: int = 0,
        window: int | None = None,
        context_words: int | None = None,
        vocabulary: int | None = None,
        iterations: int | None = None,
        word2vec: PathLike | None = None,
        workers: int | None = None,
        words: PathLike | Iterable[str] | None = None,
        into: PathLike | None = None,
        using: str | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """Trains "clusters", "nmf", "lda", "lsa" or "cbow", and returns `info`."""
        from parvec.api.training import train
        from parvec.learning.training import Training

        options = Training(
            kind=kind.lower(),
            k=[k] if isinstance(k, int) else list(k),
            seed=seed,
            window=window,
            context_words=context_words,
            vocabulary=vocabulary,
            iterations=iterations,
            word2vec=os.fspath(word2vec) if word2vec else None,
            workers=workers,
            words=words_of(words, None),
            into=store_folder(into) if into else None,
            using=using,
            settings=settings,
        )
        with self._working() as workspace:
            train(workspace, options, method_of(using, settings), workers or cores())
        return self.info()

    def evaluate(
        self,
        task: str,
        data: PathLike,
        *,
        using: str | None = None,
        answers: PathLike | None = None,
        vectors: PathLike | None = None,
        encoding: str | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """The `measure` and `value` rows of "lexsub", "similarity" or "pseudo-words"."""
        from parvec.api.evaluation import TASKS, Evaluation, evaluate
        from parvec.evaluate.baselines import ALL_METHODS

        if task not in TASKS:
            raise unknown("task", task, TASKS)
        method = method_of(using, settings, ALL_METHODS)
        saved = os.fspath(answers) if answers else None
        if saved:
            check_format(saved)
            checked(saved)
        with self._working() as workspace:
            given = source_of(vectors, encoding) if vectors else None
            return evaluate(
                task, Evaluation(workspace, source_of(data, encoding), method, saved, given)
            )

    def info(self) -> pl.DataFrame:
        """The `property` and `value` rows that describe the store."""
        with self._turn():
            return describe(self._folder)

    def check(self) -> pl.DataFrame:
        """The `file` and `problem` of all damage that is found. No rows means a sound store."""
        from parvec.store.checking import problems

        with self._turn():
            found = problems(self._folder, Jobs(1).share)
        return pl.DataFrame(found, {"file": pl.String, "problem": pl.String}, orient="row")

    def compact(self) -> pl.DataFrame:
        """Merges small files and removes unlisted ones, and returns `info`."""
        from parvec.ingest.compaction import compact

        with self._turn(), writing(self._folder) as writer:
            compact(writer, Jobs(1))
        return self.info()
