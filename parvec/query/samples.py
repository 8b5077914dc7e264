"""The lines that an answer rests on: the store's own sample, or one drawn for the question."""

from dataclasses import dataclass

from parvec.query import lines
from parvec.query.plan import Basis, Draw
from parvec.query.question import Headword, Lookup
from parvec.query.rankers.ranker import Ranker
from parvec.query.sql import Sql, call, fill, with_steps
from parvec.query.user_sql import Expression

_EVERY_LINE = 2**62
USUAL_LINES = 200  # of a sample for senses


@dataclass(frozen=True)
class Sample:
    headword: Headword
    rows: Sql | None = None  # with a `context_id`; None for the store's own sample of the targets
    matching: Sql | None = None  # the lines from which it is taken

    @property
    def among(self) -> Sql | None:
        if self.rows is None:
            return None
        return fill("(SELECT coalesce(list(context_id), []) FROM :rows)", rows=self.rows.copy())

    @property
    def draws(self) -> list[Draw]:
        """What a `Plan` must have computed, if it reads vectors."""
        return [] if self.rows is None else [Draw(self.headword.targets, self.rows.copy())]

    def basis(self, reliable: Sql | bool = False) -> Basis:
        return Basis(self.headword, self.among, reliable, self.matching)


def sample(
    headword: Headword,
    ranker: Ranker,
    lookup: Lookup,
    where: Expression | None,
    sense: int | str | None = None,
) -> Sample:
    """The store's own sample, unless the statement asks for other lines or for a number of them."""
    matching = lines.lines(headword, where=where)
    if sense is not None:
        rows = lookup.sense_sample(headword, ranker, where, sense)
        return Sample(headword, fill("SELECT * FROM :rows WHERE is_wanted", rows=rows), matching)
    if not (where or headword.tagged_lemma or "contexts" in ranker.settings):
        return Sample(headword)
    found, size = matching.copy(), ranker.setting("contexts")
    if not lookup.computes_vectors:
        found = having_vectors(headword, found)
        size = size if "contexts" in ranker.settings else _EVERY_LINE
    population = fill(
        "SELECT context_id, sentence_id, 0 AS bucket, FALSE AS reference FROM :lines", lines=found
    )
    rows = fill(
        "SELECT * FROM :drawn WHERE weight > 0", drawn=call("_draw", "_population", size, 0)
    )
    return Sample(headword, with_steps(rows, _population=population), matching)


def for_senses(
    headword: Headword,
    size: int | None,
    where: Expression | None,
    by: Expression | None,
    reference: Expression | None,
) -> Sql:
    """All the lines that pass WHERE, of which `size` are drawn from each bucket and the reference.

    The encoder reads whole sentences, so it is those that are shuffled, whatever the language model.
    """
    overall, each = (0, size) if size else (USUAL_LINES, None if by else 0)
    population = fill(
        """SELECT context_id, sentence_id, document_id, _target AS target, :bucket AS bucket,
            coalesce(CAST(:reference AS BOOLEAN), FALSE) AS reference
        FROM :lines JOIN (SELECT _context, _target FROM _occurrences(:targets)) ON _context = context_id""",
        bucket=by.sql if by else "all",
        reference=reference.sql if reference else False,
        lines=lines.lines(headword, by, reference, where=where),
        targets=headword.targets,
    )
    drawn = call("_draw", "_population", overall, each, _sentencewise=True)
    rows = fill("SELECT * FROM :drawn ORDER BY context_id", drawn=drawn)
    return with_steps(rows, _population=population)


def having_vectors(headword: Headword, found: Sql) -> Sql:
    """Not through `_stored`, since DuckDB refuses a macro inside one of its own arguments."""
    return fill(
        """SELECT * FROM :lines
        WHERE context_id IN (SELECT _context FROM _vectors WHERE _target IN (SELECT unnest(:targets)))""",
        lines=found,
        targets=headword.targets,
    )
