"""The SQL that gives lines their senses, and that narrows a statement to one sense."""

import re
import unicodedata
from dataclasses import dataclass

from parvec.errors import ParvecError, Span, did_you_mean
from parvec.progress import some_of
from parvec.query import lines, samples
from parvec.query.plan import Draw
from parvec.query.question import Headword, Lookup, Senses
from parvec.query.rankers.ranker import Ranker
from parvec.query.samples import Sample
from parvec.query.sql import Sql, call, fill, once, with_steps
from parvec.query.user_sql import Expression

USUAL_LINES = 200
MOST_FOUNDERS = 1_000  # each is compared with all the others
_LONGEST_NAME = 200


@dataclass(frozen=True)
class _WithSenses(Sample):
    """Its `rows` also have the columns of `context_senses`."""

    needs: tuple[Draw, ...] = ()

    @property
    def draws(self) -> list[Draw]:
        return list(self.needs)


def senses_of(
    headword: Headword, ranker: Ranker, lookup: Lookup, wanted: int | str | None = None
) -> Senses:
    """They are learnt from all of a word's lines, so WHERE and BY do not change their numbers."""
    asked = max(USUAL_LINES, ranker.settings.get("contexts", 0))
    size = fill("least(greatest(getvariable('_contexts'), :n), :most)", n=asked, most=MOST_FOUNDERS)
    found = lines.lines(headword)
    population = fill(
        "SELECT context_id, sentence_id, document_id, 0 AS bucket, FALSE AS reference FROM :lines",
        lines=found if lookup.computes_vectors else samples.having_vectors(headword, found),
    )
    founders = fill("SELECT context_id FROM :drawn", drawn=call("_draw", "_population", size, 0))
    founders = with_steps(founders, _population=population.copy())
    labels = None
    if lookup.names(headword):
        labels = with_steps(fill("SELECT * FROM _labelled('_population')"), _population=population)
    number = wanted if isinstance(wanted, int) else None
    return Senses(headword, ranker.settings.get("k", 0), founders, number, labels)


def clean_text(typed: str) -> str:
    """The same however it was spaced and its accents encoded."""
    if broken := re.search("[\0\ud800-\udfff]", typed):
        raise ParvecError(f"text cannot hold the character {broken[0]!a}")
    return " ".join(unicodedata.normalize("NFC", typed).split())


def clean_name(typed: str, span: Span | None = None) -> str:
    name = clean_text(typed)
    if not name:
        raise ParvecError("the name is empty", "AS NULL takes labels away", span)
    if len(name) > _LONGEST_NAME:
        raise ParvecError(
            f"the name has over {_LONGEST_NAME} characters", "put a definition in its gloss", span
        )
    return name


def as_spelt(name: str, names: list[str]) -> str:
    """A name that differs from a known one only in its capitals is that one."""
    same = [known for known in names if known.casefold() == name.casefold()]
    return name if name in same or not same else same[0]


def known_name(headword: Headword, typed: str, lookup: Lookup) -> str:
    names = lookup.names(headword)
    if (name := as_spelt(clean_name(typed), names)) not in names:
        known = f"it has: {some_of(names)}" if names else "LABEL gives names"
        raise ParvecError(
            f'"{headword.name}" has no sense "{name}"', did_you_mean(name, names) or known
        )
    return name


def is_of(sense: int | str, headword: Headword, lookup: Lookup) -> Sql:
    """The condition that SENSE stands for."""
    if isinstance(sense, str):
        return fill("name = :name", name=known_name(headword, sense, lookup))
    return fill("sense = :n", n=sense)


def senses_table(headword: Headword, ranker: Ranker) -> Sql:
    return call("context_senses", headword.argument, **ranker.chosen("k"))


def with_senses(
    sample: Sample, ranker: Ranker, lookup: Lookup, only: int | str | None = None
) -> Sample:
    """A drawn sample with each line's sense; with `only`, just the lines of that sense.

    The lines that people labelled join it, unless the sample has no `population`.
    """
    assert sample.rows is not None
    headword, drawn = sample.headword, sample.rows.copy()
    if sample.population is not None and lookup.names(headword):
        joined = fill("SELECT * FROM _with_labelled('_drawn', '_population')")
        drawn.set("with_", None)  # its one step is the population, which both now read
        drawn = with_steps(joined, _population=once(sample.population.copy()), _drawn=drawn)
    rows = fill(
        "SELECT * FROM :rows JOIN :senses USING (context_id)",
        rows=drawn.copy(),
        senses=senses_table(headword, ranker),
    )
    if only is not None:
        rows = rows.where(is_of(only, headword, lookup))
    draw = Draw(headword.targets, drawn, senses_of(headword, ranker, lookup, only))
    return _WithSenses(headword, rows, sample.matching, needs=(draw,))


def narrowed_sample(
    headword: Headword,
    ranker: Ranker,
    lookup: Lookup,
    where: Expression | None,
    sense: int | str | None,
) -> Sample:
    """The lines for a statement that may have WHERE and SENSE."""
    if sense is None:
        return samples.sample(headword, ranker, lookup, where)
    drawn = samples.draw(headword, ranker, lookup, where=where, at_least=USUAL_LINES)
    return with_senses(drawn, ranker, lookup, only=sense)
