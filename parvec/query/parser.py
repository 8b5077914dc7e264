"""Text to `Statement`."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from parvec.errors import ParvecError, Span, did_you_mean
from parvec.query.scanner import TEXT, WORD, head_of, unquote, without_comments
from parvec.query.syntax import Reference, Setting, SortKey, Statement, Target, Typed

# What the grammar's terminals are called in a message.
_EXPECTED = {
    "NUMBER": "a whole number",
    "WORD": "a word",
    "ID": "a sentence in quotes, or #id",
    "SQL": "an SQL expression",
    "CLOSE": "a closing parenthesis",
    "TEXT": "text in quotes",
    "EQUAL": "=",
    "OPEN": "a condition in parentheses",
}
_AFTER_KEYWORD = {
    "AS": "a name in quotes, or NULL",
    "SENSE": "a number, or a name in quotes",
    "GLOSS": "text in quotes",
}

_SQL_CLAUSE = re.compile(r"(?i)limit\s+(?P<limit>\d+)|(order|(?P<group>group))\s+by\b")
_UNBRACKETED = re.compile(
    r"(?is)\bbetween\b(.{1,200}?)\band\b(.{1,200}?)(?=\s+(?:top|where|with|into|for|as)\b|\s*$)"
)


@cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    grammar += f"TEXT.1: /{TEXT}/\nWORD: /{WORD}/\n"
    return Lark(grammar, parser="lalr", start=["with_targets", "without_targets"])


def parse(
    text: str, verb: str, takes_targets: bool, clauses: Sequence[str], usage: str
) -> Statement:
    """`text` is one statement that starts with `verb`, which allows the named `clauses`."""
    explain, start = head_of(text)
    body = " " * start + without_comments(text)[start:]
    try:
        tree = _parser().parse(body, start="with_targets" if takes_targets else "without_targets")
    except UnexpectedInput as error:
        raise _syntax_error(error, body, clauses, usage) from None
    _refuse_sql_clauses(tree, body, clauses)
    statement, seen = Statement(verb, explain), set[str]()
    for node in tree.children:
        assert isinstance(node, Tree)
        if node.data == "targets":
            statement.targets = [_target(child) for child in node.children]
            continue
        if node.data == "ids":
            statement.ids = _ids(node.children)
            continue
        keyword: Any
        keyword, *parts = node.children
        name = " ".join(keyword.upper().split()).removesuffix(" BY")
        if name not in clauses:
            raise ParvecError(
                f"{verb} does not take {name}", f"write it as in: {usage}", _span(keyword)
            )
        if name in seen:
            raise ParvecError(f"{name} is given twice", "keep one", _span(keyword))
        seen.add(name)
        _read_clause(statement, name, parts, body)
    if statement.ids and "AROUND" not in clauses:
        raise ParvecError(
            f"{verb} takes a word, not an id", f"write it as in: {usage}", statement.ids[0].span
        )
    return statement


def _refuse_sql_clauses(tree: Tree[Token], body: str, clauses: Sequence[str]) -> None:
    """After WHERE or BY, they would pass for part of the expression."""
    for node in tree.find_data("sql"):
        for word in (child for child in node.children if isinstance(child, Token)):
            if hint := _in_place_of_sql(body, _span(word)[0], clauses):
                raise ParvecError(f"unexpected {word}", hint, _span(word))


def _in_place_of_sql(body: str, start: int, clauses: Sequence[str]) -> str | None:
    """What to write for a clause of SQL that starts here."""
    if not (found := _SQL_CLAUSE.match(body, start)):
        return None
    if found["limit"]:
        return f"write TOP {found['limit']}" if "TOP" in clauses else "leave it out"
    if found["group"]:
        return "write BY alone" if "BY" in clauses else "leave it out"
    if "SORT" in clauses:
        return "write SORT, as in SORT year DESC or SORT left"
    return "these rows have their own order; only CONTEXTS takes SORT"


def _read_clause(statement: Statement, name: str, parts: list[Any], body: str) -> None:
    if name in ("IN", "LIKE"):
        statement.contexts = [
            Reference(int(part[1:]) if part.type == "ID" else unquote(part), _span(part))
            for part in parts
            if part.type != "AND"
        ]
    elif name == "SENSE":
        statement.sense = _sense(parts[0])
    elif name == "SPLIT":
        statement.splits = True
    elif name == "AFRESH":
        statement.afresh = True
    elif name in ("EXCLUDE", "INCLUDE"):
        if statement.membership:
            raise ParvecError("give EXCLUDE or INCLUDE, not both")
        statement.membership = name
    elif name in ("CHOOSE", "REJECT", "RESET"):
        if statement.verdict:
            raise ParvecError("give only one of CHOOSE, REJECT and RESET")
        statement.verdict, statement.shortened = name, _typed(parts[0]) if parts else None
    elif name == "WAS":
        statement.was = [None if part.type == "NULL" else unquote(part) for part in parts]
    elif name == "AS" and parts[0].type == "SENSE":
        statement.joins = _sense(parts[1])
    elif name == "AS":
        statement.removes = parts[0].type == "NULL"
        statement.name = None if statement.removes else _typed(parts[0])
    elif name == "FOR":
        statement.owner = _target(parts[0])
    elif name == "NEAR":
        statement.near = _target(parts[0])
    elif name in ("TOP", "SAMPLE", "STEP", "POSITION"):
        setattr(statement, name.lower(), _positive(name, parts[0]))
    elif name in ("FITTING", "USING", "INTO", "MATCHING", "GLOSS", "POS"):
        setattr(statement, name.lower(), _typed(parts[0]))
    elif name in ("AROUND", "OFFSET"):
        setattr(statement, name.lower(), int(parts[0]))
    elif name == "SORT":
        statement.sort = [_sort_key(*part.children) for part in parts]
    elif name == "SHOW":
        statement.show = [_typed(part) for part in parts]
    elif name == "WITH":
        pairs = [[_typed(token) for token in part.children] for part in parts]
        statement.settings = [Setting(key, value.text, value.span) for key, value in pairs]
    elif name == "AS LEMMAS":
        statement.as_lemmas = True
    elif name == "BETWEEN":
        statement.between = [_sql(part, body) for part in parts[::2]]
    else:
        setattr(statement, name.lower(), _sql(parts[0], body))


def _positive(clause: str, token: Token) -> int:
    if int(token) < 1:
        raise ParvecError(f"{clause} must be at least 1", span=_span(token))
    return int(token)


def _sense(token: Token) -> int | str:
    return unquote(token) if token.type == "TEXT" else _positive("SENSE", token)


def _span(token: Token) -> Span:
    assert token.start_pos is not None
    return token.start_pos, token.start_pos + len(token)


def _typed(token: Token) -> Typed:
    return Typed(unquote(token) if token.type == "TEXT" else str(token), _span(token))


def _ids(tokens: Sequence[Any]) -> list[Reference]:
    return [Reference(int(token[1:]), _span(token)) for token in tokens]


def _sort_key(name: Token, direction: str = "") -> SortKey:
    return SortKey(_typed(name), direction.upper() == "DESC")


def _target(node: Any) -> Target:
    return Target(*_typed(node.children[-1]), lemma=len(node.children) == 2)


def _sql(node: Tree[Token], body: str) -> Typed:
    """The SQL as typed, but for curly quotes, which become SQL's own."""
    tokens = list(node.scan_values(lambda _: True))
    start, end = _span(tokens[0])[0], _span(tokens[-1])[1]
    text = body[:end]
    for token in reversed(tokens):
        if token.type == "TEXT" and token[0] != '"':
            a, b = _span(token)
            text = text[:a] + "'" + unquote(token).replace("'", "''") + "'" + text[b:]
    return Typed(text[start:], (start, end))


