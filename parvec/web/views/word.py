"""A word's entry, and its collocates."""

from starlette.responses import Response

from parvec.web import phrasing
from parvec.web.headword import Headword, SenseLinks, sense_asked, sense_key
from parvec.web.views.lines import cited, paged
from parvec.web.visit import Row, Visit

_FIRST_LINES = 8
_MOST_BUCKETS = 50
_COLLOCATES, _USUAL_WINDOW = 50, 5


def entry(visit: Visit) -> Response:
    headword, choice = Headword.of(visit), visit.choice()
    groupings = [f for f in visit.fields if f.is_offered and 0 < len(f.values) <= _MOST_BUCKETS]
    by = next((field for field in groupings if field.name == visit.text("by")), None)
    dates = sorted((f for f in visit.fields if f.is_date), key=lambda f: f.name.lower() != "year")
    sources = cited(visit.fields)
    asked = phrasing.statement(
        f"ENTRY {headword.target}",
        by=by and by.sql,
        show=", ".join(field.shown for field in sources),
        where=choice.condition,
    )
    senses = visit.ask(asked)
    lines = None
    if senses.rows:
        start = f"CONTEXTS {headword.target}"
        show = ", ".join(field.shown for field in sources)
        lines = paged(
            visit, phrasing.statement(start, show=show, where=choice.condition), _FIRST_LINES
        )
    course_by = by or next(iter(dates), None)
    return visit.page(
        "entry.html",
        headword=headword,
        choice=choice,
        senses=senses,
        lines=lines,
        sources=sources,
        by=by,
        groupings=groupings,
        has_dates=bool(dates),
        links=lambda row: SenseLinks(headword, row, course_by),
        sense_key=sense_key,
    )


def collocates(visit: Visit) -> Response:
    headword, choice = Headword.of(visit), visit.choice()
    window, side = visit.number("window", _USUAL_WINDOW), visit.text("side")
    settings = [f"window = {window}", *([f"side = {phrasing.word(side)}"] if side else [])]
    asked = phrasing.statement(
        f"COLLOCATES {headword.target}",
        sense=sense_asked(visit),
        top=_COLLOCATES,
        with_=", ".join(settings),
        where=choice.condition,
    )

    def together(row: Row) -> str:
        near = {"near": row["word"], "window": window, "side": side}
        return headword.at("/lines", sense=visit.text("sense"), **near)

    return visit.page(
        "collocates.html",
        headword=headword,
        choice=choice,
        window=window,
        collocates=visit.ask(asked),
        together=together,
    )
