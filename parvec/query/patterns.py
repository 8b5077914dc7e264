"""Patterns of tokens, and the SQL that finds them.

Each distinct test of a token gives it one digit, 1 if it passes. A pattern is then a regular
expression over the digits of a sentence's tokens.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from parvec.errors import Span
from parvec.query.question import Lookup
from parvec.query.sql import Sql, call, fill, once, with_steps


@dataclass(frozen=True)
class Value:
    text: str
    is_literal: bool  # else a regular expression, which must match all of a token
    any_case: bool
    span: Span | None = field(default=None, compare=False)

    def matches(self, subject: str, any_case: bool = False) -> Sql:
        given, any_case = exp.column(subject), any_case or self.any_case
        if not self.is_literal:
            return call("regexp_full_match", given, self.text, "i" if any_case else "c")
        if any_case:
            return fill("lower(:given) = lower(:text)", given=given, text=self.text)
        return fill(":given = :text", given=given, text=self.text)


class Test(ABC):
    """Of one token."""

    @abstractmethod
    def sql(self, lookup: Lookup) -> Sql:
        """On a token's `_word`, `_lemmas` and `_pos`; never NULL."""

    @abstractmethod
    def of_word(self, lookup: Lookup, hoped: bool) -> Sql:
        """On a row of `_words`, with all that only a token can tell turning out as `hoped`."""

    @abstractmethod
    def comparisons(self) -> Iterator["Comparison"]: ...


@dataclass(frozen=True)
class Comparison(Test):
    value: Value

    def comparisons(self) -> Iterator["Comparison"]:
        yield self


class Word(Comparison):
    def sql(self, lookup: Lookup) -> Sql:
        if self.value.is_literal and not lookup.keeps_case:  # the words are in lower case already
            return fill("_word = :text", text=self.value.text.lower())
        return self.value.matches("_word", not lookup.keeps_case)

    def of_word(self, lookup: Lookup, hoped: bool) -> Sql:
        return self.sql(lookup)


class Lemma(Comparison):
    def sql(self, lookup: Lookup) -> Sql:
        return fill(
            "len(list_filter(coalesce(_lemmas, [_word]), lambda _each: :matches)) > 0",
            matches=self.value.matches("_each", not lookup.lemmas_keep_case),
        )

    def of_word(self, lookup: Lookup, hoped: bool) -> Sql:
        return self.sql(lookup) if hoped else exp.false()


class Tag(Comparison):
    def sql(self, lookup: Lookup) -> Sql:
        return call("coalesce", self.value.matches("_pos"), False)

    def of_word(self, lookup: Lookup, hoped: bool) -> Sql:
        return exp.convert(hoped)


@dataclass(frozen=True)
class Not(Test):
    test: Test

    def sql(self, lookup: Lookup) -> Sql:
        return exp.not_(exp.paren(self.test.sql(lookup)))

    def of_word(self, lookup: Lookup, hoped: bool) -> Sql:
        return exp.not_(exp.paren(self.test.of_word(lookup, not hoped)))

    def comparisons(self) -> Iterator[Comparison]:
        return self.test.comparisons()


@dataclass(frozen=True)
class _Joined(Test):
    tests: tuple[Test, ...]

    @abstractmethod
    def join(self, parts: list[Sql]) -> Sql: ...

    def sql(self, lookup: Lookup) -> Sql:
        return self.join([test.sql(lookup) for test in self.tests])

    def of_word(self, lookup: Lookup, hoped: bool) -> Sql:
        return self.join([test.of_word(lookup, hoped) for test in self.tests])

    def comparisons(self) -> Iterator[Comparison]:
        return (found for test in self.tests for found in test.comparisons())


class Both(_Joined):
    def join(self, parts: list[Sql]) -> Sql:
        return exp.and_(*parts)


class Either(_Joined):
    def join(self, parts: list[Sql]) -> Sql:
        return exp.or_(*parts)


