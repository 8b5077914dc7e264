"""The first visit: files in, a store out."""

from typing import NamedTuple

from starlette.responses import RedirectResponse, Response

from parvec import Interrupted, ParvecError, frontend
from parvec.errors import unknown
from parvec.progress import size_text, some_of
from parvec.web.site import Notice
from parvec.web.uploads import (
    MOST_BYTES,
    MOST_FILES,
    TABLES,
    discard,
    discard_all,
    reworded,
    reworded_error,
    saved,
    warnings_of_block,
)
from parvec.web.visit import Visit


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
        "An n-gram model. It sees only the few words around each word, so it needs tens of millions "
        "of words. The pretrained model is still downloaded when you first ask for a word’s senses.",
    ),
}


# What a message says in place of each option that the form has.
_FIELDS = {
    "--lm ngram": "“A model of your own text”",
    "add --date-order dmy": "set “Dates” to dmy",
    "--date-order mdy": "else to mdy",
    "--language": "the field “Language”",
    "--metadata": "the field “Metadata”",
    "--on": "the field “Match rows by”",
    "--text-column": "the field “Column of text”",
    "--columns": "the field “Columns of tokens”",
    "--encoding": "the field “Encoding”",
    "--tokenized": "“Already tokenised”",
}


def offer(visit: Visit, error: ParvecError | None = None) -> Response:
    if visit.site.read_only:
        raise ParvecError("the store has no text and model yet", "start without --read-only")
    response = visit.page(
        "build.html",
        models=MODELS,
        most_bytes=MOST_BYTES,
        limit=f"{MOST_FILES:,} files and {size_text(MOST_BYTES)}",
        kept={field: some_of(list(files)) for field, files in visit.site.uploads.items()},
        error=error,
    )
    response.status_code = 400 if error else 200
    return response


def build(visit: Visit) -> Response:
    site = visit.site
    if site.read_only:
        raise ParvecError("the store is open read-only")
    if site.building or site.is_built():
        raise ParvecError("there is a store already", "the page “Documents” adds text to it")
    site.building, visit.job.doing = visit.job, "Building the store"
    try:
        with warnings_of_block() as notes:
            _ingest(visit)
    except Interrupted:
        raise
    except ParvecError as error:
        return offer(visit, reworded_error(error, site, _FIELDS))
    finally:
        site.building = None
    site.keep_build_warnings([text for note in notes if (text := reworded(note, site, _FIELDS))])
    site.notices["./"] = Notice("The store is ready.")
    discard_all(site)
    return RedirectResponse("./", 303)


def _ingest(visit: Visit) -> None:
    if visit.text("no_metadata"):
        discard(visit.site, "metadata")
    texts, tables = saved(visit, "files"), saved(visit, "metadata")
    if (model := visit.text("model")) not in MODELS:
        raise unknown("model", model, MODELS)
    if not texts:
        raise ParvecError("no file is chosen", "choose at least one file of text")
    for name, path in tables.items():
        if path.suffix not in TABLES:
            raise ParvecError(f"{name} is not a table", f"save it as one of {', '.join(TABLES)}")
    with frontend.created(visit.site.folder) as session, visit.job.using(session):
        session.ingest(
            texts,
            lm=model or None,
            lazy=True,
            language=visit.text("language") or None,
            encoding=visit.text("encoding") or None,
            text_column=visit.text("text_column") or "text",
            columns=visit.text("columns") or None,
            tokenized=bool(visit.text("tokenized")) or None,
            metadata=next(iter(tables.values()), None),
            date_order=visit.text("date_order") or None,
            on=visit.text("on") or None,
            device=visit.site.device,
            progress=visit.job.report,
        )
