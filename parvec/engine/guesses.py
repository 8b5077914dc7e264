"""Works out the senses of a labelled word's lines, for SQL to read from `_guesses`.

Nothing of this is stored: it follows from the labels and the clusters in a few milliseconds.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from parvec.learning.guessing import NONE, Guesser, Guesses, Lessons
from parvec.learning.induction import to_groups
from parvec.learning.likeness import Profiles, likeness, profiles
from parvec.learning.reviewing import most_telling
from parvec.learning.word_senses import limits_of
from parvec.models.arrays import Array
from parvec.schema.lines import BY_LINE, BY_SENSE
from parvec.store.database import Database

_AT_ONCE = 2_000  # lines


class Taught(NamedTuple):
    """What a word's labels have taught."""

    guesser: Guesser
    uses: Profiles  # of its lessons
    lines: pl.DataFrame  # the rows of `_guesses`, without the underscores

    def chances(self, use: Profiles, cluster: int, context_id: int | None) -> list[float | None]:
        """Of each sense, by its number, for one use; None for a number that no sense has."""
        own = self.lines.filter(pl.col("context_id").eq_missing(context_id), origin="person")
        chances = self.guesser.guess(likeness(use, self.uses), np.array([cluster])).chances[0]
        if len(own):
            chances = np.eye(len(chances))[own["sense"][0]]
        numbers = set(self.lines["sense"])
        return [
            round(float(chances[n]), 6) if n in numbers else None for n in range(1, len(chances))
        ]


class Guessing:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._kept: tuple[object, dict[int, int], Profiles] | None = None

    def teach(self, targets: list[str], k: int, labels: pl.DataFrame) -> Taught | None:
        """From the rows of `_labelled`; those that teach must have been placed in the clusters."""
        database = self._database
        database.rows("DELETE FROM _guesses WHERE _target = ? AND _k = ?", _key(targets, k))
        lines = (
            database.frame("FROM _clustered(?, ?)", [targets, k])
            .join(labels, "context_id", "left")
            .with_columns(
                is_lesson=pl.col("founder") | pl.col("teaches").fill_null(False),
                by_person=(pl.col("how") != BY_SENSE).fill_null(False),
            )
            .sort(~pl.col("is_lesson"), "context_id")
        )
        names = (
            lines.filter("teaches")
            .sort("turn", "name")["name"]
            .unique(maintain_order=True)
            .to_list()
        )
        if not names:
            return None
        codes = {name: code for code, name in enumerate(names, 1)}
        lines = lines.with_columns(code=pl.col("name").replace_strict(codes, default=NONE))
        lessons, others = lines.filter("is_lesson"), lines.filter(~pl.col("is_lesson"))
        self.uses(targets, lines["context_id"][: len(lessons) + _AT_ONCE])  # in one reading
        uses = self.uses(targets, lessons["context_id"])
        alike = likeness(uses, uses)
        guesser = Guesser(alike, _lessons(lessons), limits_of(database))
        parts = [_judged(lessons, guesser.own, alike, alike, guesser)]
        for some in others.iter_slices(_AT_ONCE):
            to_lessons = likeness(self.uses(targets, some["context_id"]), uses)
            guesses = guesser.guess(to_lessons, some["cluster"].to_numpy())
            parts.append(
                _judged(some, _overruled(guesses, some, guesser), to_lessons, alike, guesser)
            )
        named = dict(zip(guesser.numbers[1:].tolist(), names, strict=True))
        rows = _named(pl.concat(parts), named, guesser.accuracy())
        self._publish(targets, k, rows)
        return Taught(guesser, uses, rows)

    def review(
        self, targets: list[str], lines: pl.DataFrame, pool: list[int], top: int
    ) -> list[int]:
        """The ids of the most telling lines of the pool. `lines` has rows of `context_senses`."""
        is_labelled = (pl.col("origin") == "person").fill_null(False)
        lines = lines.filter(pl.col("context_id").is_in(pool)).sort("context_id")
        if len(lines) > max(_AT_ONCE, top):
            lines = lines.sample(max(_AT_ONCE, top), seed=0).sort("context_id")
        if lines.is_empty():
            return []
        uses = self.uses(targets, lines["context_id"])
        # Nobody has yet said what a sense without a name is, however sure its lines are to be of it.
        doubt = pl.when(pl.col("name").is_null()).then(1.0).otherwise(1 - pl.col("confidence"))
        flags, doubts = (lines.select(each).to_series().to_numpy() for each in (is_labelled, doubt))
        has_guesses = lines["name"].is_not_null().any()
        chosen = most_telling(likeness(uses, uses), flags, doubts if has_guesses else None, top)
        return lines["context_id"].gather(chosen).to_list()

    def uses(self, targets: list[str], ids: pl.Series) -> Profiles:
        """Labels do not change a line's profile, so those that were read last are kept."""
        database, wanted = self._database, ids.to_list()
        basis = targets, database.files("vectors"), database.files("fillers")
        if not (self._kept and self._kept[0] == basis and self._kept[1].keys() >= set(wanted)):
            places = {context: place for place, context in enumerate(wanted)}
            self._kept = basis, places, profiles(database, targets, wanted)
        _, places, kept = self._kept
        rows = [places[context] for context in wanted]
        return Profiles(kept.substitutes[rows], kept.states[rows])

    def _publish(self, targets: list[str], k: int, rows: pl.DataFrame) -> None:
        database = self._database
        with database.table_of("_guessed", rows):
            database.rows(
                """INSERT INTO _guesses SELECT ?, ?, context_id, sense, typicality, fits, is_lesson,
                    name, confidence, origin, _gloss, accuracy
                FROM _guessed LEFT JOIN _glosses(?) ON _name = name""",
                [*_key(targets, k), targets],
            )


