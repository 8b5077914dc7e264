"""A reader's view of a store: an in-memory DuckDB over the files of one commit."""

import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from parvec.progress import log
from parvec.schema.scripts import CORE, FURTHER, script
from parvec.store.engine import interruptible, new_connection
from parvec.store.files import literal_path, sync, verified
from parvec.store.manifest import MANIFEST, File, Manifest, read_manifest
from parvec.store.writer import Unwritable, writing

Parameters = Sequence[Any] | dict[str, Any] | None


class Database:
    """Takes no lock. `refresh` moves it to the newest commit; it is not safe across threads."""

    def __init__(self, folder: Path, memory: int | None = None) -> None:
        self.folder = folder
        self.manifest = Manifest()
        self.version = 0  # rises whenever the rows in view may have changed
        self._stamp: tuple[int, ...] | None = None
        self._loaded: set[str] = set()
        self._temporary = tempfile.TemporaryDirectory(prefix="parvec-")
        self._held: list[File] = []
        self.connection = new_connection(Path(self._temporary.name, "spill"), memory)
        self.refresh()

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
        if manifest.of("vectors", "fillers") != self.manifest.of("vectors", "fillers"):
            self._held = []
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
            vars(file) | {"name": literal_path(Path(self._temporary.name, file.name))}
            for file in self._held
        ]
        variables = {
            "_folder": literal_path(self.folder),
            "_manifest": self.manifest.to_json(),
            "_held": json.dumps(held),
        }
        with interruptible():
            for name, value in variables.items():
                self.connection.execute(f"SET VARIABLE {name} = ?", [value])
            self.connection.execute(script("files"))
        self._loaded -= {"text"}  # the columns of `documents` may have changed
        self.version += 1
        self.load(*CORE)

    def load(self, *scripts: str) -> None:
        """Defines the views and macros of these scripts; of all scripts if none is named."""
        for name in scripts or FURTHER:
            if name not in self._loaded:
                with interruptible():
                    self.connection.execute(script(name))
                self._loaded.add(name)

    def rows(self, sql: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        with interruptible():
            return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = None) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def frame(self, sql: str, parameters: Parameters = None) -> pl.DataFrame:
        with interruptible():
            return pl.DataFrame(self.connection.sql(sql, params=parameters).to_arrow_table())

    def path(self, file: File) -> Path:
        return verified(self.folder, file)

    def save(self, make: Callable[[Path], Sequence[File]]) -> None:
        """Adds files that a statement needs, which `make` writes into the folder that it is given.

        They are committed if the store can be written and has not changed meanwhile. Otherwise
        they are held for as long as this reader is open.
        """
        folder = Path(self._temporary.name)
        files = make(folder)
        try:
            if not self._held:
                with writing(self.folder, wait=0) as writer:
                    if replace(writer.manifest, retired=[]) != replace(self.manifest, retired=[]):
                        raise Unwritable("another writer has just changed the store")
                    for file in files:
                        shutil.copyfile(folder / file.name, writer.scratch / file.name)
                        sync(writer.scratch / file.name)
                    writer.add(*files)
                for file in files:
                    (folder / file.name).unlink()
                self.refresh()
                return
        except Unwritable as error:
            log.info("not saved: %s", error.reason)
        stamp = self._stamp
        self._held += files
        self._load_files()
        self._stamp = stamp
