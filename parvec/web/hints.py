"""Turns an error's hint into something to click, and a terminal's options into the form's fields."""

import re

from starlette.datastructures import QueryParams

from parvec import ParvecError, frontend
from parvec.web.phrasing import address

_MEANT = re.compile(r'did you mean "(.+)"\?')
_REWRITTEN = re.compile(r"(?:single quotes: |^write (?=BETWEEN))(.+)")
_OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]+|\bparvec ingest\b")


def mended(error: ParvecError, statement: str, path: str, given: QueryParams) -> str | None:
    """The address of this page with the hint followed, or else of the statement so mended."""
    hint, pairs = error.hint or "", given.multi_items()
    if "try LEMMA" in hint and path != "/statement":
        return address(path, pairs, lemma=1)
    if not (error.span and statement and (meant := _MEANT.search(hint) or _REWRITTEN.search(hint))):
        return None
    start, end = error.span
    typed, right = statement[start:end], meant[1]
    for name, value in pairs if path != "/statement" else ():
        if value.strip() == frontend.unquote(typed):
            return address(path, pairs, **{name: right})
        if name.endswith("where") and value.count(typed) == 1:
            return address(path, pairs, **{name: value.replace(typed, right)})
    if meant.re is _MEANT and typed != frontend.unquote(typed):
        right = typed[0] + right.replace(typed[-1], 2 * typed[-1]) + typed[-1]
    return address("/statement", q=statement[:start] + right + statement[end:])


def in_form_terms(message: str, fields: dict[str, str]) -> str:
    """`fields` say what stands for each option. A clause that has another is left out."""
    for option, field in fields.items():
        message = re.sub(rf"{option}(?![\w-])", field, message)
    clauses = re.split(r"(?<=[;.])\s+", message)
    return " ".join(clause for clause in clauses if not _OPTION.search(clause)).rstrip(";")
