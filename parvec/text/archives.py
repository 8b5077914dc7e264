"""Zip and tar archives, and the limit on what they unpack to."""

import io
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from parvec.progress import size_text
from parvec.text.files import COMPRESSIONS, Source, is_damage

ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz")
MAX_RATIO = 200  # text packs to a third, and the most repetitive XML to a fiftieth
ALWAYS_ALLOWED = 100_000_000  # bytes
MAX_MEMBERS = 1_000_000


class _Member(NamedTuple):
    name: str

    open: Callable[[], AbstractContextManager[IO[bytes]] | None] | None  # None for a link


class _Allowance:
    """The bytes that an archive may still unpack to."""

    def __init__(self, archive: Source) -> None:
        self._archive = archive
        self._limit = self._left = max(ALWAYS_ALLOWED, MAX_RATIO * archive.path.stat().st_size)

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise self._archive.error(
                f"it unpacks to over {size_text(self._limit)}; the limit is {MAX_RATIO} times an "
                f"archive's size, or {size_text(ALWAYS_ALLOWED)} if that is more",
                hint="if you trust it, unpack it yourself and ingest the folder",
            )


def checked_content(source: Source) -> io.BytesIO:
    """All of a file that may be a zip archive inside, as Word, EPUB and Excel files are."""
    with source.binary() as stream:
        content = io.BytesIO(stream.read())
    if content.getvalue().startswith(b"PK"):
        with _readable(source), zipfile.ZipFile(content) as archive:
            _Allowance(source).spend(sum(entry.file_size for entry in archive.infolist()))
    content.seek(0)
    return content


def unpack(
    archive: Source, wanted: Callable[[Source], bool], new_path: Callable[[], Path]
) -> tuple[list[Source], list[Source]]:
    """The wanted members, in the order of a folder's files, and the others.

    Each is copied to a path of our own: the names in an archive are only ever shown.
    """
    found, skipped = [], []
    members = _in_zip if archive.suffix == ".zip" else _in_tar
    with archive.blamed(), _readable(archive):
        allowance = _Allowance(archive)
        for number, member in enumerate(members(archive, allowance)):
            if number == MAX_MEMBERS:
                raise archive.error(f"it has over {MAX_MEMBERS:,} files")
            parts = [p for p in member.name.replace("\\", "/").split("/") if p.strip(".")]
            if any(part.startswith(".") or part == "__MACOSX" for part in parts):
                continue
            name = Source.of("/".join([archive.name, *parts])).name
            source = Source(new_path(), name, archive.encoding, found=True)
            opened = member.open() if member.open and wanted(source) else None
            if opened is None:
                skipped.append(source)
                continue
            with opened as stream, source.path.open("wb") as file:
                file.writelines(_blocks(stream))
            if name.lower().endswith(COMPRESSIONS):
                source = _decompressed(source, new_path(), allowance)
            found.append(source)
    return sorted(found, key=_folder_order), skipped


def _folder_order(source: Source) -> tuple[list[str], str]:
    *folders, name = source.name.split("/")
    return folders, name


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, 1 << 20), b"")


def _decompressed(source: Source, path: Path, allowance: _Allowance) -> Source:
    with source.binary() as stream, path.open("wb") as file:
        for block in _blocks(stream):
            allowance.spend(len(block))
            file.write(block)
    source.path.unlink()
    return replace(source, path=path)


def _in_zip(archive: Source, allowance: _Allowance) -> Iterator[_Member]:
    with zipfile.ZipFile(archive.path) as file:
        entries = [entry for entry in file.infolist() if not entry.is_dir()]
        allowance.spend(sum(entry.file_size for entry in entries))  # no more is ever read
        for entry in entries:
            if entry.flag_bits & 1:
                raise archive.error("it needs a password", hint="unpack it, and ingest the folder")
            is_link = entry.external_attr >> 28 == 0o12
            opener = None if is_link else partial(file.open, entry)
            yield _Member(entry.filename, opener)


def _in_tar(archive: Source, allowance: _Allowance) -> Iterator[_Member]:
    with archive.binary() as stream, tarfile.open(fileobj=stream, mode="r|") as file:
        for entry in file:
            allowance.spend(tarfile.BLOCKSIZE + entry.size)
            if not entry.isdir():
                opener = partial(file.extractfile, entry) if entry.isfile() else None
                yield _Member(entry.name, opener)
        # tarfile takes a missing or broken header for the end; a true end is only zeros.
        rest = file.fileobj.read(1 << 20)
        if not rest or rest.strip(b"\0"):
            raise tarfile.ReadError("it does not end as an archive does")


@contextmanager
def _readable(archive: Source) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        hint = "unpack it, and ingest the folder"
        raise archive.error(f"it cannot be unpacked ({error})", hint=hint) from error
    except Exception as error:
        if not (is_damage(error) or isinstance(error, zipfile.BadZipFile | tarfile.TarError)):
            raise
        raise archive.error(f"the archive is damaged or cut off ({error})") from error
