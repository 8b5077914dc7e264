"""What tells a reader what a sense is: its substitutes, and a typical line."""

from collections.abc import Sequence

import polars as pl

from parvec.engine.session_cache import SessionCache
from parvec.engine.vector_provider import VectorProvider
from parvec.store.database import Database

_CANDIDATES = 12  # a sense's most typical lines, of which the most readable is its example
# Lines whose substitutes describe a sense. A model that cannot see the word needs far more.
_DESCRIBING, _DESCRIBING_UNSEEN = 5, 100
_TEXTS = """SELECT context_id, concat(before, '[', target, ']', after) AS example,
        _as_example(concat(before, target, after)) AS readability
    FROM _lines(?, true, among := ?::BIGINT[])"""
_TEXT_COLUMNS = {"context_id": pl.Int64, "example": pl.String, "readability": pl.Float64}
_WORD_COLUMNS = {"sense_id": pl.String, "words": pl.String}


class Descriptions:
    """Its `lines` have a `context_id`, `sense_id` and `typicality`."""

    def __init__(
        self, database: Database, cache: SessionCache, vector_provider: VectorProvider
    ) -> None:
        self._database, self._cache, self._vector_provider = database, cache, vector_provider

    def examples(self, targets: list[str], lines: pl.DataFrame, *groups: str) -> pl.DataFrame:
        """The `context_id` and `example` of the best line of each sense, in each of some groups."""
        best = self._most_readable(targets, lines, ["sense_id", *groups], 1)
        return best.select("sense_id", *groups, "context_id", "example")

    def words(self, targets: list[str], lines: pl.DataFrame) -> pl.DataFrame:
        """The `words` of each `sense_id`."""
        return self.words_of_each([(targets, lines)])[0]

    def words_of_each(self, words: Sequence[tuple[list[str], pl.DataFrame]]) -> list[pl.DataFrame]:
        """The same for many headwords, whose sentences the model then reads together."""
        chosen = [(targets, self._describing(targets, lines)) for targets, lines in words]
        known = self._cache.of_text(("words", repr(self._database.manifest.model)), dict)
        keys = [(*targets, *lines.rows()) for targets, lines in chosen]
        if new := {key: each for key, each in zip(keys, chosen, strict=True) if key not in known}:
            every_target = sorted({target for targets, _ in new.values() for target in targets})
            self._vector_provider.ensure_lines(
                every_target, pl.concat(lines for _, lines in new.values())
            )
            self._database.load()
            for key, (targets, lines) in new.items():
                ids, senses = (column.to_list() for column in lines)
                known[key] = self._database.rows(
                    "FROM _sense_words(?, ?::BIGINT[], ?::VARCHAR[])", [targets, str(ids), senses]
                )
        return [pl.DataFrame(known[key], _WORD_COLUMNS, orient="row") for key in keys]

    def _describing(self, targets: list[str], lines: pl.DataFrame) -> pl.DataFrame:
        model = self._database.manifest.model
        if model and model.sees_word:
            chosen = self._most_readable(targets, lines, ["sense_id"], _DESCRIBING)
        else:
            chosen = _first(lines, ["sense_id"], pl.col("typicality"), _DESCRIBING_UNSEEN)
        return chosen.select("context_id", "sense_id").sort("context_id")

    def _most_readable(
        self, targets: list[str], lines: pl.DataFrame, groups: list[str], count: int
    ) -> pl.DataFrame:
        typical = _first(lines, groups, pl.col("typicality"), _CANDIDATES)
        read = typical.join(self._texts(targets, typical["context_id"].to_list()), "context_id")
        return _first(read, groups, pl.col("typicality") * pl.col("readability"), count)

    def _texts(self, targets: list[str], ids: list[int]) -> pl.DataFrame:
        known = self._cache.of_text("texts", dict[int, tuple[object, ...]])
        if new := sorted(set(ids) - known.keys()):
            self._database.load()
            known |= {row[0]: row for row in self._database.rows(_TEXTS, [targets, str(new)])}
        return pl.DataFrame([known[line] for line in set(ids)], _TEXT_COLUMNS, orient="row")


def _first(lines: pl.DataFrame, groups: list[str], merit: pl.Expr, count: int) -> pl.DataFrame:
    ordered = lines.sort(-merit, "context_id", nulls_last=True)
    return ordered.filter(pl.int_range(pl.len()).over(groups) < count)
