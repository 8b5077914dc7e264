"""A reader's view of a store: an in-memory DuckDB over the files of one commit."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa

from parvec.progress import log
from parvec.schema.scripts import COMMIT, CORE, FURTHER, TEXT, script
from parvec.schema.tables import EXCERPTS
from parvec.store.confinement import confine
from parvec.store.engine import interruptible, new_connection
from parvec.store.excerpts import read_excerpts
from parvec.store.files import literal_path, sync, verified
from parvec.store.manifest import DATA, MANIFEST, File, Manifest, read_manifest
from parvec.store.regexes import define_full_match
from parvec.store.writer import Unwritable, writing

Parameters = Sequence[Any] | dict[str, Any] | None


class Access(NamedTuple):
    """What a session may not do."""

    read_only: bool = False
    confined: bool = False  # its statements reach nothing but the store

    def require_writable(self) -> None:
        if self.read_only:
            raise Unwritable("the store is open read-only")


FULL_ACCESS = Access()


class Database:
    """Takes no lock. `refresh` moves it to the newest commit; it is not safe across threads."""

    def __init__(
        self, folder: Path, memory: int | None = None, access: Access = FULL_ACCESS
    ) -> None:
        self.folder = folder
        self.access = access
        self.manifest = Manifest()
        self.version = 0  # rises whenever the rows in view may have changed
        self._stamp: tuple[int, ...] | None = None
        self._loaded: set[str] = set()
        self._documents: list[File] = []
        self._temporary = tempfile.TemporaryDirectory(prefix="parvec-")
        self.scratch = Path(self._temporary.name)
        self._held: list[File] = []
        self._hidden: list[File] = []  # listed files that held ones replace
        self.connection = new_connection(self.scratch / "spill", memory)
        self._define_excerpt()
        define_full_match(self.connection)
        if access.confined:
            confine(self.connection, [folder / DATA, self.scratch])
        self.refresh()

    def _define_excerpt(self) -> None:
        database, connection = weakref.proxy(self), self.connection  # the connection holds on to it

        def excerpt(sentence_ids: pa.Array) -> pa.Array:
            return read_excerpts(database.folder, database.manifest.of(EXCERPTS), sentence_ids)

        connection.create_function(
            "_excerpt",
            excerpt,
            [connection.sqltype("BIGINT")],
            connection.sqltype("VARCHAR"),
            type="arrow",  # type: ignore[call-overload]
            null_handling="special",
            side_effects=True,  # or a filter on its result would call it again
        )

    def close(self) -> None:
        self.connection.close()
        self._temporary.cleanup()

    def _current_stamp(self) -> tuple[int, ...]:
        try:
            status = (self.folder / MANIFEST).stat()
        except OSError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_size

    def refresh(self) -> bool:
        """Returns whether there was a newer commit."""
        if (stamp := self._current_stamp()) == self._stamp:
            return False
        manifest = read_manifest(self.folder)
        self.verify(manifest)
        # What is held in this session gives way to another writer's rows, which may be the same.
        self._held, self._hidden = [], []
        if (manifest.model, manifest.batches) != (self.manifest.model, self.manifest.batches):
            self._loaded.clear()  # a macro keeps the defaults that held when it was defined
        self.manifest = manifest
        self._load_files()
        self._stamp = stamp
        return True

    def verify(self, manifest: Manifest) -> None:
        for file in manifest.files:
            verified(self.folder, file)

    def _load_files(self) -> None:
        self._stamp = None  # if this is interrupted, the next statement starts it again
        held = [
            vars(file) | {"name": literal_path(self.scratch / file.name)} for file in self._held
        ]
        shown = replace(
            self.manifest, files=[f for f in self.manifest.files if f not in self._hidden]
        )
        variables = {
            "_folder": literal_path(self.folder),
            "_manifest": shown.to_json(),
            "_held": json.dumps(held),
        }
        with interruptible(self.connection):
            for name, value in variables.items():
                self.connection.execute(f"SET VARIABLE {name} = ?", [value])
            for name in COMMIT:
                self.connection.execute(script(name))
        if self._documents != (documents := self.manifest.of("documents")):
            self._documents = documents
            self._loaded -= set(TEXT)  # the view has other columns now
        self.version += 1
        self.load(*CORE)

    def redefine(self) -> None:
        """Makes the tables, views and macros again, since a user's ROLLBACK can undo them."""
        stamp = self._stamp
        self._loaded.clear()
        self._load_files()
        self._stamp = stamp

    def load(self, *scripts: str) -> None:
        """Defines the views and macros of these scripts; of all scripts if none is named."""
        for name in scripts or FURTHER:
            if name not in self._loaded:
                with interruptible(self.connection):
                    self.connection.execute(script(name))
                self._loaded.add(name)

    def rows(self, sql: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        with interruptible(self.connection):
            return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = None) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def table(self, sql: str, parameters: Parameters = None) -> pa.Table:
        with interruptible(self.connection):
            return self.connection.sql(sql, params=parameters).to_arrow_table()

    def frame(self, sql: str, parameters: Parameters = None) -> pl.DataFrame:
        return pl.DataFrame(self.table(sql, parameters))

    def files(self, table: str) -> list[File]:
        """The files in view, held ones too."""
        return [
            f
            for f in (*self.manifest.files, *self._held)
            if f.table == table and f not in self._hidden
        ]

    def path(self, file: File) -> Path:
        return self.scratch / file.name if file in self._held else verified(self.folder, file)

    @contextmanager
    def table_of(self, name: str, rows: pl.DataFrame | pa.Table) -> Iterator[None]:
        """Makes rows a table for the length of the block."""
        self.connection.register(
            "_given_rows", rows.to_arrow() if isinstance(rows, pl.DataFrame) else rows
        )
        try:  # a copy, because DuckDB plans well only for tables whose statistics it has
            self.rows(f"CREATE OR REPLACE TEMP TABLE {name} AS FROM _given_rows")
        finally:
            self.connection.unregister("_given_rows")
        yield
        self.rows(f"DROP TABLE {name}")

    def save(self, files: Sequence[File], replacing: Sequence[File] = ()) -> bool:
        """Commits files that a statement made in `scratch`, or else holds them for this reader.

        Returns False, keeping nothing, if another writer has meanwhile changed what they rest on.
        """
        try:
            self.access.require_writable()
            if self._held:
                raise Unwritable("earlier work of this session could not be saved")
            with writing(self.folder, wait=0) as writer:
                stale = writer.manifest.files != self.manifest.files
                if not stale:
                    for file in files:
                        sync(shutil.copyfile(self.scratch / file.name, writer.scratch / file.name))
                    kept = [file for file in writer.manifest.files if file not in replacing]
                    writer.commit(replace(writer.manifest, files=[*kept, *files]))
        except Unwritable as error:
            if not (self._held or self.access.read_only):
                log.info("not saved: %s", error.reason)
            self.hold(files, replacing)
            return True
        for file in files:
            (self.scratch / file.name).unlink()
        self.refresh()
        return not stale

    @contextmanager
    def holding(self, file: File) -> Iterator[None]:
        """Holds a file for the length of the block; meanwhile nothing else can be saved."""
        self.hold([file])
        try:
            yield
        finally:
            self.hold([], replacing=[file])

    def holds(self, part: str) -> bool:
        return any(file.part == part for file in self._held)

    def hold(self, files: Sequence[File], replacing: Sequence[File] = ()) -> None:
        """Adds files in `scratch` to this reader's view alone."""
        stamp = self._stamp
        self._held = [file for file in self._held if file not in replacing] + list(files)
        self._hidden += [file for file in replacing if file in self.manifest.files]
        self._load_files()
        self._stamp = stamp
