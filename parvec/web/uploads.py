"""The files that a form sends, and what ingesting them has to say."""

import logging
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from starlette.datastructures import UploadFile

from parvec import ParvecError
from parvec.web.hints import in_form_terms
from parvec.web.site import Site
from parvec.web.visit import Visit

MOST_BYTES, MOST_FILES = 10**9, 1_000
TABLES = (".csv", ".tsv", ".xlsx")
_KEPT_SUFFIXES = (*TABLES, ".xml", ".tei", ".json")  # they choose the reader of a dictionary


def reworded(message: str, site: Site, fields: dict[str, str]) -> str:
    """With the form's fields for options, and with the files' own names."""
    for files in site.uploads.values():
        for name, path in files.items():
            message = message.replace(str(path), name).replace(path.name, name)
    return in_form_terms(message, fields)


def reworded_error(error: ParvecError, site: Site, fields: dict[str, str]) -> ParvecError:
    reason = reworded(error.reason, site, fields) or error.reason
    return ParvecError(reason, reworded(error.hint or "", site, fields))


def saved(visit: Visit, field: str) -> dict[str, Path]:
    """Each upload's name, and the file that holds it. With none, those of the last try."""
    site = visit.site
    uploads = [each for each in visit.form.getlist(field) if isinstance(each, UploadFile)]
    # It knows both kinds of slash.
    named = [(PureWindowsPath(each.filename).name, each) for each in uploads if each.filename]
    for name, times in Counter(name for name, _ in named).items():
        if times > 1:
            raise ParvecError(f"two files are called {name}", "rename one, or zip their folders")
    if named:
        discard(site, field)
    for name, upload in named:
        suffix = next((suffix for suffix in _KEPT_SUFFIXES if name.lower().endswith(suffix)), "")
        path = site.scratch / (secrets.token_hex(8) + suffix)
        with upload.file, path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        site.uploads.setdefault(field, {})[name] = path
    return site.uploads.get(field, {})


def discard(site: Site, field: str) -> None:
    for path in site.uploads.pop(field, {}).values():
        path.unlink()


def discard_all(site: Site) -> None:
    for field in list(site.uploads):
        discard(site, field)


@contextmanager
def warnings_of_block() -> Iterator[list[str]]:
    """The warnings of the block, such as of files that were skipped."""
    notes: list[str] = []

    class Keeper(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            notes.append(record.getMessage())

    keeper, logger = Keeper(logging.WARNING), logging.getLogger("parvec")
    logger.addHandler(keeper)
    try:
        yield notes
    finally:
        logger.removeHandler(keeper)
