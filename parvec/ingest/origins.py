"""Which file each document came from, so that a file is known again however it is named."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Container
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
import polars as pl

from parvec.errors import ParvecError, did_you_mean
from parvec.ingest.copies import same_files
from parvec.ingest.file_names import FileNames
from parvec.ingest.spool import Spool
from parvec.jobs import Jobs
from parvec.models.arrays import Array
from parvec.progress import some_of
from parvec.store.engine import working_connection
from parvec.store.files import read_frame, read_table
from parvec.store.manifest import File, Manifest
from parvec.store.writer import Writer
from parvec.text.archives import ARCHIVES
from parvec.text.files import Source

_COLUMNS = ["name", "path", "place"]


class Origin(NamedTuple):
    """Only the name is known of an upload, and of a file that an older format stored."""

    name: str
    path: str | None  # from the store's folder, which holds if the two are moved together
    place: str | None  # a hash of the absolute path, which holds if the store is moved alone


def _origin(folder: Path, source: Source) -> Origin:
    real = os.path.realpath(source.path)
    if _printable(real) != _printable(os.path.realpath(os.path.expanduser(source.name))):
        return Origin(source.name, None, None)
    is_beside = PurePath(real).drive == folder.drive
    path = Path(os.path.relpath(real, folder) if is_beside else real).as_posix()
    return Origin(source.name, _printable(path), hashlib.sha256(os.fsencode(real)).hexdigest()[:16])


def _printable(path: str) -> str:
    return Source.of(path).name


def _container(source: str) -> str:
    """The archive that a document's source lies in, or else the source."""
    archives = (p for p in PurePath(source).parents if Source.of(str(p)).suffix in ARCHIVES)
    return next(map(str, archives), source)


def _documents(manifest: Manifest, path_of: Callable[[File], Path]) -> pl.DataFrame:
    """Each `document_id`, with its `source`, its `_digest` and the columns of its `Origin`."""
    columns = ["document_id", "source", "_digest"]
    documents = pl.concat([read_frame(path_of(file), columns) for file in manifest.of("documents")])
    runs = read_table(manifest, "origins", path_of)
    documents = documents.join_asof(runs, left_on="document_id", right_on="first_document")
    is_known = pl.col("document_id") <= pl.col("last_document")
    documents = documents.select(*columns, pl.when(is_known).then(pl.col(_COLUMNS)))
    older = documents.filter(pl.col("name").is_null())["source"].unique()
    containers = pl.col("source").replace({source: _container(source) for source in older})
    return documents.with_columns(pl.col("name").fill_null(containers))


class Origins:
    def __init__(self, writer: Writer, manifest: Manifest) -> None:
        self._writer, self._folder = writer, writer.folder
        self._documents = _documents(manifest, writer.path)
        self._by_path: dict[str, list[Origin]] = defaultdict(list)  # and by place
        self._by_file_name: dict[str, list[Origin]] = defaultdict(list)
        for origin in map(Origin._make, self._documents.select(_COLUMNS).unique().iter_rows()):
            located = origin if origin.path else _origin(self._folder, Source.of(origin.name))
            for key in filter(None, (located.path, located.place)):
                self._by_path[key].append(origin)
            self._by_file_name[PurePath(origin.name).name].append(origin)

    def _earlier(self, source: Source) -> set[Origin]:
        """What the store has of this very file."""
        if source.name == "-" or not source.path.is_file():
            return set()
        new = _origin(self._folder, source)
        namesakes = self._by_file_name[PurePath(new.name).name]
        same = {old for old in namesakes if PurePath(old.name) == PurePath(new.name)}
        if new.path and new.place:
            found = {*self._by_path[new.path], *self._by_path[new.place]}
            # A file of the same name that is no longer where it was has been moved here.
            return found or {o for o in same if not (o.path and (self._folder / o.path).exists())}
        tail = PurePath(new.name).parts
        ending = {old for old in namesakes if PurePath(old.name).parts[-len(tail) :] == tail}
        found = same or ending
        return found if len({old.path for old in found if old.path}) < 2 else set()

    def _moved(
        self, spool: Spool, read: list[Source], known: Container[Origin], jobs: Jobs
    ) -> dict[Origin, str]:
        """The files that are no longer where they were, and come changed from another folder."""
        names = {s.name: PurePath(s.name).name for s in read if s.name != "-" and s.path.is_file()}
        gone = {
            old.path: old
            for file_name in set(names.values())
            for old in self._by_file_name[file_name]
            if old not in known and old.path and not (self._folder / old.path).exists()
        }
        if not (gone and spool.chunks):
            return {}
        spooled = _spooled(spool, read).with_row_index("document")
        is_changed = ~pl.col("_digest").is_in(spooled["_digest"].implode())
        held = self._documents.filter(pl.col("path").is_in(list(gone)))
        if (held := held.filter(is_changed.any().over("path"))).is_empty():
            return {}
        old_names = {path: PurePath(old.name).name for path, old in gone.items()}
        stored = held.select(
            "document_id", file="path", file_name=pl.col("path").replace(old_names)
        )
        new = spooled.filter(pl.col("given").is_in(list(names))).select(
            "document", file="given", file_name=pl.col("given").replace(names)
        )
        new = new.filter(pl.col("file_name").is_in(stored["file_name"].implode()))
        sentences, passages = self._writer.paths("sentences"), [c.path for c in spool.chunks]
        with working_connection(self._writer.scratch, jobs.budget) as connection:
            found = same_files(connection, stored, sentences, new, passages)
        origins = held.select(_COLUMNS).unique().iter_rows()
        return {old: found[old.path] for old in map(Origin._make, origins) if old.path in found}

    def outdated(
        self, spool: Spool, read: list[Source], may_replace: bool, jobs: Jobs
    ) -> pl.DataFrame:
        """The stored documents that their files no longer have.

        Each `document_id` comes with the `given` name of its file, and whether it `is_older` than
        the records of origins.
        """
        names = {old: s.name for s in reversed(dict.fromkeys(read)) for old in self._earlier(s)}
        moved = self._moved(spool, read, names, jobs)
        matches = pl.DataFrame(
            [(*origin, name) for origin, name in (names | moved).items()],
            dict.fromkeys([*_COLUMNS, "given"], pl.String),
            orient="row",
        )
        held = self._documents.join(matches, _COLUMNS, nulls_equal=True).sort("document_id")
        if len(held):
            nth = pl.int_range(pl.len()).over("given", "_digest").alias("nth")
            spooled = _spooled(spool, read).with_columns(nth)
            held = held.with_columns(nth).join(spooled, ["given", "_digest", "nth"], "anti")
        if len(held) and not may_replace:
            were = {name: f"{name} (once {old.name})" for old, name in moved.items()}
            changed = [were.get(name, name) for name in held["given"].unique(maintain_order=True)]
            raise ParvecError(
                f"{some_of(changed)}: the store has this file with other text or fields, "
                "so nothing is added",
                "give --replace to put it in the place of the old; labels follow their sentences",
            )
        return held.select("document_id", "given", is_older=pl.col("path").is_null())

    def recorded(
        self, manifest: Manifest, spool: Spool, read: list[Source], ids: Array
    ) -> tuple[Manifest, pl.DataFrame]:
        """The manifest with the new documents' origins; and their `document_id` and `given` name."""
        added = _spooled(spool, read).with_columns(document_id=ids).filter(ids >= 0)
        origins = {source.name: _origin(self._folder, source) for source in dict.fromkeys(read)}
        runs = added.group_by(pl.col("given").rle_id().alias("run"), maintain_order=True).agg(
            pl.col("given").first(), first=pl.min("document_id"), last=pl.max("document_id")
        )
        earlier = self._writer.read(manifest, "origins")
        rows = [(first, last, *origins[name]) for _, name, first, last in runs.iter_rows()]
        both = pl.concat([earlier, pl.DataFrame(rows, earlier.schema, orient="row")])
        manifest = self._writer.with_rows(manifest, "origins", both)
        return manifest, added.select("document_id", "given", "source")