def _syntax_error(
    error: UnexpectedInput, body: str, clauses: Sequence[str], usage: str
) -> ParvecError:
    expected = set(getattr(error, "accepts", None) or getattr(error, "allowed", None) or ())
    wanted = next((text for name, text in _EXPECTED.items() if name in expected), None)
    example = f"write it as in: {usage}"
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        end = len(body.rstrip()) or len(body)
        return ParvecError(
            f"the statement ends where {wanted or 'more'} should follow", example, (end, end + 1)
        )
    start = error.pos_in_stream or 0
    found = re.compile(rf"{TEXT}|{WORD}|\S").match(body, start)
    assert found
    typed = found[0]
    if typed in "\"'“”‘„«":
        if curly := re.search("[“”‘’„]", body[start:]):
            hint = f"{curly[0]} is a curly quote; type straight ones, \" or ', at both ends"
        else:
            hint = "inside text, write a quote twice"
        return ParvecError("this quote is never closed", hint, found.span())
    if instead := _in_place_of_sql(body, start, clauses):
        return ParvecError(f"unexpected {typed}", instead, found.span())
    if "BETWEEN" in clauses and (unbracketed := _UNBRACKETED.search(body)):
        first, second = (side.strip() for side in unbracketed.groups())
        if not (first.startswith("(") and second.startswith("(")):
            sides = (side if side.startswith("(") else f"({side})" for side in (first, second))
            hint = "write BETWEEN {} AND {}".format(*sides)
            return ParvecError("each condition needs brackets", hint, unbracketed.span())
    if typed.upper() == "IN" and "IN" in expected and not body[found.end() :].strip():
        return ParvecError(
            "the statement ends where a sentence should follow", example, found.span()
        )
    if typed.upper() == "IN" and "IN" in expected:
        return ParvecError("IN needs a sentence in quotes, or #id", example, found.span())
    if typed.upper() in _AFTER_KEYWORD and typed.upper() in clauses:
        wanted = _AFTER_KEYWORD[typed.upper()]
        return ParvecError(f"{typed.upper()} needs {wanted}", example, found.span())
    if "TOP" in expected and not {"SQL", "NUMBER", "WORD"} & expected:
        near = None if typed.upper() in clauses else did_you_mean(typed, clauses)
        if not near and typed[0].isalnum() and not body[:start].strip().count(" "):
            near = "put a phrase in quotes, and a comma between words"
        return ParvecError(f"unexpected {typed[:60]}", near or example, found.span())
    return ParvecError(
        f"expected {wanted or 'something else'}, not {typed[:60]}", example, found.span()
    )
