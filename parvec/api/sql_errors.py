"""Words DuckDB's errors in terms of what the user typed."""

import json
import re
from typing import Any

from parvec.errors import ParvecError, Span, did_you_mean
from parvec.query.statements import VERBS
from parvec.query.syntax import Typed

_WORD = re.compile(r""""[^"]*"|'[^']*'|\w+|\S""")


def explain(error: Exception, sql: str, typed: list[Typed]) -> ParvecError:
    """`typed` are the stretches of `sql` that the user wrote."""
    details = _details(str(error))
    reason, _, rest = details["exception_message"].partition("\n")
    reason = re.split(r", Candidate bindings", reason)[0].rstrip("!")
    name = details.get("name") or ""
    span = _span(details, sql, typed, name)
    candidates = [c.rpartition(".")[2].strip('"') for c in details.get("candidates", "").split(",")]
    candidates = [candidate for candidate in candidates if candidate and candidate[0] != "_"]
    hint = did_you_mean(name, candidates) if name else None

    if details.get("error_subtype") == "COLUMN_NOT_FOUND":
        reason = f'there is no column "{name}"'
        if not hint and any(f'"{name}"' in part.text for part in typed):
            hint = f"in SQL, text takes single quotes: '{name}'"
        hint = hint or "`DESCRIBE documents` lists the metadata, and `DESCRIBE` any other view"
    elif details.get("exception_type") == "Parser" and (
        first := re.match(r"(?i)(?:explain\s+)?(\w+)", sql)
    ):
        if first[1].upper() not in VERBS and (verb := did_you_mean(first[1], VERBS)):
            return ParvecError(f'unknown statement "{first[1]}"', verb, first.span(1))
    elif not hint and rest.strip() and not name:
        hint = " ".join(rest.split("\n\nLINE")[0].split())[:300]
    return ParvecError(reason, hint, span)


def _details(message: str) -> dict[str, Any]:
    try:
        details: dict[str, Any] = json.JSONDecoder().raw_decode(message, message.index("{"))[0]
        details["exception_message"]
    except (ValueError, KeyError):
        return {"exception_message": message}
    return details


def _span(details: dict[str, Any], sql: str, typed: list[Typed], name: str) -> Span | None:
    offset = str(details.get("position", ""))
    position = len(sql.encode()[: int(offset)].decode(errors="ignore")) if offset.isdigit() else -1
    for text, span in typed:
        for copy in re.finditer(re.escape(text), sql) if span else ():
            if span and copy.start() <= position <= copy.end():
                word = _WORD.match(sql, position)
                start = span[0] + position - copy.start()
                return start, start + (len(word[0]) if word else 1)
    for text, span in typed:
        if span and name and (found := text.lower().find(name.lower())) >= 0:
            return span[0] + found, span[0] + found + len(name)
    return typed[0].span if len(typed) == 1 and typed[0].text != sql else None
