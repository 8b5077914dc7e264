"""Cuts a script into statements, knowing only where quotes, comments and parentheses are."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from parvec.errors import ParvecError

MAX_STATEMENT = 1_000_000  # characters
MAX_NESTING = 100

# A quote is doubled to stand for itself. An apostrophe before a letter need not be.
TEXT = "|".join(
    [
        r'"(?:[^"]|"")*+"',
        r"'(?:[^']|''|(?<=\w)'(?=\w))*+'",
        r"[“”](?:[^“”]|“[^“”]*+”)*+”",
        r'“[^“”"]*+"',
        r"‘(?:[^’]|’(?=\w))*+’",
        r"„[^“”]*+[“”]",
        r"«[^»]*+»",
    ]
)
WORD = r"""[^\s,;=()"'“”‘„«#][^\s,;=()"“”„«#]*"""
_COMMENT = r"(?P<comment>--[^\n]*|/\*(?s:.*?)\*/)"
_REST = r"(?P<parameter>\?|\$\w+)|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<end>;)|\S"
_OURS = re.compile(
    rf"""{_COMMENT}|(?P<text>{TEXT})|(?P<unclosed>["'“”‘„«])|\w(?:\w|['’‘])*|{_REST}"""
)
_SQL = re.compile(
    rf"""{_COMMENT}|(?P<text>[eE]'(?:[^'\\]|''|\\(?s:.))*+'|'(?:[^']|'')*+'|"(?:[^"]|"")*+"|"""
    rf"""\$(?P<tag>(?:[^\W\d]\w*)?)\$(?s:.*?)\$(?P=tag)\$)|(?P<unclosed>["']|/\*|\$\$)|\w+|{_REST}"""
)
_GAP = re.compile(rf"(?:[\s;\ufeff]+|{_COMMENT})*+")
_VERB = re.compile(r"(?i)(?P<explain>explain\s+)?(?P<verb>[a-z]+)\b")


class Piece(NamedTuple):
    """One statement of a script."""

    text: str
    start: int
    verb: str | None  # None for SQL
    ended: bool  # by a semicolon
    open: bool  # a quote or a parenthesis is not closed


def split_script(script: str, verbs: Sequence[str]) -> Iterator[Piece]:
    position = 0
    while (position := skip_gap(script, position)) < len(script):
        piece, position = next_piece(script, position, verbs)
        yield piece


def next_piece(script: str, start: int, verbs: Sequence[str]) -> tuple[Piece, int]:
    """The statement that starts here, and where it ends."""
    head = _VERB.match(script, start)
    verb = head["verb"].upper() if head and head["verb"].upper() in verbs else None
    end, depth, unclosed = len(script), 0, False
    for token in (_OURS if verb else _SQL).finditer(script, start, start + MAX_STATEMENT + 1):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth > MAX_NESTING:
            raise ParvecError(f"the statement is nested over {MAX_NESTING} deep")
        if token.lastgroup == "end":
            end = token.start()
            break
        if unclosed := token.lastgroup == "unclosed":
            break
    if end - start > MAX_STATEMENT:
        raise ParvecError(f"a statement is over {MAX_STATEMENT:,} characters long")
    text = script[start:end].rstrip()
    if broken := re.search("[\0\ud800-\udfff]", text):
        raise ParvecError(
            "the statement has a NUL, or bytes that are not UTF-8", span=broken.span()
        )
    return Piece(text, start, verb, end < len(script), unclosed or depth > 0), end


def skip_gap(script: str, position: int) -> int:
    gap = _GAP.match(script, position)
    return gap.end() if gap else position


def head_of(statement: str) -> tuple[bool, int]:
    """Whether one of our statements starts with EXPLAIN, and where its first word ends."""
    head = _VERB.match(statement)
    assert head
    return bool(head["explain"]), head.end()


def without_comments(statement: str) -> str:
    """One of our statements, with spaces where its comments were."""
    return _OURS.sub(lambda t: " " * len(t[0]) if t.lastgroup == "comment" else t[0], statement)


def unquote(text: str) -> str:
    quote = text[0]
    return text[1:-1].replace(quote * 2, quote) if quote in "\"'" else text[1:-1]


def bind(statement: str, parameters: Sequence[Any] | Mapping[str, Any]) -> str:
    """One of our statements, with a literal in place of each ?, $1 or $name."""
    from sqlglot import exp

    named = isinstance(parameters, Mapping)
    values = (
        dict(parameters)
        if isinstance(parameters, Mapping)
        else {str(i): v for i, v in enumerate(parameters, 1)}
    )
    used: list[str] = []

    def literal(token: re.Match[str]) -> str:
        if token.lastgroup != "parameter":
            return token[0]
        used.append(token[0][1:] or str(len(used) + 1))
        if used[-1] not in values:
            raise ParvecError(f"no value is given for the parameter {token[0]}", span=token.span())
        value = values[used[-1]]
        if isinstance(value, str):
            return " '" + value.replace("'", "''") + "' "
        try:
            return f" {exp.convert(value).sql(dialect='duckdb')} "
        except ValueError:
            raise ParvecError(f"a parameter cannot be a {type(value).__name__}") from None

    bound = _OURS.sub(literal, statement)
    if not named and set(values) - set(used):
        raise ParvecError(
            f"{len(values)} parameters are given, and the statement has {len(set(used))}"
        )
    return bound
