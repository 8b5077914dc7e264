"""What the pages of one store share."""

import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import parvec
from parvec import ParvecError, Session, frontend
from parvec.web.fields import Field, read_fields
from parvec.web.work import Job, Jobs, Sessions

_WARNINGS = "build.log"  # in the folder of a store that the page built
_FIELDS_SECONDS = 60  # other programs seldom change the metadata, and it can be large


class Notice(NamedTuple):
    """What the next page is to say of a change."""

    text: str
    statement: str = ""
    notes: tuple[str, ...] = ()
    step: int | None = None
    is_undone: bool = False


class Site:
    def __init__(self, store: str | None, read_only: bool, device: str | None) -> None:
        self.folder, self.read_only, self.device = frontend.store_folder(store), read_only, device
        connect = partial(
            parvec.connect, self.folder, device=device, read_only=read_only, confined=True
        )
        self.sessions, self.jobs = Sessions(connect), Jobs()
        self.notices: dict[str, Notice] = {}  # by the address that is to show each
        self.building: Job | None = None
        self.uploads: dict[str, dict[str, Path]] = {}  # by field and name, until a build succeeds
        self._is_built = False
        self._fields: tuple[float, list[Field]] | None = None
        self._temporary = tempfile.TemporaryDirectory(prefix="parvec-")
        self.scratch = Path(self._temporary.name)
        if read_only or frontend.is_store(self.folder):
            connect().close()  # what is wrong with it is said in the terminal, and now

    def is_built(self) -> bool:
        """Whether there is a store with a model; a build that was stopped leaves one without."""
        if not self._is_built and not self.building and frontend.is_store(self.folder):
            try:
                with parvec.connect(self.folder, read_only=True) as session:
                    self._is_built = "fillers" in session.info()["property"]
            except ParvecError:  # each page will say what is damaged
                return True
        return self._is_built

    def build_warnings(self) -> list[str]:
        path = self.folder / _WARNINGS
        return path.read_text("utf-8", "replace").splitlines() if path.exists() else []

    def keep_build_warnings(self, warnings: list[str]) -> None:
        if warnings:
            lines = (" ".join(warning.split()) + "\n" for warning in warnings)
            (self.folder / _WARNINGS).write_text("".join(lines), "utf-8", "replace")

    def fields(self, session: Session) -> list[Field]:
        if self._fields is None or time.monotonic() - self._fields[0] > _FIELDS_SECONDS:
            self._fields = time.monotonic(), read_fields(session)
        return self._fields[1]

    def forget_fields(self) -> None:
        self._fields = None

    def close(self) -> None:
        self.jobs.close()
        self.sessions.close()
        self._temporary.cleanup()
