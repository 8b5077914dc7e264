"""The review of lines, one at a time. review.js saves their labels."""

from typing import Any

from starlette.responses import Response

from parvec.web import phrasing
from parvec.web.headword import Headword, sense_key
from parvec.web.views.labelling import labels_of
from parvec.web.visit import Asked, Row, Visit

_QUEUE = 20


def review(visit: Visit) -> Response:
    shown = _senses(visit)
    lines = shown["senses"] if shown["senses"].error else _lines(visit)
    return visit.page("review.html", choice=visit.choice(), lines=lines, **shown)


def senses(visit: Visit) -> Response:
    return visit.fragment("review_senses.html", **_senses(visit))


def lines(visit: Visit) -> Response:
    return visit.fragment("review_lines.html", lines=_lines(visit))


def _senses(visit: Visit) -> dict[str, Any]:
    headword = Headword.of(visit)
    asked = visit.ask(f"SENSES {headword.target}")
    return {
        "headword": headword,
        "senses": asked,
        "choices": _choices(asked),
        "labelled": list(labels_of(visit, asked)),
        "sense_key": sense_key,
    }


def _lines(visit: Visit) -> Asked:
    start, where = f"REVIEW {Headword.of(visit).target}", visit.choice().condition
    asked = visit.ask(phrasing.statement(start, top=visit.number("top", _QUEUE), where=where))
    asked.rows = visit.with_citations(asked.rows)
    return asked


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
