"""Opens a user's file, compressed or not, and names it when it cannot be read."""

import codecs
import errno
import io
import json
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Self

from xopen import xopen

from parvec.errors import ParvecError
from parvec.shell import command

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
MAX_LINE = 100_000_000  # characters in one record; plain text is read in pieces and has no limit
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # only a write fails so
# As in browsers: such pages are really Windows's, and one legible as ASCII is not UTF-16.
_MEANT = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "utf-16": None,
    "utf-8": None,
}


class OtherKind(ParvecError):
    """A file that only shares its extension with a kind that is read."""


@dataclass(frozen=True)
class Source:
    """A file to read, with the name that messages and the `source` column give it."""

    path: Path
    name: str
    encoding: str | None = None
    errors: str = "strict"
    folder: Path | None = None  # the folder that the user gave, if the file was found in one
    found: bool = False  # in a folder or an archive, not named by the user
    among_others: bool = False  # the same options apply to other files

    @classmethod
    def of(cls, path: str | Path, encoding: str | None = None) -> Self:
        # A name whose bytes are not UTF-8 must still be storable and printable.
        return cls(
            Path(os.path.expanduser(path)), str(path).encode(errors="replace").decode(), encoding
        )

    @property
    def suffix(self) -> str:
        """The extension that tells the format: ".jsonl" for "News.JSONL.gz"."""
        name = Path(self.name.lower())
        return (name.with_suffix("") if name.suffix in COMPRESSIONS else name).suffix

    def error(self, reason: str, line: int | None = None, hint: str | None = None) -> ParvecError:
        place = self.name if line is None else f"{self.name}, line {line}"
        return ParvecError(f"{place}: {reason}", hint)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Names the file if the system fails to read it. A copy's lack of room is not its fault."""
        try:
            yield
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise
            raise self.error(f"cannot be read ({error.strerror or error})") from error

    @contextmanager
    def binary(self) -> Iterator[io.BufferedReader]:
        """The file's bytes, decompressed."""
        with self.blamed():
            try:
                with self.path.open("rb") as raw, xopen(raw, "rb", threads=0) as stream:
                    yield io.BufferedReader(stream)  # type: ignore[arg-type]
            except Exception as error:
                if not is_damage(error):
                    raise
                raise self.error(f"the archive is damaged or cut off ({error})") from error

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The file's text, with any line ends as "\\n"."""
        with self.binary() as stream:
            head = stream.peek(1024)
            if head.startswith((b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")):
                raise self.not_text()
            try:
                yield io.TextIOWrapper(
                    stream, self.encoding or json.detect_encoding(head), self.errors
                )
            except UnicodeError as error:
                if b"\0" in head:
                    raise self.not_text() from error
                reason = f"the text is not {self.encoding or 'UTF-8'}"
                raise self.error(reason, hint=self._encoding_hint()) from error

    def _encoding_hint(self) -> str:
        if not self.among_others:
            return "name its encoding, as in --encoding cp1252, or save it as UTF-8"
        alone = command("parvec", "ingest", self.name, "--encoding", "cp1252")
        return (
            "save it as UTF-8, or name its encoding. --encoding applies to every file, so if the "
            f"others differ, ingest this one alone, and then the others without it: {alone}"
        )

    def declaring(self, encoding: str | None) -> Self:
        """The source in the encoding that its content declares, unless the user named one."""
        try:
            name = codecs.lookup(encoding or "").name
            b"<>".decode(name)
        except (LookupError, UnicodeError):
            return self
        return replace(self, encoding=self.encoding or _MEANT.get(name, name))

    def too_long(self, what: str, limit: int, line: int | None) -> ParvecError:
        return self.error(
            f"a {what} is over {limit:,} characters long",
            line,
            "take out what is not running text, or break it into lines",
        )

    def not_text(self) -> ParvecError:
        return self.error(
            "this is a PDF, office or other binary file, not text",
            hint="give it the extension of its kind, such as .pdf or .docx, or save it as plain text",
        )

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines, numbered from 1, without their ends."""
        with self.text() as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE), ""), 1):
                if "\0" in line:
                    raise self.not_text()
                if len(line) == MAX_LINE:
                    raise self.too_long("record", MAX_LINE, number)
                yield number, line.removesuffix("\n").removeprefix("\ufeff" * (number == 1))


def decoded(data: bytes) -> str:
    """Typed or piped text. Bytes that are not UTF-8 are kept, for whatever reads them to name."""
    return data.decode(json.detect_encoding(data), "surrogateescape")


def is_damage(error: Exception) -> bool:
    # Each decompressor has an error class of its own; gzip and bzip2 raise OSError with no errno.
    return (
        isinstance(error, EOFError | lzma.LZMAError | zlib.error)
        or (isinstance(error, OSError) and error.errno is None)
        or type(error).__name__ in ("ZstdError", "IsalError", "error")
    )
