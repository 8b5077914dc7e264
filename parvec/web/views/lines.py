"""The concordance, and one line with the text around it."""

from starlette.responses import Response

from parvec import ParvecError
from parvec.web import phrasing, searching
from parvec.web.citing import cited
from parvec.web.headword import Headword, sense_asked, sense_key
from parvec.web.views.labelling import labels_of
from parvec.web.visit import Asked, Visit

PAGE, USUAL_WINDOW = 50, 5
_USUAL_REACH, _LONGEST_REACH = 2, 100
_OWN_ORDERS = ("left", "target", "right")


def paged(visit: Visit, whole: str, size: int, number: int = 1) -> Asked:
    """One page of a concordance. Its rows have a `citation`, and the `total` of all pages."""
    lines = visit.ask(phrasing.statement(whole, top=size, offset=(number - 1) * size), whole)
    rows = [
        row | {"total": list(row.values())[-1]} for row in lines.rows
    ]  # a field may be so named
    lines.rows = visit.with_citations(rows)
    return lines


def concordance(visit: Visit) -> Response:
    choice, sources = visit.choice(), cited(visit.fields)
    search = searching.read(visit) if visit.text("search") else None
    pattern = search.pattern if search else visit.text("matching")
    headword = None if pattern and not visit.text("q") else Headword.of(visit)
    sense = sense_asked(visit)
    senses = None
    if headword and (sense or visit.text("senses")):
        senses = visit.ask(f"SENSES {headword.target}")
    # A field of one of these names would be shown in its place.
    taken = {field.name.lower() for field in visit.fields}
    of_senses = [n for n in ("sense", "sense_name", "origin") if senses and n not in taken]
    near, fitting = visit.text("near"), visit.text("fitting")
    whole = phrasing.statement(
        f"CONTEXTS {headword.target}" if headword else "CONTEXTS",
        matching=pattern and phrasing.quoted(pattern, "'"),
        near=near and phrasing.word(near),
        sense=sense,
        fitting=fitting and phrasing.word(fitting),
        show=", ".join([*(field.shown for field in sources), *of_senses]),
        sort=_order(visit),
        with_=_settings(visit),
        where=choice.condition,
    )
    number = max(visit.number("page", 1), 1)
    return visit.page(
        "concordance.html",
        headword=headword,
        search=search,
        pattern=pattern,
        choice=choice,
        sources=sources,
        senses=senses,
        of_senses=of_senses,
        labels=labels_of(visit, senses) if senses else {},
        sense_key=sense_key,
        lines=paged(visit, whole, PAGE, number),
        number=number,
        size=PAGE,
    )


def window_settings(visit: Visit) -> str:
    """For COLLOCATES, and for the lines that it counts."""
    window, side = visit.number("window", USUAL_WINDOW), visit.text("side")
    return f"window = {window}" + (f", side = {phrasing.word(side)}" if side else "")


def _settings(visit: Visit) -> str:
    near = [window_settings(visit)] if visit.text("near") else []
    sample = [f"contexts = {size}" for size in visit.numbers("sample")[-1:]]
    return ", ".join([*near, *sample])


def _order(visit: Visit) -> str | None:
    """`sort` is left, target, right, or a field's name after a colon."""
    if not (key := visit.text("sort")):
        return None
    orders = {name: name for name in _OWN_ORDERS} | {f":{f.name}": f.shown for f in visit.fields}
    if key not in orders:
        raise ParvecError(f'lines cannot be sorted by "{key}"')
    return orders[key] + (" DESC" if visit.text("desc") else "")


def line(visit: Visit) -> Response:
    context_id, reach = visit.number("id", 0), visit.number("around", _USUAL_REACH)
    show = ", ".join(field.shown for field in visit.fields)
    asked = visit.ask(phrasing.statement(f"CONTEXTS #{context_id}", around=reach, show=show))
    paraphrase = None
    if asked.rows:
        paraphrase = f"PARAPHRASE {phrasing.word(asked.rows[0]['target'])} IN #{context_id}"
    further = min(3 * reach or _USUAL_REACH, _LONGEST_REACH)
    return visit.page(
        "line.html",
        context_id=context_id,
        line=asked,
        paraphrase=paraphrase,
        further=visit.here(around=further) if further > reach else None,
    )
