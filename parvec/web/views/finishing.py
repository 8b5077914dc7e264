"""Finishing an entry: the order of its senses, its examples, and the files for an editor."""

from starlette.responses import Response

from parvec import ParvecError, frontend
from parvec.errors import unknown
from parvec.web import phrasing
from parvec.web.citing import cited
from parvec.web.headword import Headword, SenseLinks, sense_asked
from parvec.web.views.labelling import done
from parvec.web.visit import Visit

_OFFERED = 8  # examples of a sense
_VERDICTS = ("CHOOSE", "REJECT", "RESET")
_MEMBERSHIPS = ("EXCLUDE", "INCLUDE")


def finish(visit: Visit) -> Response:
    headword, choice = Headword.of(visit), visit.choice()
    show = ", ".join(field.shown for field in cited(visit.fields))
    start = f"ENTRY {headword.target}"
    whole = phrasing.statement(start, show=show, where=choice.condition)
    offered = phrasing.statement(start, top=_OFFERED, show=show, where=choice.condition)
    senses = visit.ask(offered, whole)
    excluded, verdicts, rejected = [], {}, []
    if not senses.error:
        every = visit.ask(f"SENSES {headword.target}").rows
        shown = {row["sense_id"] for row in senses.rows}
        edits = frontend.edits_of(visit.session, every[0]["sense_id"])
        excluded = [row for row in every if row["sense_id"] in edits.excluded - shown]
        verdicts = edits.verdicts
    if ids := [f"#{line}" for line, is_example in verdicts.items() if not is_example]:
        rejected = visit.ask(f"CONTEXTS {', '.join(ids)}").rows
    return visit.page(
        "finish.html",
        headword=headword,
        choice=choice,
        senses=senses,
        excluded=excluded,
        verdicts=verdicts,
        rejected=rejected,
        links=lambda row: SenseLinks(headword, row),
        tags=frontend.PARTS_OF_SPEECH,
        usual=frontend.USUAL_EXAMPLES,
    )


def edit(visit: Visit) -> Response:
    """Gives the line `id` a `verdict`, or a `sense` a `position`, a `pos` or a `membership`."""
    start = f"EDIT {Headword.of(visit).target}"
    if visit.text("id"):
        statement = f"{start} IN #{visit.number('id', 0)} {_one_of(visit, 'verdict', _VERDICTS)}"
        if visit.text("text"):
            statement += f" {phrasing.quoted(visit.text('text'))}"
    else:
        statement = phrasing.statement(
            start,
            sense=sense_asked(visit),
            position=visit.number("position", 0) or None,
            pos=phrasing.quoted(visit.text("pos")) if "pos" in visit.given else None,
        )
        if visit.text("membership"):
            statement += f" {_one_of(visit, 'membership', _MEMBERSHIPS)}"
    asked = visit.ask(statement)
    if asked.error:
        raise ParvecError(asked.error.reason, "go back, and what you typed is still there")
    return done(visit, asked, "Saved", is_undone=False)


def _one_of(visit: Visit, name: str, known: tuple[str, ...]) -> str:
    if visit.text(name) not in known:
        raise unknown(name, visit.text(name), known)
    return visit.text(name)
