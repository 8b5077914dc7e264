"""`Session`: a store, open for questions and for adding to."""

import os
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from parvec.engine.arguments import (
    PathLike,
    inputs_of,
    parameters_of,
    paths_of,
    ranker_of,
    source_of,
    store_folder,
    words_of,
)
from parvec.engine.info import describe, describe_settings
from parvec.engine.turns import Turns
from parvec.errors import ParvecError, unknown
from parvec.ingest.options import IngestOptions, check_count, parse_memory
from parvec.jobs import Jobs, cores, open_jobs
from parvec.output.destination import checked
from parvec.output.formats import check_format
from parvec.progress import Listener, Progress, log
from parvec.query.rankers.registry import ALL_METHODS
from parvec.query.scanner import split_script
from parvec.query.settings import as_settings
from parvec.query.statements import VERBS
from parvec.query.syntax import Reference, Statement, Target, Typed
from parvec.result import Result
from parvec.store.database import Access
from parvec.store.manifest import DATA, MANIFEST, read_manifest
from parvec.store.writer import GRACE_SECONDS, Writer, writing

if TYPE_CHECKING:
    from parvec.evaluate.result_files import Batch

Values = Sequence[Any] | Mapping[str, Any] | None
Items = PathLike | pl.DataFrame | Iterable[Mapping[str, Any]]


def connect(
    path: PathLike | None = None,
    *,
    create: bool = False,
    device: str | None = None,
    read_only: bool = False,
    confined: bool = False,
) -> "Session":
    """Opens the store at `path` (by default $PARVEC_STORE, else ./parvec-store).

    With `create`, an empty store is made if there is none. `device` is where a masked language
    model runs, such as "cpu" or "cuda"; by default it is a GPU if there is one.

    With `read_only`, nothing in the store changes. With `confined`, statements reach no file outside
    it, no extension and no network: SQL is only for queries, and INTO gives its rows.
    """
    folder = store_folder(path)
    if create and not (folder / MANIFEST).exists():
        Access(read_only).require_writable()
        with writing(folder, create=True):
            pass
    return Session(folder, device=device, read_only=read_only, confined=confined)


