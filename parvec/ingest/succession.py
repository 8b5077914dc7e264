"""Which of some new text takes the place of which old: sentences, lines and documents."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

import polars as pl

from parvec.ingest.removal import SENTENCES
from parvec.schema.steps import Anchor
from parvec.schema.tables import PHRASE_STEP
from parvec.store.engine import Connection, parquet
from parvec.text.refinding import nearest
from parvec.text.slots import Place

# Of a sentence that a file has twice, the copy with the same neighbours is taken first.
_PAIRINGS: tuple[list[str], ...] = (["earlier", "later"], ["earlier"], ["later"], [])
_LINES = """
    WITH starts AS (
        SELECT word, context_id, sentence_id, char_start, len(string_split(word, ' ')) AS length
        FROM {occurrences} JOIN unnest($1::VARCHAR[]) t(word) ON target = split_part(word, ' ', 1))
    SELECT word, a.context_id + (length - 1) * {step}, s.document_id, a.sentence_id, text, a.char_start, z.char_end
    FROM starts a JOIN {sentences} s USING (sentence_id)
    JOIN {occurrences} z ON z.context_id = a.context_id + length - 1
    WHERE s.document_id IN (SELECT unnest($2::BIGINT[]))
    AND array_to_string(words[a.context_id - first_token + 1 : z.context_id - first_token + 1], ' ') = word
    ORDER BY a.context_id"""


class _Line(NamedTuple):
    id: int
    given: str
    source: str
    is_new: bool  # its sentence succeeds none
    place: Place


class Succession:
    def __init__(
        self,
        connection: Connection,
        old: pl.DataFrame,
        added: pl.DataFrame,
        sentences: list[Path],
        occurrences: list[Path],
    ) -> None:
        """`old` has the `SENTENCES` that go, and `added` the new documents.

        Both have the name that their file was `given` now.
        """
        self._connection, self._old, self._added = connection, old, added
        self._sentences, self.occurrences = parquet(sentences), parquet(occurrences)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The old sentences that a new one repeats, with its columns ending in `_now`."""
        wanted = self._added.join(self._old, "given", "semi").select("document_id", "given")
        self._connection.register("wanted", wanted.to_arrow())
        sql = f"{SENTENCES}, given FROM {self._sentences} JOIN wanted USING (document_id)"
        new = pl.DataFrame(self._connection.sql(f"{sql} ORDER BY sentence_id").to_arrow_table())
        key = pl.col("key")
        neighbours = {"earlier": key.shift(1).over("given"), "later": key.shift(-1).over("given")}
        old, new = self._old.with_columns(**neighbours), new.with_columns(**neighbours)
        found = []
        for further in _PAIRINGS:
            on = ["given", "key", *further]
            nth = pl.int_range(pl.len()).over(on).alias("nth")
            pairs = old.with_columns(nth).join(
                new.with_columns(nth), [*on, "nth"], suffix="_now", nulls_equal=True
            )
            old = old.filter(~pl.col("sentence_id").is_in(pairs["sentence_id"].implode()))
            new = new.filter(~pl.col("sentence_id").is_in(pairs["sentence_id_now"].implode()))
            columns = "^(sentence_id|document_id|first_token)(_now)?$"
            found.append(pairs.select(pl.col(columns), "tokens"))
        return pl.concat(found).sort("first_token")

    def successors(self, ids: pl.Series) -> pl.Series:
        """The id of the same token or phrase in the sentence that repeats its own, or null."""
        lines = ids.to_frame("id").with_row_index().with_columns(at=pl.col("id") % PHRASE_STEP)
        lines = lines.sort("at").join_asof(self.pairs, left_on="at", right_on="first_token")
        is_within = pl.col("at") < pl.col("first_token") + pl.col("tokens")
        now = pl.col("id") - pl.col("first_token") + pl.col("first_token_now")
        return lines.sort("index").select(pl.when(is_within).then(now)).to_series()

    def documents(self) -> dict[int, int]:
        """The old id of each new document that mostly repeats one, or has its place in its file."""
        shared = self.pairs.group_by("document_id_now", "document_id").agg(pl.sum("tokens"))
        best = shared.sort("tokens", "document_id").unique("document_id_now", keep="last")
        found: dict[int, int] = dict(best.select("document_id_now", "document_id").iter_rows())

        def left(rows: pl.DataFrame, taken: Iterable[int]) -> pl.DataFrame:
            rows = rows.filter(~pl.col("document_id").is_in(list(taken)))
            return rows.group_by("given").agg(pl.col("document_id").unique().sort())

        both = left(self._added, found).join(left(self._old, found.values()), "given")
        for _, new, old in both.iter_rows():
            if len(new) == len(old):
                found.update(zip(new, old, strict=True))
        return found

    def find(self, anchors: Collection[Anchor], given: dict[int, str]) -> dict[int, int]:
        """The new ids of lines whose sentences have no successor, as far as there is no doubt.

        `given` names the file of each line whose text goes now.
        """
        if not anchors:
            return {}
        by_word = self._lines({anchor.word for anchor in anchors})
        by_place: dict[Place, list[_Line]] = defaultdict(list)
        for line in (line for lines in by_word.values() for line in lines):
            by_place[line.place].append(line)
        found, mended = {}, {}
        for anchor in anchors:
            place, file = Place(anchor.text, anchor.start, anchor.end), given.get(anchor.line)
            if same := by_place.get(place):
                same = [line for line in same if _is_its_file(line, anchor, file)] or same
                if line_id := _the_copy([line for line in same if line.is_new], anchor):
                    found[anchor.line] = line_id[0]
            else:
                near = (
                    x for x in by_word[anchor.word] if x.is_new and _is_its_file(x, anchor, file)
                )
                mended[anchor] = nearest(place, {line.id: line.place for line in near})
        # A line that one old sentence has as it was, or that two claim, is not the mended one.
        claims = defaultdict(set)
        for anchor, line_id_now in mended.items():
            claims[line_id_now].add((anchor.text, anchor.start))
        taken = set(found.values())
        return found | {
            anchor.line: now
            for anchor, now in mended.items()
            if now is not None and now not in taken and len(claims[now]) == 1
        }

    def _lines(self, words: set[str]) -> dict[str, list[_Line]]:
        sql = _LINES.format(
            occurrences=self.occurrences, sentences=self._sentences, step=PHRASE_STEP
        )
        files = {number: (given, source) for number, given, source in self._added.iter_rows()}
        rows = self._connection.execute(sql, [list(words), str(list(files))]).fetchall()
        paired = set(self.pairs["sentence_id_now"])
        lines = defaultdict(list)
        for word, line, document, sentence, *place in rows:
            lines[word].append(_Line(line, *files[document], sentence not in paired, Place(*place)))
        return lines


def _is_its_file(line: _Line, anchor: Anchor, given: str | None) -> bool:
    if given is not None:
        return line.given == given
    return PurePath(line.source).name == PurePath(anchor.source).name


def _the_copy(lines: list[_Line], anchor: Anchor) -> list[int]:
    """Among the places that are alike, the one that the anchor means; or none."""
    lines = [line for line in lines if line.source == anchor.source] or lines
    if len(lines) == anchor.copies:
        return [lines[anchor.copy - 1].id]
    return [line.id for line in lines] if len(lines) == 1 else []
