"""Patterns of tokens, and the SQL that finds them.

Each distinct test of a token gives it one digit, 1 if it passes. A pattern is then a regular
expression over the digits of a sentence's tokens.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from parvec.errors import Span
from parvec.query.question import Lookup
from parvec.query.sql import Sql, call, fill, once, with_steps
from parvec.text.lemmas import CAPITAL_NOUNS
from parvec.text.letters import unpointed_regex

_SIGN = re.compile(r"[\\.^$|?*+()\[\]{}]")
_NO_LETTERS = re.compile(r"\\[pPxuU]\{[^}]*\}|\\[pP].|\\[xuU][0-9A-Fa-f]+|\\.|\(\?P?<\w+>")
_NAMES_CASE = re.compile(r"\\[pP]\{(L[ult]|Upper\w*|Lower\w*)\}|\[:(upper|lower):\]|\(\?\w*-i")
# What such a regex matches with case, it may not match without.
_EXCLUDES = re.compile(r"\[\^|\\P|--|~~|\(\?\w*-i")
# Rust's own classes of these names have ASCII alone.
_CLASSES = {
    "alpha": r"\p{L}\p{M}",
    "alnum": r"\p{L}\p{M}\p{N}",
    "digit": r"\d",
    "lower": r"\p{Ll}",
    "upper": r"\p{Lu}",
    "punct": r"\p{P}[:punct:]",
    "word": r"\w",
}
_CLASS = re.compile(rf"\[:(\^?)({'|'.join(_CLASSES)}):\]")


def _unicode(regex: str) -> str:
    return _CLASS.sub(lambda found: f"[{found[1]}{_CLASSES[found[2]]}]", regex)


@dataclass(frozen=True)
class Value:
    text: str
    is_literal: bool  # else a regular expression, which must match all of a token
    any_case: bool
    span: Span | None = field(default=None, compare=False)

    @property
    def regex(self) -> str:
        return _SIGN.sub(r"\\\g<0>", self.text) if self.is_literal else _unicode(self.text)

    @property
    def has_capitals(self) -> bool:
        """Whether it asks for capitals, or for none. The W of `\\W` is not one."""
        if self.any_case:
            return False
        if self.is_literal:
            return self.text != self.text.lower()
        letters = _NO_LETTERS.sub("", self.text)
        return letters != letters.lower() or _NAMES_CASE.search(self.text) is not None

    def as_stored(self, lookup: Lookup) -> "Value":
        """For words and lemmas, which have no vowel marks."""
        if self.is_literal or not lookup.tokenizer.drops_points:
            return self
        return replace(self, text=unpointed_regex(self.text))

    def matches(self, subject: Sql, any_case: bool = False) -> Sql:
        if self.is_literal and not (any_case or self.any_case):
            return fill(":subject = :text", subject=subject, text=self.text)
        return call("_full_match", subject, "(?i)" * (any_case or self.any_case) + self.regex)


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
    """In a store of words in lower case, capitals are sought in the text itself."""

    def sql(self, lookup: Lookup) -> Sql:
        if not self._asks_the_text(lookup):
            return self._of_word(lookup)
        found = call("_written_as", "_searched", self.value.regex, self._in_any_case(lookup))
        return fill("_place IN (SELECT _context FROM :found)", found=found)

    def of_word(self, lookup: Lookup, hoped: bool) -> Sql:
        if not self._asks_the_text(lookup):
            return self._of_word(lookup)
        could = call("_full_match", exp.column("_word"), self._in_any_case(lookup))
        return could if hoped else exp.false()

    def _asks_the_text(self, lookup: Lookup) -> bool:
        return self.value.has_capitals and not lookup.tokenizer.keep_case

    def _in_any_case(self, lookup: Lookup) -> str:
        """A regex for all the words whose tokens could match."""
        regex = self.value.as_stored(lookup).regex
        # Turkish has other small letters for I and İ than a regex expects.
        return ".*" if _EXCLUDES.search(regex) or "İ" in regex else f"(?i){regex}|.*ı.*"

    def _of_word(self, lookup: Lookup) -> Sql:
        value, tokenizer = self.value.as_stored(lookup), lookup.tokenizer
        if value.is_literal and not (tokenizer.keep_case and value.any_case):
            return fill("_word = :text", text=tokenizer.word(value.text))
        return value.matches(exp.column("_word"), not tokenizer.keep_case)


class Lemma(Comparison):
    def sql(self, lookup: Lookup) -> Sql:
        return fill(
            "len(list_filter(coalesce(_lemmas, [_word]), lambda _each: :matches)) > 0",
            matches=self._matches(lookup),
        )

    def of_word(self, lookup: Lookup, hoped: bool) -> Sql:
        return self.sql(lookup) if hoped else exp.false()

    def _matches(self, lookup: Lookup) -> Sql:
        value, tokenizer, each = self.value.as_stored(lookup), lookup.tokenizer, exp.column("_each")
        if value.any_case or tokenizer.keep_case:
            return value.matches(each)
        if value.is_literal:
            return fill("list_contains(_spellings(:name), _each)", name=tokenizer.lemma(value.text))
        if not value.has_capitals:
            return value.matches(each, tokenizer.language not in CAPITAL_NOUNS)
        # A lemma has a capital only if it needs one, as "Leben" does. Others go by their words.
        titled = fill("upper(_each[1]) || _each[2:]")
        return fill(
            ":stored OR (_is_titled AND :titled)",
            stored=value.matches(each),
            titled=value.matches(titled),
        )


class Tag(Comparison):
    def sql(self, lookup: Lookup) -> Sql:
        return call("coalesce", self.value.matches(exp.column("_pos")), False)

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
        "SELECT _word, _count, :could AS _could FROM _testable_words WHERE :any",
        any=exp.or_(*could),
        could=could,
    )
    sentences = fill("SELECT * FROM :found", found=call("_promising", "_possible", len(could)))
    return with_steps(sentences, _possible=once(words))
