"""The first page, and the search box."""

from starlette.responses import JSONResponse, RedirectResponse, Response

from parvec import frontend
from parvec.web import searching
from parvec.web.phrasing import address
from parvec.web.visit import Visit

_COMPLETIONS = 12
_TO_TRY, _LABELLED = 12, 30


def home(visit: Visit) -> Response:
    return visit.page(
        "home.html",
        facts=dict(visit.session.info().rows()),
        to_try=frontend.common_words(visit.session, _TO_TRY),
        labelled=frontend.labelled_words(visit.session, _LABELLED),
        warnings=visit.site.build_warnings(),
    )


def search(visit: Visit) -> Response:
    """The box takes a word, a phrase, a line's id or a pattern."""
    typed, lemma = visit.text("q"), visit.text("lemma")
    if not typed:
        found = address("/")
    elif typed.startswith("#") and typed[1:].isdecimal():
        found = address("/line", id=typed[1:])
    elif words := searching.plain_words(visit, typed):
        found = address("/word", q=words, lemma=lemma)
    else:
        found = address("/lines", search=typed, lemma=lemma)
    return RedirectResponse(found, 303)


def complete(visit: Visit) -> Response:
    prefix = visit.text("q")
    return JSONResponse(visit.session.complete(prefix, top=_COMPLETIONS) if prefix else [])