def _key(targets: list[str], k: int) -> list[object]:
    return ["|".join(sorted(targets)), k]


def _lessons(lines: pl.DataFrame) -> Lessons:
    one_by_one = (lines["how"] == BY_LINE).fill_null(False)
    columns = *lines.select("cluster", "founder", "code", "by_person"), one_by_one
    return Lessons(*(column.to_numpy() for column in columns))


def _overruled(guesses: Guesses, lines: pl.DataFrame, guesser: Guesser) -> Guesses:
    """A line with a name keeps it, though it was not needed as a lesson."""
    given = guesser.numbers[lines["code"].to_numpy()]
    return guesses._replace(senses=np.where(given == NONE, guesses.senses, given))


def _judged(
    lines: pl.DataFrame, guesses: Guesses, alike: Array, among: Array, guesser: Guesser
) -> pl.DataFrame:
    """`alike` is the lines' likeness to the lessons, and `among` that of the lessons."""
    numbers, groups = np.unique(guesser.own.senses, return_inverse=True)
    lengths = np.sqrt(to_groups(to_groups(among, groups).T, groups).diagonal().clip(1e-9))
    cosines = np.zeros(guesses.chances.shape, np.float32)
    cosines[:, numbers] = to_groups(alike, groups) / lengths
    return lines.with_columns(
        sense=guesses.senses,
        typicality=cosines[np.arange(len(lines)), guesses.senses].round(5),
        confidence=guesses.confidences.round(4),
    )


def _named(lines: pl.DataFrame, names: dict[int, str], accuracy: float | None) -> pl.DataFrame:
    name = pl.col("sense").replace_strict(names, default=None, return_dtype=pl.String)
    is_given = (name == pl.col("name")).fill_null(False)
    origin = pl.when(is_given).then(pl.lit("cluster")).otherwise(pl.lit("guess"))
    return lines.select(
        "context_id",
        "sense",
        "typicality",
        "is_lesson",
        fits=pl.col("fits") | pl.col("by_person"),
        name=name,
        confidence=pl.when("by_person").then(1.0).otherwise("confidence"),
        origin=pl.when("by_person").then(pl.lit("person")).otherwise(origin),
        accuracy=pl.lit(accuracy, pl.Float64),
    )