class Pattern(ABC):
    @property
    @abstractmethod
    def may_be_empty(self) -> bool: ...

    @abstractmethod
    def tests(self) -> list[Test]: ...

    @abstractmethod
    def required(self) -> list[Test]:
        """Tests that some token of every match passes."""

    @abstractmethod
    def regex(self, tests: Sequence[Test]) -> str:
        """Over tokens that each have a digit for each of these tests."""


@dataclass(frozen=True)
class One(Pattern):
    test: Test | None  # None for any token

    @property
    def may_be_empty(self) -> bool:
        return False

    def tests(self) -> list[Test]:
        return [self.test] if self.test else []

    def required(self) -> list[Test]:
        return self.tests()

    def regex(self, tests: Sequence[Test]) -> str:
        return "".join("1" if test == self.test else "." for test in tests) or "."


@dataclass(frozen=True)
class Repeat(Pattern):
    part: Pattern
    least: int
    most: int | None

    @property
    def may_be_empty(self) -> bool:
        return not self.least or self.part.may_be_empty

    def tests(self) -> list[Test]:
        return self.part.tests()

    def required(self) -> list[Test]:
        return self.part.required() if self.least else []

    def regex(self, tests: Sequence[Test]) -> str:
        most = "" if self.most is None else self.most
        return f"(?:{self.part.regex(tests)}){{{self.least},{most}}}?"


@dataclass(frozen=True)
class _Several(Pattern):
    parts: tuple[Pattern, ...]

    def tests(self) -> list[Test]:
        return [test for part in self.parts for test in part.tests()]


class Series(_Several):
    @property
    def may_be_empty(self) -> bool:
        return all(part.may_be_empty for part in self.parts)

    def required(self) -> list[Test]:
        return [test for part in self.parts for test in part.required()]

    def regex(self, tests: Sequence[Test]) -> str:
        return "".join(part.regex(tests) for part in self.parts)


class Choice(_Several):
    @property
    def may_be_empty(self) -> bool:
        return any(part.may_be_empty for part in self.parts)

    def required(self) -> list[Test]:
        each = [part.required() for part in self.parts]
        return [Either(tuple(tests[0] for tests in each))] if all(each) else []

    def regex(self, tests: Sequence[Test]) -> str:
        return f"(?:{'|'.join(part.regex(tests) for part in self.parts)})"


def matches(pattern: Pattern, lookup: Lookup, among: Sql | None = None) -> Sql:
    """The rows of `_matches`, in the sentences that `among` names, or else in all."""
    tests = list(dict.fromkeys(pattern.tests()))
    comparisons = [found for test in tests for found in test.comparisons()]
    for value in (comparison.value for comparison in comparisons):
        if not value.is_literal:
            lookup.check_regex(value.text, value.span)
    asked = set(map(type, comparisons))
    if Tag in asked:
        lookup.require_tags("pos in a pattern")
    digits = [fill("CASE WHEN :test THEN '1' ELSE '0' END", test=t.sql(lookup)) for t in tests]
    codes = fill(
        "SELECT _sentence, _place, _word, :code AS _code FROM :tokens",
        code=call("concat", *digits) if digits else "0",
        tokens=call("_testable", "_searched", Lemma in asked, Tag in asked),
    )
    found = call("_matches", "_token_codes", len(tests) or 1, pattern.regex(tests))
    return with_steps(
        fill("SELECT * FROM :found", found=found),
        _searched=_promising(pattern, lookup) if among is None else among,
        _token_codes=codes,
    )


def _promising(pattern: Pattern, lookup: Lookup) -> Sql:
    could = [test.of_word(lookup, True) for test in dict.fromkeys(pattern.required())]
    if not could:
        return fill("SELECT _sentence AS sentence_id FROM _sentences")
    words = fill(
        "SELECT _word, _count, :could AS _could FROM _words WHERE :any",
        any=exp.or_(*could),
        could=could,
    )
    sentences = fill("SELECT * FROM :found", found=call("_promising", "_possible", len(could)))
    return with_steps(sentences, _possible=once(words))
