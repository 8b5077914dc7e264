"""Words DuckDB's errors in terms of what the user typed."""

import re

from parvec.errors import ParvecError, Span, did_you_mean
from parvec.query.statements import VERBS
from parvec.query.syntax import Typed

_WORD = re.compile(r""""[^"]*"|'[^']*'|\w+|\S""")
_NO_COLUMN = re.compile(r'(?:Referenced column|have a column named|Column) "((?:[^"]|"")+)"')
_CURLY = re.compile("[“”‘’„]")
_BARE_NAME = re.compile(r"=\s*([A-Z][a-z]+(?: [A-Z](?:[a-z]+|\.))+)")  # = Abraham Lincoln
_POINTER = re.compile(r"\n\nLINE \d+: .*\n *\^")


def explain(error: Exception, sql: str, typed: list[Typed]) -> ParvecError:
    """`typed` are the stretches of `sql` that the user wrote."""
    message = str(error)
    pointer = _POINTER.search(message)
    first, _, rest = message[: pointer.start() if pointer else None].partition("\n")
    reason = re.sub(r"^\w+( \w+)* Error: ", "", first).rstrip("!")
    hint = " ".join(rest.split())[:300] or None
    near = _pointed_at(pointer[0]) if pointer else ""

    if (
        "the store is damaged" in first
    ):  # from a function of ours, of which DuckDB passes on the text
        return ParvecError(first[first.index("the store is damaged") :], "run `parvec check`")
    if first.startswith("Out of Memory"):
        hint = "ask for less, as with WHERE, TOP or LIMIT, or close other programs"
        return ParvecError("there is not enough memory for this", hint)
    if "disabled by configuration" in first:
        return ParvecError("files cannot be opened here", "the REPL and Python can read them")
    curly = next(filter(None, (_CURLY.search(part.text) for part in typed)), None)
    if curly and (first.startswith("Parser") or curly[0] in first) and _is_bare(curly):
        hint = "SQL takes straight ones: '…' for text, and \"…\" for a column's name"
        return ParvecError(f"{curly[0]} is a curly quote", hint, _span(curly[0], typed))
    if (column := _NO_COLUMN.search(first)) and "GROUP BY" not in first:
        name = column[1]
        reason = f'there is no column "{name}"'
        hint = did_you_mean(name, re.findall(r'"(?:\w+\.)?([^_"][^"]*)"(?=,|\s*$)', rest))
        if not hint and any(f'"{name}"' in part.text for part in typed):
            hint = f"in SQL, text takes single quotes: '{name}'"
        compared = rf"(?i)(?:=|<>|\bi?like|\bin\s*\([^)]*)\s*\b{re.escape(name)}\b"
        if any(re.search(compared, part.text) for part in typed) and not (hint and name.islower()):
            hint = f"in SQL, text takes single quotes: '{name}'"
        hint = hint or "DESCRIBE lists the columns of a view; those of `documents` are the metadata"
        return ParvecError(
            reason, hint, _span(near, typed) or _span(f'"{name}"', typed) or _span(name, typed)
        )
    opening = re.match(r"(?i)(?:explain\s+)?(\w+)", sql)
    if first.startswith("Parser") and opening and (verb := did_you_mean(opening[1], VERBS)):
        return ParvecError(f'unknown statement "{opening[1]}"', verb, opening.span(1))
    for text, span in typed if first.startswith("Parser") else ():
        if span and (bare := _BARE_NAME.search(text)):
            place = span[0] + bare.start(1), span[0] + bare.end(1)
            return ParvecError(reason, f"in SQL, text takes single quotes: '{bare[1]}'", place)
    whole = typed[0].span if len(typed) == 1 and typed[0].text != sql else None
    return ParvecError(reason, hint, _span(near, typed) or whole)


def _is_bare(found: re.Match[str]) -> bool:
    """Whether it is outside SQL's own quotes."""
    return not re.search(
        """['"]""", re.sub(r"""'[^']*'|"[^"]*\"""", "", found.string[: found.start()])
    )


def _pointed_at(pointer: str) -> str:
    """The text from DuckDB's caret onwards."""
    line, caret = pointer.strip("\n").split("\n")
    return line[len(caret) - 1 :].removesuffix("...")


def _span(near: str, typed: list[Typed]) -> Span | None:
    """Where the user typed the longest start of `near`, which is at least its first word."""
    word = _WORD.match(near)
    for length in range(len(near), len(word[0]) - 1, -1) if word else ():
        for text, span in typed:
            if word and span and (found := text.find(near[:length])) >= 0:
                return span[0] + found, span[0] + found + len(word[0])
    return None
