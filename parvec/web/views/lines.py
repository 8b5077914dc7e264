"""The concordance, and one line with the text around it."""

from starlette.responses import Response

from parvec import ParvecError
from parvec.web import phrasing
from parvec.web.fields import Field
from parvec.web.headword import ENTRY_WINDOW, Headword, sense_asked, sense_key
from parvec.web.visit import Asked, Visit

PAGE = 50
_MOST_CITED = 3
_USUAL_REACH, _LONGEST_REACH = 2, 100
_OWN_ORDERS = ("left", "target", "right")


def cited(fields: list[Field]) -> list[Field]:
    """The few fields that say where a line is from."""
    named = {field.name.lower(): field for field in fields}
    usual = [named[name] for name in ("author", "title") if name in named]
    varying = [field for field in fields if field.is_offered and field.values]
    telling = sorted(varying, key=lambda field: field.name.lower() == "id")[:1]
    dates = [field for field in fields if field.is_date][:1]
    return [*(usual or telling), *dates][:_MOST_CITED] or fields[-1:]


def paged(visit: Visit, whole: str, size: int, number: int = 1) -> Asked:
    """One page of a concordance. The last column of its rows is the total."""
    return visit.ask(phrasing.statement(whole, top=size, offset=(number - 1) * size), whole)


def concordance(visit: Visit) -> Response:
    choice, sources = visit.choice(), cited(visit.fields)
    pattern = visit.text("matching")
    headword = None if pattern and not visit.text("q") else Headword.of(visit)
    if headword and visit.text("near"):
        pattern = _near(visit, headword)
    sense = sense_asked(visit)
    senses = None
    if headword and (sense or visit.text("senses")):
        senses = visit.ask(f"SENSES {headword.target}")
    # A field of one of these names would be shown in its place.
    taken = {field.name.lower() for field in visit.fields}
    of_senses = [n for n in ("sense", "sense_name", "origin") if senses and n not in taken]
    whole = phrasing.statement(
        f"CONTEXTS {headword.target}" if headword else "CONTEXTS",
        matching=pattern and phrasing.quoted(pattern, "'"),
        sense=sense,
        fitting=visit.text("fitting") and phrasing.word(visit.text("fitting")),
        show=", ".join([*(field.shown for field in sources), *of_senses]),
        sort=_order(visit),
        where=choice.condition,
    )
    number = max(visit.number("page", 1), 1)
    return visit.page(
        "concordance.html",
        headword=headword,
        choice=choice,
        sources=sources,
        senses=senses,
        of_senses=of_senses,
        sense_key=sense_key,
        lines=paged(visit, whole, PAGE, number),
        number=number,
        size=PAGE,
    )


def _near(visit: Visit, headword: Headword) -> str:
    node = phrasing.token(headword.text)
    if headword.is_lemma:  # what was typed may be any of its forms
        first = visit.run(f"CONTEXTS {headword.target} SHOW lemma TOP 1").rows
        node = phrasing.token(first["lemma"][0], "lemma") if len(first) else node
    window = visit.number("window", ENTRY_WINDOW)
    return phrasing.near(node, phrasing.token(visit.text("near")), window, visit.text("side"))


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
