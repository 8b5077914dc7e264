"""Two groups of documents: their keywords, and the words that differ in meaning."""

from starlette.responses import Response

from parvec import frontend
from parvec.web import phrasing
from parvec.web.fields import Choice
from parvec.web.visit import Asked, Row, Visit

_KEYWORDS = 25


def groups(visit: Visit) -> Response:
    first, second = visit.choice("a."), visit.choice("b.")
    keywords: list[Asked] = []
    changes = None
    if first.condition and second.condition:
        if visit.text("find") == "changes":
            changes = visit.ask(" ".join(["CHANGES", *_words(visit), _between(first, second)]))
        else:
            keywords.append(visit.ask(f"KEYWORDS {_between(second, first)} TOP {_KEYWORDS}"))
            if not keywords[0].error:
                keywords.append(visit.ask(f"KEYWORDS {_between(first, second)} TOP {_KEYWORDS}"))
    are_counted = any(not asked.error for asked in (*keywords, changes) if asked)
    return visit.page(
        "groups.html",
        first=first,
        second=second,
        keywords=keywords,
        changes=changes,
        sizes=[_size(visit, group) for group in (first, second)] if are_counted else [],
        both=visit.choice().group_pairs,
        lines_of=_lines_of,
        just_these=_just_these,
    )


def _words(visit: Visit) -> list[str]:
    """The list of the only words to compare, if there is one."""
    words = [phrasing.word(word) for word in visit.text("words").replace(",", " ").split()]
    return [", ".join(words)] if words else []


def _between(one: Choice, other: Choice) -> str:
    return f"BETWEEN ({one.condition}) AND ({other.condition})"


def _size(visit: Visit, group: Choice) -> Row:
    return frontend.size_of(visit.session, group.condition)


def _lines_of(row: Row, group: Choice) -> str:
    return phrasing.address("/lines", [("q", row["word"]), *group.pairs])


def _just_these(row: Row, ids: list[int]) -> str:
    listed = ",".join(map(str, ids))
    return phrasing.address("/lines", q=row["word"], where=f"context_id IN ({listed})")
