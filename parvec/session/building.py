"""The part of a `Session` that adds to a store."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import polars as pl

from parvec.engine.arguments import (
    PathLike,
    inputs_of,
    paths_of,
    ranker_of,
    source_of,
    store_folder,
    words_of,
)
from parvec.ingest.options import IngestOptions, check_count, order_named, parse_memory
from parvec.jobs import Jobs, cores, open_jobs
from parvec.progress import Listener, Progress, log
from parvec.session.opened import Opened
from parvec.store.manifest import DATA
from parvec.store.writer import GRACE_SECONDS, Writer, writing


class Building(Opened):
    def _writing(self) -> AbstractContextManager[Writer]:
        self._access.require_writable()
        return writing(self._folder)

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
        date_order: str | None = None,
        keep_duplicates: bool = False,
        replace: bool = False,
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
            date_order=order_named(date_order),
            keep_duplicates=keep_duplicates,
            replace=replace,
            columns=columns,
            engine=engine,
            tagger=os.fspath(tagger) if tagger else None,
        )
        with (
            self._session_lock.call(Listener(on_progress=progress)),
            open_jobs(workers, parse_memory(memory), scheduler) as jobs,
            self._writing() as writer,
        ):
            ingest(writer, inputs_of(paths, encoding), options, jobs)
        return self.info()

    def remove(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        where: str | None = None,
        confirm: Callable[[str], bool] | None = None,
    ) -> pl.DataFrame:
        """Takes out the documents that came from `paths` and pass `where`, and returns `info`.

        `confirm` is told how many documents and labels that touches, and may refuse.
        """
        from parvec.engine.documents import chosen_documents, extent
        from parvec.ingest.revision import remove

        self._access.require_writable()
        with self._session_lock.working() as engine:
            ids = chosen_documents(engine, paths_of(paths), where)
            if confirm and not confirm(extent(engine, ids)):
                return self.info()
        with self._session_lock.call(), self._writing() as writer:
            remove(writer, ids, Jobs(1))
        return self.info()

    def set_fields(
        self,
        values: Mapping[str, Any],
        paths: PathLike | Iterable[PathLike] = (),
        *,
        where: str | None = None,
    ) -> pl.DataFrame:
        """Gives fields these values in documents that are chosen as for `remove`; returns `info`."""
        from parvec.engine.documents import chosen_documents
        from parvec.ingest.metadata import set_fields

        self._access.require_writable()
        with self._session_lock.working() as engine:
            ids = chosen_documents(engine, paths_of(paths), where)
        with self._session_lock.call(), self._writing() as writer:
            set_fields(writer, ids, values, Jobs(1))
        return self.info()

    def metadata(
        self,
        path: PathLike,
        *,
        on: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
    ) -> pl.DataFrame:
        """Adds or corrects fields of stored documents from a table, and returns `info`.

        Rows are matched to documents by file name, or by the field `on`.
        """
        from parvec.ingest.metadata import add_metadata

        with self._session_lock.call(), self._writing() as writer:
            add_metadata(writer, source_of(path, encoding), on, order_named(date_order), Jobs(1))
        return self.info()

    def label(self, path: PathLike, *, encoding: str | None = None) -> pl.DataFrame:
        """Takes labels from a table, as one step, and returns the `name`, `lines` and `headword` of each."""
        from parvec.engine.label_files import label_from

        self._access.require_writable()
        with self._session_lock.working() as engine:
            return label_from(engine, source_of(path, encoding))

    def dictionary(self, path: PathLike, *, encoding: str | None = None) -> pl.DataFrame:
        """Takes senses from a table, TEI Lex-0 or DMLex, as one step, and returns a row for each."""
        from parvec.engine.dictionary_files import load_dictionary

        self._access.require_writable()
        with self._session_lock.working() as engine:
            return load_dictionary(engine, source_of(path, encoding))

    def tag_corpus(
        self,
        words: PathLike | Iterable[str] | None = None,
        *,
        top: int | None = None,
        encoding: str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[Progress], object] | None = None,
    ) -> pl.DataFrame:
        """Gives a sense to every line of some words, and returns a row for each of their senses.

        `words` is a file or a list, and `top` adds so many of the commonest content words. With
        neither, the words are those that have senses already.
        """
        from parvec.engine import vocabulary

        self._access.require_writable()
        check_count("top", top)
        check_count("workers", workers)
        with (
            self._session_lock.working(Listener(on_progress=progress)) as engine,
            open_jobs(workers, parse_memory(None), scheduler) as jobs,
        ):
            lemmas = vocabulary.lemmas_of(engine.resolver, words_of(words, encoding) or [], top)
            vocabulary.tag_every_line(engine.operations, lemmas, jobs)
            return vocabulary.inventory_of(engine.operations, [lemma.name for lemma in lemmas])

    def import_vectors(
        self, paths: PathLike | Iterable[PathLike], counts: PathLike, *, encoding: str | None = None
    ) -> pl.DataFrame:
        """Adds vectors that other programs made, and returns `info`. `counts` gives the priors."""
        from parvec.interchange.importing import import_vectors

        with self._session_lock.call(), self._writing() as writer:
            import_vectors(writer, paths_of(paths), source_of(counts, encoding), Jobs())
        return self.info()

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
        from parvec.baselines.training import Training
        from parvec.engine.training import train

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
        with self._session_lock.working() as engine:
            train(engine, options, ranker_of(using, settings), workers or cores())
        return self.info()

    def compact(self) -> pl.DataFrame:
        """Frees the space of removed text, merges small files, and returns `info`."""
        from parvec.ingest.compaction import compact
        from parvec.ingest.purging import purge

        with self._session_lock.call(), self._writing() as writer:
            purge(writer)
            compact(writer, Jobs(1))
            writer.sweep()
            if any((self._folder / DATA / name).exists() for name in writer.manifest.retired):
                log.info(
                    "replaced files stay %d minutes for open readers; the next write after that removes them",
                    GRACE_SECONDS // 60,
                )
        return self.info()
