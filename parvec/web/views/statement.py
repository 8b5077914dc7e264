"""Any statement, as it is typed."""

from starlette.responses import RedirectResponse, Response

from parvec import frontend
from parvec.web.headword import line_address
from parvec.web.phrasing import address
from parvec.web.site import Notice
from parvec.web.views.sentence import behind
from parvec.web.visit import Asked, Visit

_LONGEST_ADDRESS = 8_000


def show(visit: Visit) -> Response:
    """A link, a reload or Back must change no labels, so such a statement waits for its button."""
    text = visit.text("q")
    is_held = frontend.changes_labels(text)
    return _page(visit, visit.ask(text) if text and not is_held else None, is_held)


def run(visit: Visit) -> Response:
    text = visit.text("q")
    if frontend.changes_labels(text):
        return _page(visit, visit.ask(text))
    if len(found := address("/statement", q=text)) > _LONGEST_ADDRESS:
        return show(visit)
    return RedirectResponse(found, 303)


def _page(visit: Visit, asked: Asked | None, is_held: bool = False) -> Response:
    is_ranking = asked and asked.result and asked.result.is_ranking
    if asked and asked.result and asked.result.verb:  # the senses that moved have their own columns
        asked.rows = [{k: v for k, v in row.items() if k != "shares"} for row in asked.rows]
    changes_labels = frontend.changes_labels(visit.text("q"))
    is_saved = changes_labels and asked and not asked.error
    return visit.page(
        "statement.html",
        notice=Notice("The labels are saved.") if is_saved else None,
        asked=asked,
        is_held=is_held,
        changes_labels=changes_labels,
        lines=behind(visit, asked) if asked and is_ranking else None,
        links={"context_id": _line, "word": _lines, "headword": _lines},
        statements=frontend.STATEMENTS,
        views=frontend.VIEWS,
    )


def _line(context_id: object) -> str | None:
    return line_address(context_id) if isinstance(context_id, int) else None


def _lines(word: object) -> str | None:
    return address("/lines", q=word) if isinstance(word, str) else None
