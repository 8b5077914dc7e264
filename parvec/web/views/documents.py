"""The documents with their fields: adding texts, taking them out, correcting them, and loading senses."""

from collections.abc import Callable

from starlette.responses import RedirectResponse, Response

from parvec import Interrupted, ParvecError
from parvec.progress import counted, size_text, some_of
from parvec.web import phrasing
from parvec.web.site import Notice
from parvec.web.uploads import (
    MOST_BYTES,
    MOST_FILES,
    discard_all,
    reworded,
    reworded_error,
    saved,
    warnings_of_block,
)
from parvec.web.visit import Visit

_ON_A_PAGE = 100
_ALL_FIELDS = "concat_ws(' ', UNPACK(COLUMNS(* EXCLUDE (document_id))::TEXT))"
_HERE = "./documents"
# What a message says in place of each option that the forms have.
_FIELDS = {
    "give --replace": "tick “Replace earlier versions”",
    "add --date-order dmy": "set “Dates” to dmy",
    "--date-order mdy": "else to mdy",
    "--metadata": "the field “Metadata”",
    "--on": "the field “Match rows by”",
    "--text-column": "the field “Column of text”",
    "--encoding": "the field “Encoding”",
    "; `parvec ingest --retrain` trains": "; a retraining, in a terminal, trains",
}


def documents(visit: Visit, error: ParvecError | None = None) -> Response:
    session, number = visit.session, max(visit.number("page", 1), 1)
    found = f"FROM documents WHERE contains(lower({_ALL_FIELDS}), lower($1))"
    sought = visit.text("find")
    rows = session.query(
        f"{found} ORDER BY document_id LIMIT {_ON_A_PAGE} OFFSET {(number - 1) * _ON_A_PAGE}",
        [sought],
    )
    response = visit.page(
        "documents.html",
        columns=rows.columns[1:],
        rows=rows.to_dicts(),
        total=session.query(f"SELECT count(*) {found}", [sought]).item(),
        number=number,
        size=_ON_A_PAGE,
        lost=session.query("SELECT count(*) FROM lost_labels").item(),
        outdated=dict(session.info().rows()).get("model's text"),
        most_bytes=MOST_BYTES,
        limit=f"{MOST_FILES:,} files and {size_text(MOST_BYTES)}",
        kept={field: some_of(list(files)) for field, files in visit.site.uploads.items() if error},
        error=error,
    )
    response.status_code = 400 if error else 200
    return response


def document(visit: Visit) -> Response:
    """One document's fields, and what its removal would touch."""
    session, condition = visit.session, _chosen(visit)
    rows = session.query(f"SELECT COLUMNS(*)::TEXT FROM documents WHERE {condition}").to_dicts()
    if not rows:
        raise ParvecError("the store no longer has this document")
    opening = f"SELECT text FROM sentences WHERE {condition} ORDER BY sentence_id LIMIT 3"
    extents: list[str] = []

    def refuse(extent: str) -> bool:
        extents.append(extent)
        return False

    if not visit.site.read_only:
        session.remove(where=condition, confirm=refuse)
    return visit.page(
        "document.html",
        number=rows[0].pop("document_id"),
        source=rows[0].pop("source"),
        values=rows[0],
        opening=" ".join(session.query(opening)["text"]),
        extent="".join(extents),
    )


def _chosen(visit: Visit) -> str:
    if not visit.text("id"):
        raise ParvecError("no document is chosen")
    return f"document_id = {visit.number('id', 0)}"


def remove(visit: Visit) -> Response:
    def change() -> str:
        visit.session.remove(where=_chosen(visit))
        return "The document is removed."

    return _changed(visit, "Removing the document", change)


def correct(visit: Visit) -> Response:
    """Only the fields that were edited are set, so that a colleague's corrections stay."""
    edited = {
        name: visit.text(key)
        for key in visit.given
        if (name := key.removeprefix("field.")) != key
        and visit.text(key) != visit.text(f"was.{name}")
    }
    if visit.text("new_field"):
        edited[visit.text("new_field")] = visit.text("new_value")

    def change() -> str:
        if not edited:
            return "No field was changed."
        visit.session.set_fields(edited, where=_chosen(visit))
        return f"Saved {some_of(list(edited))}."

    return _changed(visit, "Saving the fields", change)


def add(visit: Visit) -> Response:
    def change() -> str:
        if not visit.text("again"):
            discard_all(visit.site)
        texts, tables = saved(visit, "files"), saved(visit, "metadata")
        if not (texts or tables):
            raise ParvecError("no file is chosen", "choose texts, or a table of metadata")
        session, before = visit.session, _latest_id(visit)
        session.ingest(
            texts,
            lazy=True,
            replace=bool(visit.text("replace")),
            encoding=visit.text("encoding") or None,
            text_column=visit.text("text_column") or "text",
            metadata=next(iter(tables.values()), None),
            date_order=visit.text("date_order") or None,
            on=visit.text("on") or None,
            progress=visit.job.report,
        )
        added = session.query("SELECT count(*) FROM documents WHERE document_id > ?", [before])
        return f"Added {counted(added.item(), 'document')}." if texts else "The fields are saved."

    return _changed(visit, "Adding the texts", change)


def _latest_id(visit: Visit) -> int:
    return int(visit.session.query("SELECT coalesce(max(document_id), -1) FROM documents").item())


def load_labels(visit: Visit) -> Response:
    def change() -> str:
        discard_all(visit.site)
        if not (sheets := saved(visit, "sheet")):
            raise ParvecError("no file is chosen", "choose a table of labels")
        sheet = next(iter(sheets.values()))
        changes = visit.session.label(sheet, encoding=visit.text("encoding") or None)
        if changes.is_empty():
            return "The sheet has nothing that the store lacks."
        lines = counted(int(changes["lines"].sum()), "label")
        return f"Loaded the sheet, which changes {lines}. History can take it back."

    return _changed(visit, "Loading the labels", change)


def load_dictionary(visit: Visit) -> Response:
    def change() -> str:
        discard_all(visit.site)
        if not (files := saved(visit, "dictionary")):
            raise ParvecError("no file is chosen", "choose a table, TEI Lex-0 or DMLex")
        file = next(iter(files.values()))
        senses = visit.session.dictionary(file, encoding=visit.text("encoding") or None)
        words = some_of([f"“{word}”" for word in dict.fromkeys(senses["headword"])])
        return f"Loaded the senses of {words}. History can take that back."

    return _changed(visit, "Loading the dictionary", change)


def _changed(visit: Visit, doing: str, change: Callable[[], str]) -> Response:
    """`change` returns what to say of it."""
    site, visit.job.doing = visit.site, doing
    if site.read_only:
        raise ParvecError("the store is open read-only")
    try:
        with warnings_of_block() as warnings:
            text = change()
    except Interrupted:
        raise
    except ParvecError as error:
        return documents(visit, reworded_error(error, site, _FIELDS))
    finally:
        site.forget_fields()
    notes = filter(None, (reworded(warning, site, _FIELDS) for warning in warnings))
    site.notices[_HERE] = Notice(text, notes=tuple(notes))
    discard_all(visit.site)
    return RedirectResponse(phrasing.address("/documents"), 303)
