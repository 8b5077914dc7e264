"""Reads a pattern of the Corpus Query Language."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput
from lark.exceptions import VisitError

from parvec.errors import ParvecError, Span
from parvec.query import patterns
from parvec.query.patterns import Pattern, Test
from parvec.query.syntax import Typed

EXAMPLE = """as in: CONTEXTS MATCHING '[lemma="take"] []{0,3} "interest"'"""
MOST_REPEATS = 100
_ATTRIBUTES: dict[str, Callable[[patterns.Value], Test]] = {
    "word": patterns.Word,
    "lemma": patterns.Lemma,
    "pos": patterns.Tag,
}
_SIGNS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[“„][^“”]*[”“]""")
# The rest of CQL, by how it starts outside quotes and brackets: its name, and what to do instead.
_LACKING = {
    r"!?\bwithin\b": ("within", "a match is always within a sentence; WHERE picks documents"),
    r"!?\bcontaining\b": ("containing", "WHERE can test the target, as in target LIKE '%a%'"),
    r"\b(meet|union|MU|TAB)\b": ("meet and union", "write both orders, with | between them"),
    r"</?\w[^>]*>": ("structures such as <s>", "WHERE before = '' keeps a sentence's start"),
    r"::|&\s*\w+\.\w": ("global conditions", "WHERE can test the line and its metadata"),
    r"\w+\s*:": ("labels", "leave the label out"),
    r"@": ("target marks", "name the word instead, as in: CONTEXTS interest MATCHING …"),
    r"~": ("thesaurus searches", "PARAPHRASE lists a word's substitutes"),
    r"\b(sort|cut|expand)\b": ("sort, cut and expand", "use SORT, TOP and AROUND after the quotes"),
}


@cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("cql.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start="choice")


def read_pattern(typed: Typed) -> Pattern:
    text = typed.text.rstrip("; \n")

    def place(start: int, end: int) -> Span | None:
        if typed.span is None or typed.span[1] - typed.span[0] != len(typed.text) + 2:
            return typed.span  # doubled quotes have shifted the text
        return typed.span[0] + 1 + start, typed.span[0] + 1 + end

    try:
        pattern: Pattern = _Builder(place).transform(_parser().parse(text))
    except UnexpectedInput as error:
        raise _refusal(text, error, place) from None
    except VisitError as error:
        raise error.orig_exc from None
    except RecursionError:
        raise ParvecError("the pattern is nested too deep", span=typed.span) from None
    if pattern.may_be_empty:
        raise ParvecError("the pattern could match no token at all", "require one", typed.span)
    return pattern


def _refusal(
    text: str, error: UnexpectedInput, place: Callable[[int, int], Span | None]
) -> ParvecError:
    bare = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), text)
    for start, (name, instead) in _LACKING.items():
        if found := re.search(start, bare):
            return ParvecError(
                f"MATCHING does not have CQL's {name}", instead, place(*found.span())
            )
    if getattr(getattr(error, "token", None), "type", None) == "$END":
        return ParvecError("the pattern ends too soon", EXAMPLE, place(len(text), len(text) + 1))
    found = re.compile(r"\w+|.", re.DOTALL).match(text, error.pos_in_stream or 0)
    assert found
    hint = f"words take double quotes, {EXAMPLE}" if found[0].isalnum() else EXAMPLE
    return ParvecError(f"unexpected {found[0][:60]} in the pattern", hint, place(*found.span()))


class _Builder(Transformer[Token, Any]):
    """Has a method for each rule of the grammar."""

    def __init__(self, place: Callable[[int, int], Span | None]) -> None:
        super().__init__()
        self._place = place

    def _span(self, token: Token) -> Span | None:
        return self._place(token.start_pos or 0, token.end_pos or 0)

    def choice(self, parts: list[Pattern]) -> Pattern:
        return patterns.Choice(tuple(parts))

    def sequence(self, parts: list[Pattern]) -> Pattern:
        return patterns.Series(tuple(parts))

    def repeated(self, parts: list[Any]) -> Pattern:
        part, sign = parts
        least, most = _SIGNS.get(sign) or _bounds(sign)
        if max(least, most or 0) > MOST_REPEATS or (most is not None and most < least):
            hint = f"write {{least,most}}, with numbers up to {MOST_REPEATS}"
            raise ParvecError(f"cannot repeat {sign} times", hint, self._span(sign))
        return patterns.Repeat(part, least, most)

    def token(self, tests: list[Test]) -> Pattern:
        return patterns.One(tests[0] if tests else None)

    def either(self, tests: list[Test]) -> Test:
        return patterns.Either(tuple(tests))

    def both(self, tests: list[Test]) -> Test:
        return patterns.Both(tuple(tests))

    def negation(self, tests: list[Test]) -> Test:
        return patterns.Not(tests[0])

    def bare(self, parts: list[Token]) -> Test:
        return patterns.Word(self._value(*parts))

    def comparison(self, parts: list[Token]) -> Test:
        name, operator, *value = parts
        if name.lower() not in _ATTRIBUTES:
            hint = f"tokens have {', '.join(_ATTRIBUTES)}; WHERE tests the metadata"
            raise ParvecError(f'MATCHING has no attribute "{name}"', hint, self._span(name))
        test = _ATTRIBUTES[name.lower()](self._value(*value, literal=operator.endswith("==")))
        return patterns.Not(test) if operator.startswith("!") else test

    def _value(self, quoted: Token, flags: Any = "%", *, literal: bool = False) -> patterns.Value:
        if lacking := set(flags[1:]) - set("cl"):
            raise ParvecError(
                f"MATCHING does not have CQL's flag %{min(lacking)}",
                "it has %c, to ignore case, and %l, for literal text",
                self._span(flags),
            )
        text = re.sub(r'\\(")|"(")|(\\.)', lambda m: m[1] or m[2] or m[3], quoted[1:-1])
        text = unicodedata.normalize("NFC", text).replace("’", "'")
        if " " in text and "[" not in text:
            raise ParvecError(
                "a token has no spaces", 'quote each word, as in "by" "far"', self._span(quoted)
            )
        literal = literal or "l" in flags or not re.search(r"[\\.^$|?*+()\[\]{}]", text)
        return patterns.Value(text, literal, "c" in flags, self._span(quoted))


def _bounds(braces: str) -> tuple[int, int | None]:
    least, comma, most = (part.strip() for part in braces[1:-1].partition(","))
    if not comma:
        return int(least), int(least)
    return int(least or 0), int(most) if most else None
