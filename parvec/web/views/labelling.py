"""Changing labels, and the review of lines one at a time."""

import re

from starlette.responses import JSONResponse, RedirectResponse, Response

from parvec import ParvecError
from parvec.progress import counted
from parvec.web import phrasing
from parvec.web.headword import Headword, sense_asked, sense_key
from parvec.web.site import Notice
from parvec.web.visit import Asked, Row, Visit

_QUEUE = 20
_OWN_PAGE = re.compile(r"\./[a-z]*([?#][!-~]*)?")


def label(visit: Visit) -> Response:
    """Names the lines `id`, or a whole `sense`. With `remove`, they lose their labels."""
    headword, sense = Headword.of(visit), sense_asked(visit)
    ids = ", ".join(f"#{context_id}" for context_id in visit.numbers("id"))
    if not (ids or sense):
        raise ParvecError("no line is ticked", "go back, and tick the lines to be moved")
    is_removal = bool(visit.text("remove"))
    has_gloss = not is_removal and visit.text("gloss") != visit.text("old_gloss")
    statement = phrasing.statement(
        f"LABEL {headword.target}",
        in_=ids,
        sense=sense,
        as_="NULL" if is_removal else phrasing.quoted(visit.text("name")),
        gloss=phrasing.quoted(visit.text("gloss")) if has_gloss else None,
    )
    return _changed(visit, visit.ask(statement), "Saved", undoable=True)


def undo(visit: Visit) -> Response:
    return _changed(visit, visit.ask("UNDO"), "Undone", undoable=False)


def _changed(visit: Visit, asked: Asked, outcome: str, undoable: bool) -> Response:
    if asked.result is None:
        if visit.wants_json:
            return JSONResponse({"error": str(asked.error)}, 400)
        return visit.page("failed.html", error=asked.error, statement=asked.statement)
    text = f"{outcome}: {'; '.join(map(_step, asked.rows))}."
    if visit.wants_json:
        return JSONResponse({"text": text, "statement": asked.statement, "rows": asked.rows})
    visit.site.notice = Notice(text, asked.statement, tuple(asked.result.notes), undoable)
    back = visit.text("back")
    return RedirectResponse(back if _OWN_PAGE.fullmatch(back) else "./", 303)


def _step(row: Row) -> str:
    lines = f"{counted(row['lines'], 'line')} of “{row['headword']}”"
    return f"{lines} as “{row['name']}”" if row["name"] else f"{lines} with no label"


def review(visit: Visit) -> Response:
    headword = Headword.of(visit)
    senses = _senses(visit, headword)
    return visit.page(
        "review.html",
        headword=headword,
        choice=visit.choice(),
        senses=senses,
        choices=_choices(senses),
        sense_key=sense_key,
        lines=senses if senses.error else _lines(visit, headword),
    )


def review_senses(visit: Visit) -> Response:
    headword = Headword.of(visit)
    senses = _senses(visit, headword)
    return visit.fragment(
        "review_senses.html",
        headword=headword,
        senses=senses,
        choices=_choices(senses),
        sense_key=sense_key,
    )


def review_lines(visit: Visit) -> Response:
    return visit.fragment("review_lines.html", lines=_lines(visit, Headword.of(visit)))


def _senses(visit: Visit, headword: Headword) -> Asked:
    return visit.ask(f"SENSES {headword.target}")


def _lines(visit: Visit, headword: Headword) -> Asked:
    top, where = visit.number("top", _QUEUE), visit.choice().condition
    lines = visit.ask(phrasing.statement(f"REVIEW {headword.target}", top=top, where=where))
    lines.rows = visit.with_citations(lines.rows)
    return lines


def _choices(senses: Asked) -> list[tuple[str, Row]]:
    """Each sense, with the name that its key gives. An unnamed one offers its first substitute."""
    taken = {row["name"].casefold() for row in senses.rows if row["name"]}
    choices = []
    for row in senses.rows:
        offers = [*(row["words"] or "").split(", "), f"sense {row['sense']}"]
        unused = (offer for offer in offers if offer and offer.casefold() not in taken)
        name = row["name"] or next(unused, f"sense {row['sense']}, unnamed")
        taken.add(name.casefold())
        choices.append((name, row))
    return choices
