"""The one writer of a store: its lock, its scratch folder and its commits."""

import os
import shutil
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from parvec.errors import ParvecError
from parvec.schema.scripts import open_script
from parvec.schema.tables import FORMAT, REQUIRED, SCHEMAS
from parvec.store.damage import blaming_damage, damaged
from parvec.store.files import read_table, sha256, sync, verified, writable_mode, write_table
from parvec.store.manifest import DATA, FILE_NAME, MANIFEST, File, Manifest, read_manifest

GRACE_SECONDS = 600  # how long a file outlives the last commit that listed it
_LOCK, _SCRATCH, _SCRIPT, _HOLDER = "writer.lock", "scratch", "open.sql", "holder"
_CLUTTER = {".DS_Store", "Thumbs.db", "lost+found"}
_EMPTY_TABLE_SIZE = 10_000


class Unwritable(ParvecError):
    """The store is locked, read-only or on a full disk. Reading it still works."""


class Writer:
    """Files are finished in `scratch`. A commit moves them in and replaces the manifest."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.scratch = folder / _SCRATCH
        self.manifest = manifest

    def path(self, file: File) -> Path:
        """Where a file is, whether committed yet or not."""
        fresh = self.scratch / file.name
        return fresh if fresh.exists() else verified(self.folder, file)

    def paths(self, table: str) -> list[Path]:
        return [self.path(file) for file in self.manifest.of(table)]

    def sound_path(self, file: File) -> Path:
        """For a file whose rows go into another, which would hide any damage from `check`."""
        path = self.path(file)
        if sha256(path) != file.sha256:
            raise damaged(file, "fails its checksum")
        return path

    def read(self, manifest: Manifest, table: str) -> pl.DataFrame:
        return read_table(manifest, table, self.sound_path)

    def with_rows(self, manifest: Manifest, table: str, rows: pl.DataFrame) -> Manifest:
        """The manifest with these rows as the whole of a table."""
        return manifest.with_files(write_table(self.scratch, table, [rows.to_arrow()]))

    def verify(self, files: Iterable[File]) -> None:
        for file in files:
            verified(self.folder, file)

    def add(self, *files: File) -> None:
        self.commit(replace(self.manifest, files=[*self.manifest.files, *files]))

    def commit(self, manifest: Manifest) -> None:
        # DuckDB cannot read an empty list of files, so a table with no rows has one empty file.
        files = [file for file in manifest.files if file.table not in SCHEMAS or file.rows]
        for table in REQUIRED:
            if not any(file.table == table for file in files):
                files += manifest.of(table)[:1] or [write_table(self.scratch, table, [])]
        data = self.folder / DATA
        listed = {file.name for file in files}
        for file in files:
            if (self.scratch / file.name).exists():
                self._move_in(file)
        sync(data)
        dropped = {file.name for file in self.manifest.files} - listed
        for name in dropped:
            with suppress(FileNotFoundError):
                os.utime(data / name)  # its period of grace starts now
        retired = dropped | {name for name in self.manifest.retired if (data / name).exists()}
        manifest = replace(manifest, format=FORMAT, files=files, retired=sorted(retired - listed))
        self._publish(MANIFEST, manifest.to_json())
        self.manifest = manifest

    def _move_in(self, file: File) -> None:
        fresh, place = self.scratch / file.name, self.folder / DATA / file.name
        try:
            os.replace(fresh, place)
        except PermissionError:
            # Windows cannot replace a file that a reader has mapped, but it has the same content.
            if not (place.is_file() and sha256(place) == file.sha256):
                raise

    def _publish(self, name: str, content: str) -> None:
        draft = self.scratch / name
        draft.write_text(content, encoding="utf-8")
        sync(draft)
        os.replace(draft, self.folder / name)
        sync(self.folder)

    def sweep(self) -> int:
        """Deletes the files that no reader can still be using; returns their number."""
        listed, removed = {file.name for file in self.manifest.files}, 0
        for path in (self.folder / DATA).iterdir():
            if path.name in listed or not path.is_file():
                continue
            young = time.time() - path.stat().st_mtime < GRACE_SECONDS
            ours = FILE_NAME.fullmatch(path.name) or path.suffix == ".parquet"
            if ours and not (young and path.name in self.manifest.retired):
                with suppress(PermissionError):  # on Windows, while a reader has it mapped
                    path.unlink()
                    removed += 1
        return removed

    def prepare(self) -> None:
        (self.folder / DATA).mkdir(exist_ok=True)
        script = self.folder / _SCRIPT
        if not script.exists() or script.read_bytes() != open_script().encode():
            self._publish(_SCRIPT, open_script())


@contextmanager
def writing(folder: Path, wait: float = 3, create: bool = False) -> Iterator[Writer]:
    """Holds the lock. Whatever is not committed when the block ends is thrown away."""
    import filelock

    new = create and not (folder / MANIFEST).exists()
    try:
        if new:
            _claim(folder)
        else:
            read_manifest(folder)
        writable_mode(folder)
        if any((folder / name).is_symlink() for name in (_LOCK, _SCRATCH, DATA)):
            raise Unwritable(f"the store at {folder} has links in place of its own files")
        with filelock.FileLock(folder / _LOCK, timeout=wait):
            new = new and not (folder / MANIFEST).exists()
            writer = Writer(folder, Manifest() if new else read_manifest(folder))
            shutil.rmtree(writer.scratch, ignore_errors=True)
            try:
                writer.scratch.mkdir(exist_ok=True)
                holder = f"process {os.getpid()} on {socket.gethostname()}, since {time.ctime()}"
                (writer.scratch / _HOLDER).write_text(holder, encoding="utf-8")
                writer.prepare()
                if new:
                    writer.commit(writer.manifest)
                with blaming_damage(folder):
                    yield writer
                if writer.manifest.format == FORMAT:  # or the manifest on disk lists other files
                    writer.sweep()
            finally:
                shutil.rmtree(writer.scratch, ignore_errors=True)
    except filelock.Timeout as error:
        holder = "another process"
        with suppress(OSError):
            holder = (folder / _SCRATCH / _HOLDER).read_text(encoding="utf-8")[:200]
        raise Unwritable(
            f"the store at {folder} is locked: it is being written by {holder}",
            "wait until that ends, then run this again; queries work meanwhile",
        ) from error
    except OSError as error:
        raise Unwritable(
            f"cannot write to the store at {folder}: {error.strerror or error}",
            "the store is as its last commit left it; once this is mended, run the same command",
        ) from error


def _claim(folder: Path) -> None:
    """Makes the folder of a new store. It may exist if it holds at most a half-made empty store."""
    if folder.exists() and not folder.is_dir():
        raise ParvecError(f"{folder} is a file, and a store is a folder")
    folder.mkdir(parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir()} - _CLUTTER
    leftovers = list((folder / DATA).glob("*"))
    if (
        not names <= {_LOCK, _SCRATCH, _SCRIPT, DATA}
        or (names and _LOCK not in names and _SCRIPT not in names)
        or any(not FILE_NAME.fullmatch(path.name) for path in leftovers)
        or any(path.stat().st_size > _EMPTY_TABLE_SIZE for path in leftovers)
    ):
        raise ParvecError(
            f"{folder} holds other files, and is not a parvec store (it has no {MANIFEST})",
            "give a new or empty folder with --store",
        )


def remove_if_empty(folder: Path, keep_folder: bool) -> None:
    """Takes away a store that was made for a command which then added nothing to it."""
    with suppress(ParvecError, OSError):
        with writing(folder, wait=0) as writer:
            if any(file.rows for file in writer.manifest.files):
                return
            (folder / MANIFEST).unlink()
            shutil.rmtree(folder / DATA)
            (folder / DATA).mkdir()
        (folder / DATA).rmdir()
        (folder / _SCRIPT).unlink()
        (folder / _LOCK).unlink(missing_ok=True)
        if not keep_folder:
            folder.rmdir()
