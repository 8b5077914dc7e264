"""The first visit: files in, a store out."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from starlette.datastructures import UploadFile
from starlette.responses import RedirectResponse, Response

from parvec import Interrupted, ParvecError, frontend
from parvec.errors import unknown
from parvec.progress import size_text
from parvec.web.site import Notice
from parvec.web.visit import Visit

MOST_BYTES, MOST_FILES = 10**9, 1_000
_MOST_NOTES = 20
_TABLES = (".csv", ".tsv", ".xlsx")


class Model(NamedTuple):
    title: str
    meaning: str


# By their value for `lm`. The first is the command's default too.
MODELS = {
    "": Model(
        "A pretrained model",
        "It reads the whole sentence, and gives the best paraphrases. It is downloaded once: "
        "roberta-base, 500 MB, for English, or xlm-roberta-base, 1.1 GB, for other languages.",
    ),
    "ngram": Model(
        "A model of your own text",
        "An n-gram model, which needs no download. It sees only the few words around each word, "
        "so it needs tens of millions of words.",
    ),
}


def offer(visit: Visit, error: ParvecError | None = None) -> Response:
    if visit.site.read_only:
        raise ParvecError("the store has no text and model yet", "start without --read-only")
    response = visit.page(
        "build.html",
        models=MODELS,
        most_bytes=MOST_BYTES,
        limit=f"{MOST_FILES:,} files and {size_text(MOST_BYTES)}",
        error=error,
    )
    response.status_code = 400 if error else 200
    return response


def build(visit: Visit) -> Response:
    site = visit.site
    if site.read_only:
        raise ParvecError("the store is open read-only")
    if site.building or site.is_built():
        raise ParvecError("there is a store already", "`parvec ingest` adds text to it")
    site.building, visit.job.doing = visit.job, "Building the store"
    try:
        with TemporaryDirectory(dir=site.scratch) as folder, _notes() as notes:
            _ingest(visit, Path(folder))
    except Interrupted:
        raise
    except ParvecError as error:
        return offer(visit, error)
    finally:
        site.building = None
    site.notice = Notice("The store is ready.", notes=tuple(notes[:_MOST_NOTES]))
    return RedirectResponse("./", 303)


def _ingest(visit: Visit, folder: Path) -> None:
    if (model := visit.text("model")) not in MODELS:
        raise unknown("model", model, MODELS)
    texts = _saved(visit, "files", folder)
    if not texts:
        raise ParvecError("no file is chosen", "choose at least one file of text")
    metadata = _table(visit, folder)
    with frontend.created(visit.site.folder) as session, visit.job.using(session):
        session.ingest(
            texts,
            lm=model or None,
            lazy=True,
            language=visit.text("language") or None,
            encoding=visit.text("encoding") or None,
            text_column=visit.text("text_column") or "text",
            metadata=metadata,
            device=visit.site.device,
            progress=visit.job.report,
        )


def _table(visit: Visit, folder: Path) -> Path | None:
    for name, path in _saved(visit, "metadata", folder).items():
        for suffix in _TABLES:
            if name.lower().endswith(suffix):
                return path.rename(folder / f"metadata{suffix}")
        raise ParvecError(f"{name} is not a table", f"save it as one of {', '.join(_TABLES)}")
    return None


def _saved(visit: Visit, field: str, folder: Path) -> dict[str, Path]:
    """Each upload's name, and the numbered file that holds it."""
    saved: dict[str, Path] = {}
    for upload in visit.form.getlist(field):
        if isinstance(upload, UploadFile) and upload.filename:
            name = PureWindowsPath(upload.filename).name  # it knows both kinds of slash
            if name in saved:
                raise ParvecError(
                    f"two files are called {name}", "rename one, or zip their folders"
                )
            saved[name] = folder / f"{field}-{len(saved)}"
            with upload.file, saved[name].open("wb") as file:
                shutil.copyfileobj(upload.file, file)
    return saved


@contextmanager
def _notes() -> Iterator[list[str]]:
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
