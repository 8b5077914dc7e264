"""Writes a store's immutable files, and finds them again."""

import errno
import hashlib
import os
import re
import stat
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

import polars as pl
import pyarrow as pa

from parvec.errors import ParvecError
from parvec.schema.tables import BY_TARGET, SCHEMAS
from parvec.store.manifest import DATA, File, Manifest

ON_WINDOWS = os.name == "nt"
# Rows in a group: few enough that a word or a sentence is read without many of its neighbours.
_GROUP_ROWS = {
    "vectors": 2_500,
    "encodings": 2_500,
    "sentences": 5_000,
    "clusters": 2_500,
    "embeddings": 2_000,
}
_USUAL_GROUP_ROWS = 60_000
_ASCENDING = {"context_id", "sentence_id", "document_id", "first_token", "last_token", "filler"}
_NUMBER_LISTS = {"fillers", "pmis", "weights", "vector"}


def new_path(scratch: Path) -> Path:
    return scratch / uuid.uuid4().hex


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync(path: Path) -> None:
    """Waits until a file, or a folder's list of names, is on the disk."""
    if ON_WINDOWS and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network drives have no way to sync a folder.
        if not (path.is_dir() and error.errno in (errno.EINVAL, errno.ENOTSUP)):
            raise
    finally:
        os.close(descriptor)


def writable_mode(folder: Path) -> int:
    """The permissions of a folder that must not be read-only, not even for root."""
    mode = stat.S_IMODE(folder.stat().st_mode)
    if ON_WINDOWS:  # where the mark forbids nothing, and OneDrive sets it on its folders
        return mode | 0o222
    if not mode & 0o222:
        raise PermissionError(errno.EACCES, "the folder is read-only")
    return mode


def seal(
    path: Path,
    table: str,
    rows: int = 0,
    part: str = "",
    first: str | None = None,
    last: str | None = None,
) -> File:
    """Syncs a finished scratch file and names it after its content, ready for a commit."""
    sync(path)
    digest, size = sha256(path), path.stat().st_size
    suffix = "parquet" if table in SCHEMAS or table == "ngrams" else "bin"
    name = f"{table}-{hashlib.sha256((digest + part).encode()).hexdigest()[:20]}.{suffix}"
    os.replace(path, path.with_name(name))
    return File(name, table, size, digest, rows, part, first, last)


def write_table(
    scratch: Path,
    table: str,
    parts: Iterable[pa.Table | pa.RecordBatch],
    part: str = "",
    schema: pa.Schema | None = None,
) -> File:
    """A sealed Parquet file. Vectors and encodings must come in the order of their targets."""
    import pyarrow.parquet as pq

    schema = schema or SCHEMAS[table]
    encodings = {name: "DELTA_BINARY_PACKED" for name in schema.names if name in _ASCENDING}
    lists = [name for name in schema.names if name in _NUMBER_LISTS]
    encodings |= {f"{name}.list.element": "BYTE_STREAM_SPLIT" for name in lists}
    if table == "documents":
        encodings = {}  # the other columns are the user's, whatever their names
    plain = [
        name
        for name in schema.names
        if name not in (*encodings, *lists, "text", "_json", "embedding")
    ]
    path, rows, first, last = new_path(scratch), 0, None, None
    with pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=[*plain, "words.list.element", "embedding.list.element"],
        column_encoding=encodings,
        write_statistics=[name for name in plain if name != "words"] + list(_ASCENDING),
    ) as writer:
        for data in filter(len, parts):
            data = data.select(schema.names).cast(schema)
            writer.write(data, _GROUP_ROWS.get(table, _USUAL_GROUP_ROWS))
            rows += len(data)
            if table in BY_TARGET:
                first, last = first or data["target"][0].as_py(), data["target"][-1].as_py()
    return seal(path, table, rows, part, first, last)


def literal_path(path: Path) -> str:
    """A path for DuckDB, which takes every path for a pattern."""
    return re.sub(r"([\[*?])", r"[\1]", str(path))


def damage(folder: Path, file: File) -> str | None:
    """What is wrong with a listed file, as far as can be seen without reading it."""
    path = folder / DATA / file.name
    if not path.is_file():
        return "is missing"
    if (path.is_symlink() or path.parent.is_symlink()) and not path.resolve().is_relative_to(
        folder
    ):
        return "is a link to a file outside the store"
    if (size := path.stat().st_size) != file.size:
        return f"has {size:,} bytes instead of {file.size:,}"
    return None


def verified(folder: Path, file: File) -> Path:
    if problem := damage(folder, file):
        raise ParvecError(
            f"the store is damaged: {DATA}/{file.name} {problem}",
            "`parvec check` lists all the damage; restore the files from a copy",
        )
    return folder / DATA / file.name


def read_frame(path: Path, columns: list[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(path.read_bytes(), columns=columns)


def read_table(manifest: Manifest, table: str, path_of: Callable[[File], Path]) -> pl.DataFrame:
    """The whole of a small table, which the store may lack."""
    empty = pl.DataFrame(SCHEMAS[table].empty_table())
    return pl.concat([empty, *(read_frame(path_of(file)) for file in manifest.of(table))])