def _spooled(spool: Spool, read: list[Source]) -> pl.DataFrame:
    documents = read_frame(spool.documents, ["file", "source", "_digest"])
    names = pl.Series([source.name for source in read], dtype=pl.String)
    return documents.with_columns(given=names.gather(documents["file"]))


def documents_from(
    folder: Path, manifest: Manifest, path_of: Callable[[File], Path], names: list[str]
) -> list[int]:
    """The ids of the documents of some files or folders, which need not exist any more."""
    documents = _documents(manifest, path_of)
    files = documents.group_by("source", *_COLUMNS).agg("document_id")
    ids = [files["document_id"].filter(_are_meant(folder, files, name)) for name in names]
    return sorted(set(pl.concat(ids).explode().to_list()))


def _are_meant(folder: Path, files: pl.DataFrame, name: str) -> pl.Series:
    """A path comes first, then the name that the column `source` shows, then a shorter one."""
    if not name.strip():
        raise ParvecError("the name of a file is empty")
    typed = Source.of(name)
    wanted, sources = _origin(folder, typed), files["source"].to_list()
    real = Path(os.path.realpath(typed.path))
    by_path = [
        Path(os.path.normpath(folder / path) if path else os.path.realpath(given)).is_relative_to(
            real
        )
        or place == wanted.place
        for given, path, place in files.select(_COLUMNS).iter_rows()
    ]
    if any(by_path):
        return pl.Series(by_path)
    by_name = [
        PurePath(source).is_relative_to(typed.name) or fnmatchcase(source, typed.name)
        for source in sources
    ]
    if not any(by_name) and len(PurePath(name).parts) == 1:
        found = FileNames(set(sources), ".", ()).find(name)
        if len(found) > 1:
            hint = "give enough of its path to tell them apart"
            raise ParvecError(f'"{name}" could be {some_of(sorted(found))}', hint)
        by_name = np.isin(sources, found).tolist()
    if not any(by_name):
        hint = did_you_mean(name, sources) or "the view `documents` lists the sources"
        raise ParvecError(f'no document came from "{name}", so nothing has changed', hint)
    # A file that is there, but is not the one that was stored, only shares its name.
    meant = files.filter(pl.Series(by_name))["path"].drop_nulls().unique()
    others = [path for path in meant if (folder / path).exists()]
    if others and (typed.path.exists() or meant.len() > files.filter(by_name)["source"].n_unique()):
        paths = some_of(sorted(os.path.normpath(folder / path) for path in others))
        raise ParvecError(
            f'"{name}" could be {paths}', "give the path of the file that was ingested"
        )
    return pl.Series(by_name)
