"""A word's entry, and its collocates."""

from starlette.responses import Response

from parvec import ParvecError
from parvec.usual_fields import DATES
from parvec.web import phrasing
from parvec.web.citing import cited
from parvec.web.fields import Choice, Field
from parvec.web.headword import Headword, SenseLinks, sense_asked
from parvec.web.views.labelling import last_step
from parvec.web.views.lines import USUAL_WINDOW, paged, window_settings
from parvec.web.visit import Row, Visit

_FIRST_LINES, _COLLOCATES = 8, 50


def entry(visit: Visit) -> Response:
    headword, choice = Headword.of(visit), visit.choice()
    groupings = [f for f in visit.fields if f.is_offered and f.values and not f.has_more_values]
    by = next((field for field in groupings if field.name == visit.text("by")), None)
    dates = sorted(
        (f for f in visit.fields if f.is_date), key=lambda f: DATES.index(f.name.lower())
    )
    date = None if by or choice.groups else next(iter(dates), None)
    show = ", ".join(field.shown for field in cited(visit.fields))
    seen = last_step(visit)
    senses = visit.ask(
        phrasing.statement(
            f"ENTRY {headword.target}",
            by=by.sql if by else _usual_by(visit, choice, date),
            show=show,
            where=choice.condition,
        )
    )
    lines = None
    if senses.rows:
        start = f"CONTEXTS {headword.target}"
        whole = phrasing.statement(start, show=show, where=choice.condition)
        lines = paged(visit, whole, _FIRST_LINES)

    def behind_bar(row: Row) -> str:
        links = SenseLinks(headword, row)
        if "bucket" not in row:
            return links.lines()
        drawn = {point["bucket"]: point["drawn"] for point in senses.rows[0]["course"]}
        return links.lines(**_bounds(row, by, date), sample=drawn[row["bucket"]])

    return visit.page(
        "entry.html",
        headword=headword,
        choice=choice,
        senses=senses,
        lines=lines,
        by=by,
        groupings=groupings,
        date=date,
        usual_by="group" if choice.groups else "period" if dates else "nothing",
        links=lambda row: SenseLinks(headword, row),
        behind_bar=behind_bar,
        last_step=seen,
    )


def _usual_by(visit: Visit, choice: Choice, date: Field | None) -> str | None:
    if choice.groups:
        return choice.by_group
    if not (date and visit.text("years")):
        return None
    if (years := visit.number("years", 0)) < 1:
        raise ParvecError("a period has at least 1 year")
    return date.periods(years)


def _bounds(row: Row, by: Field | None, date: Field | None) -> Row:
    """The filters for one group of the chart."""
    if by:
        return {f"{by.name}.is": row["bucket"], f"{by.name}.lacks": None}
    if not date:
        return {"group": row["bucket"]}
    tests = {"from": row["first_year"], "to": row["last_year"], "lacks": None}
    return {f"{date.name}.{test}": value for test, value in tests.items()}


def collocates(visit: Visit) -> Response:
    headword, choice = Headword.of(visit), visit.choice()
    window, side = visit.number("window", USUAL_WINDOW), visit.text("side")
    asked = phrasing.statement(
        f"COLLOCATES {headword.target}",
        sense=sense_asked(visit),
        top=_COLLOCATES,
        with_=window_settings(visit),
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
