"""What could be typed next: the text before the cursor in, kinds of suggestion out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from parvec import ParvecError
from parvec.frontend import METHODS, QUOTED, SETTINGS, STATEMENTS, unended
from parvec.repl.commands import COMMANDS

SQL_KEYWORDS = (
    "SELECT FROM WHERE GROUP BY ORDER HAVING LIMIT JOIN LEFT ON USING AS AND OR NOT IN IS NULL LIKE "
    "ILIKE BETWEEN DISTINCT DESC WITH UNION ALL CASE WHEN THEN ELSE END DESCRIBE SUMMARIZE CREATE TABLE"
).split()
_SQL_CLAUSES = ("WHERE", "BY", "AGAINST", "BETWEEN")
_QUOTED_AFTER = {"INTO": "path", "FROM": "path", "TO": "path", "SENSE": "sense", "AS": "sense"}


class Wanted(NamedTuple):
    """Choices known here, and kinds to look up: word, table, column, field, macro, sense or path."""

    prefix: str
    choices: Sequence[str] = ()
    kinds: Sequence[str] = ()


def wanted_at(text: str) -> Wanted:
    if text.lstrip().startswith("."):
        return _in_command(text.lstrip())
    try:
        current, verb = unended(text)
    except ParvecError:
        return Wanted("")
    closed = re.sub(rf"(?<!\w)(?:{QUOTED})", " … ", current)
    if opened := re.search(r"""(?<!\w)["'“‘](.*)$""", closed, re.DOTALL):
        keyword = re.search(r"(\w*)\s*$", closed[: opened.start()].upper())
        kind = _QUOTED_AFTER.get(keyword[1]) if keyword else None
        is_known = kind == "path" or (kind and verb)
        return Wanted(opened[1], kinds=[str(kind)]) if is_known else Wanted("")
    prefix = re.split(r"[\s,()=<>!+*/.|\[]", closed)[-1]
    before = re.findall(r"[\w'’-]+|\S", closed[: len(closed) - len(prefix)].upper())
    if before[:1] == ["EXPLAIN"]:
        before = before[1:]
    if not before:
        return Wanted(prefix, [*STATEMENTS, "EXPLAIN", "SELECT", "FROM", "WITH", "DESCRIBE"])
    if verb is None:
        if before[-1] in ("FROM", "JOIN", "DESCRIBE", "SUMMARIZE"):
            return Wanted(prefix, kinds=["table", "macro"])
        return Wanted(prefix, SQL_KEYWORDS, ["column", "macro"])
    return _in_statement(verb, before[1:], prefix)


def _in_command(text: str) -> Wanted:
    name, space, argument = text.partition(" ")
    if not space:
        return Wanted(name, list(COMMANDS))
    completes = COMMANDS[name].completes if name in COMMANDS else ()
    prefix = argument.lstrip().lstrip("\"'")
    return (
        Wanted(prefix, kinds=[completes])
        if isinstance(completes, str)
        else Wanted(prefix, completes)
    )


def _in_statement(verb: str, before: list[str], prefix: str) -> Wanted:
    kind = STATEMENTS[verb]
    after_target = before[1:] if kind.takes_targets else before
    clause = next((word for word in reversed(after_target) if word in kind.clauses), None)
    unused = [keyword for keyword in kind.clauses if keyword not in after_target]
    last = before[-1] if before else None
    if clause is None and kind.takes_targets and last in (None, ",", "LEMMA"):
        return Wanted(prefix, [] if last else ["LEMMA"], ["word"])
    if last in ("FOR", "FITTING", "LEMMA") and clause in ("FOR", "FITTING"):
        return Wanted(prefix, kinds=["word"])
    if last == clause == "USING":
        return Wanted(prefix, list(METHODS))
    if clause == "WITH" and last in ("WITH", ","):
        return Wanted(prefix, list(SETTINGS))
    if clause == "WITH" and last == "=":
        setting = SETTINGS.get(before[-2].lower())
        return Wanted(prefix, setting.choices if setting else ())
    if clause == "SHOW" and last in ("SHOW", ","):
        return Wanted(prefix, kinds=["field"])
    if clause == "SORT" and last in ("SORT", ","):
        return Wanted(prefix, ["left", "right"], ["field"])
    if clause in _SQL_CLAUSES:
        fixed = (
            ["previous", "rest"]
            if last == "AGAINST"
            else []
            if last == clause
            else ["AND", "OR", "NOT", "ILIKE", *unused]
        )
        return Wanted(prefix, fixed, ["field"])
    if last == "AS":
        return Wanted(prefix, ["NULL" if "AS" in kind.clauses else "LEMMAS"])
    return Wanted(prefix, [] if last == clause and clause else unused)
