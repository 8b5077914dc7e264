"""The SQL that gives lines their senses, and that narrows a statement to one sense."""

from dataclasses import dataclass

from parvec.query import lines, samples
from parvec.query.plan import Draw
from parvec.query.question import Headword, Lookup, Senses
from parvec.query.rankers.ranker import Ranker
from parvec.query.samples import Sample
from parvec.query.sql import Sql, call, fill, with_steps
from parvec.query.user_sql import Expression

USUAL_LINES = 200
MOST_FOUNDERS = 1_000  # each is compared with all the others


@dataclass(frozen=True)
class _WithSenses(Sample):
    """Its `rows` also have `sense`, `typicality` and `fits`."""

    needs: tuple[Draw, ...] = ()

    @property
    def draws(self) -> list[Draw]:
        return list(self.needs)


def senses_of(
    headword: Headword, ranker: Ranker, lookup: Lookup, wanted: int | None = None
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
    founders = with_steps(founders, _population=population)
    return Senses(headword, ranker.settings.get("k", 0), founders, wanted)


def senses_table(headword: Headword, ranker: Ranker) -> Sql:
    return call("context_senses", headword.argument, **ranker.chosen("k"))


def with_senses(sample: Sample, ranker: Ranker, lookup: Lookup, only: int | None = None) -> Sample:
    """A drawn sample with each line's sense; with `only`, just the lines of that sense."""
    assert sample.rows is not None
    headword = sample.headword
    rows = fill(
        "SELECT * FROM :rows JOIN :senses USING (context_id)",
        rows=sample.rows.copy(),
        senses=senses_table(headword, ranker),
    )
    if only:
        rows = rows.where(fill("sense = :n", n=only))
    draw = Draw(headword.targets, sample.rows.copy(), senses_of(headword, ranker, lookup, only))
    return _WithSenses(headword, rows, sample.matching, (draw,))


def narrowed_sample(
    headword: Headword, ranker: Ranker, lookup: Lookup, where: Expression | None, sense: int | None
) -> Sample:
    """The lines for a statement that may have WHERE and SENSE."""
    if sense is None:
        return samples.sample(headword, ranker, lookup, where)
    drawn = samples.draw(headword, ranker, lookup, where=where, at_least=USUAL_LINES)
    return with_senses(drawn, ranker, lookup, only=sense)
