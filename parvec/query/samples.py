"""The lines that an answer rests on: the store's own sample, or one drawn for the question."""

from dataclasses import dataclass

from parvec.query import lines
from parvec.query.plan import Basis, Draw
from parvec.query.question import Headword, Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, fill, with_steps
from parvec.query.user_sql import Expression

_EVERY_LINE = 2**62


@dataclass(frozen=True)
class Sample:
    headword: Headword
    # Each line's `context_id`, `document_id`, `bucket`, whether it is a `reference`, and its
    # `weight`: how many lines it stands for. None for the store's own sample of the targets.
    rows: Sql | None = None
    matching: Sql | None = None  # the lines from which it is taken
    population: Sql | None = None  # the same, with the columns that `_draw` reads

    @property
    def among(self) -> Sql | None:
        if self.rows is None:
            return None
        return fill("(SELECT coalesce(list(context_id), []) FROM :rows)", rows=self.rows.copy())

    @property
    def draws(self) -> list[Draw]:
        """What a `Plan` must have computed."""
        return [] if self.rows is None else [Draw(self.headword.targets, self.rows.copy())]

    def basis(self, reliable: Sql | bool = False) -> Basis:
        return Basis(self.headword, self.among, reliable, self.matching)


def sample(headword: Headword, ranker: Ranker, lookup: Lookup, where: Expression | None) -> Sample:
    """The store's own sample, unless the statement asks for other lines or for a number of them."""
    if where or headword.tagged_lemma or "contexts" in ranker.settings:
        return draw(headword, ranker, lookup, where=where)
    return Sample(headword)


def draw(
    headword: Headword,
    ranker: Ranker,
    lookup: Lookup,
    *,
    where: Expression | None = None,
    by: Expression | None = None,
    reference: Expression | None = None,
    at_least: int | None = None,
) -> Sample:
    """A sample of the lines that pass WHERE, with enough from each bucket and from the reference.

    Unless the statement sets `contexts`, it has as many as the store's own, or `at_least` so many.
    """
    found = lines.lines(headword, by, reference, where=where)
    overall = call("greatest", call("getvariable", "_contexts"), at_least or 0)
    if not lookup.computes_vectors:
        found, overall = having_vectors(headword, found), _EVERY_LINE
    if "contexts" in ranker.settings:
        overall, each = 0, ranker.setting("contexts")
    else:
        each = None if by else 0
    population = fill(
        """SELECT context_id, sentence_id, document_id, :bucket AS bucket,
            coalesce(CAST(:reference AS BOOLEAN), FALSE) AS reference FROM :lines""",
        bucket=by.sql if by else "all",
        reference=reference.sql if reference else False,
        lines=found,
    )
    rows = fill("SELECT * FROM :drawn", drawn=call("_draw", "_population", overall, each))
    matching = lines.lines(headword, where=where)
    return Sample(headword, with_steps(rows, _population=population.copy()), matching, population)


def having_vectors(headword: Headword, found: Sql) -> Sql:
    """Not through `_stored`, since DuckDB refuses a macro inside one of its own arguments."""
    return fill(
        """SELECT * FROM :lines
        WHERE context_id IN (SELECT _context FROM _vectors WHERE _target IN (SELECT unnest(:targets)))""",
        lines=found,
        targets=headword.targets,
    )
