"""The first page, and the search box."""

import re

from starlette.responses import JSONResponse, RedirectResponse, Response

from parvec import frontend
from parvec.web.phrasing import address
from parvec.web.visit import Visit

_COMPLETIONS = 12
_TO_TRY, _LABELLED = 12, 30
_STRAIGHT_QUOTES = str.maketrans("“”„", '"""')
_WILDCARD = re.compile(r"(?=.*\w)(?=.*\*)[\w*]+")  # pow*


def home(visit: Visit) -> Response:
    return visit.page(
        "home.html",
        facts=dict(visit.session.info().rows()),
        to_try=frontend.common_words(visit.session, _TO_TRY),
        labelled=frontend.labelled_words(visit.session, _LABELLED),
    )


def search(visit: Visit) -> Response:
    """The box takes a word, a phrase, a line's id or a pattern."""
    typed = visit.text("q").translate(_STRAIGHT_QUOTES)
    if _WILDCARD.fullmatch(typed):
        typed = f'"{typed.replace("*", ".*")}"'
    if not typed:
        found = address("/")
    elif typed.startswith("#") and typed[1:].isdecimal():
        found = address("/line", id=typed[1:])
    elif typed.startswith(("[", '"', "(")) and typed[1:]:
        found = address("/lines", matching=typed)
    else:
        found = address("/word", q=typed, lemma=None if " " in typed else visit.text("lemma"))
    return RedirectResponse(found, 303)


def complete(visit: Visit) -> Response:
    prefix = visit.text("q")
    return JSONResponse(visit.session.complete(prefix, top=_COMPLETIONS) if prefix else [])