class Session:
    """Every statement sees the store's latest commit. Threads may share a session, and take turns.

    Nothing is printed: notes and warnings go to the "parvec" logger.
    """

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
        self._turns = Turns(self._folder, device, self._access)
        with self._turns.call():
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
        self._turns.close()

    def _writing(self) -> AbstractContextManager[Writer]:
        self._access.require_writable()
        return writing(self._folder)

    def interrupt(self) -> None:
        """From any thread, makes the calls that are running raise `Interrupted`."""
        self._turns.interrupt()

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
        with self._turns.reading():
            return self._execute(text, parameters, Listener()).rows

    def _execute(self, text: str, parameters: Values, listener: Listener) -> Result:
        bound, pieces = parameters_of(parameters), list(split_script(text, VERBS))
        result = Result.of(pl.DataFrame())
        with self._turns.reading(listener):
            for piece in pieces:
                deque(result.batches(), 0)  # an earlier statement's error may come with any row
                try:
                    with self._turns.asking() as engine:
                        answer = engine.run(piece, bound if piece is pieces[-1] else None)
                        result = Result(answer, self._turns, listener)
                except ParvecError as error:
                    if error.span:
                        error.span = error.span[0] + piece.start, error.span[1] + piece.start
                    raise
        return result

    def keep(self, name: str, result: Result) -> None:
        """Makes a result a view. A long one is closed, and its view runs its query again."""
        result.close()
        with self._turns.working() as engine:
            if result.streams:
                engine.kept.query(name, result.sql)
            else:
                engine.kept.rows(name, result._read().table())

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
        if sentence is not None:
            statement.contexts = [
                Reference(sentence if isinstance(sentence, str) else int(sentence))
            ]
        with self._turns.asking() as engine:
            rows = engine.ask(statement).rows
            assert rows is not None
            return rows.frame()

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
        from parvec.evaluate.items import from_rows, gather_items
        from parvec.evaluate.result_files import Batch

        check_count("top", top)
        ranker = ranker_of(using, settings)
        with self._turns.working() as engine:
            if isinstance(items, str | os.PathLike):
                found = gather_items(source_of(items, encoding))
            else:
                found = from_rows(items.to_dicts() if isinstance(items, pl.DataFrame) else items)
            yield Batch(engine, found, ranker, top, bool(skip_bad))

    def complete(self, prefix: str, *, top: int = 30) -> list[str]:
        """The corpus's commonest words that start as `prefix` does."""
        with self._turns.working() as engine:
            rows = engine.database.rows(
                """SELECT _word FROM _words WHERE _count > 0 AND starts_with(_word, ?)
                ORDER BY _count DESC, _word LIMIT ?""",
                [engine.calls.reader.tokenizer.word(prefix), top],
            )
        return [word for (word,) in rows]

    def tokenize(self, text: str) -> pl.DataFrame:
        """Each token's `word`, and its `start` and `end` in the text's composed form (NFC)."""
        with self._turns.working() as engine:
            tokens = engine.calls.reader.split(unicodedata.normalize("NFC", text))
        return pl.DataFrame(
            [(token.form, token.start, token.end) for token in tokens],
            {"word": pl.String, "start": pl.Int64, "end": pl.Int64},
            orient="row",
        )

    def settings(self) -> pl.DataFrame:
        """Each `setting` of WITH, with its `default` in this store and its `meaning`."""
        with self._turns.working() as engine:
            return describe_settings(engine.database)

    def ingest(
        self,
        paths: PathLike | Iterable[PathLike] | Mapping[str, PathLike] = (),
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
        tagger: PathLike | None = None,
        progress: Callable[[Progress], object] | None = None,
    ) -> pl.DataFrame:
        """Adds text, with a model and vectors, and returns `info`. The options are the command's.

        `paths` may map the names that files are to have to where they are. `words` is a file or a
        list. `lazy=False` is --eager. `progress` is as in `execute`.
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
            tagger=os.fspath(tagger) if tagger else None,
        )
        with (
            self._turns.call(Listener(on_progress=progress)),
            open_jobs(workers, parse_memory(memory), scheduler) as jobs,
            self._writing() as writer,
        ):
            ingest(writer, inputs_of(paths, encoding), options, jobs)
        return self.info()

    def metadata(
        self, path: PathLike, *, on: str | None = None, encoding: str | None = None
    ) -> pl.DataFrame:
        """Adds or corrects fields of stored documents from a table, and returns `info`.

        Rows are matched to documents by file name, or by the field `on`.
        """
        from parvec.ingest.metadata import add_metadata

        with self._turns.call(), self._writing() as writer:
            add_metadata(writer, source_of(path, encoding), on, Jobs(1))
        return self.info()

    def label(self, path: PathLike, *, encoding: str | None = None) -> pl.DataFrame:
        """Takes labels from a table, as one step, and returns the `name`, `lines` and `headword` of each."""
        from parvec.engine.label_files import label_from

        self._access.require_writable()
        with self._turns.working() as engine:
            return label_from(engine, source_of(path, encoding))

    def import_vectors(
        self, paths: PathLike | Iterable[PathLike], counts: PathLike, *, encoding: str | None = None
    ) -> pl.DataFrame:
        """Adds vectors that other programs made, and returns `info`. `counts` gives the priors."""
        from parvec.interchange.importing import import_vectors

        with self._turns.call(), self._writing() as writer:
            import_vectors(writer, paths_of(paths), source_of(counts, encoding), Jobs())
        return self.info()

    def export(self, table: str, output: PathLike, *, format: str | None = None) -> None:
        """Writes a view, or "lm" (ARPA), or "subvecs" (word2parvec's format)."""
        from parvec.engine.exporting import export

        with self._turns.working() as engine:
            export(engine, table.lower(), os.fspath(output), format)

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
        from parvec.engine.training import train
        from parvec.learning.training import Training

        self._access.require_writable()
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
        with self._turns.working() as engine:
            train(engine, options, ranker_of(using, settings), workers or cores())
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
        """The `measure` and `value` rows of a task: lexsub, similarity, pseudo-words, senses, change or labels."""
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
        with self._turns.working() as engine:
            given = source_of(vectors, encoding) if vectors else None
            return evaluate(
                task, Evaluation(engine, source_of(data, encoding), ranker, saved, given)
            )

    def info(self) -> pl.DataFrame:
        """The `property` and `value` rows that describe the store."""
        with self._turns.call():
            return describe(self._folder)

    def check(self) -> pl.DataFrame:
        """The `file` and `problem` of all damage that is found. No rows means a sound store."""
        from parvec.store.checking import problems

        with self._turns.call():
            found = problems(self._folder, Jobs(1).share)
        return pl.DataFrame(found, {"file": pl.String, "problem": pl.String}, orient="row")

    def compact(self) -> pl.DataFrame:
        """Merges small files and removes unlisted ones, and returns `info`."""
        from parvec.ingest.compaction import compact

        with self._turns.call(), self._writing() as writer:
            compact(writer, Jobs(1))
            writer.sweep()
            if any((self._folder / DATA / name).exists() for name in writer.manifest.retired):
                log.info(
                    "replaced files stay %d minutes for open readers; the next write after that removes them",
                    GRACE_SECONDS // 60,
                )
        return self.info()
