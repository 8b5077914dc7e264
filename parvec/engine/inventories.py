"""Fits a headword's inventory once, assigns lines to it, and keeps both in the store."""

import hashlib
import json
import unicodedata
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from parvec.engine.encodings import Encodings
from parvec.engine.ledger import Ledger
from parvec.engine.populations import Populations
from parvec.errors import ParvecError
from parvec.query.question import Headword
from parvec.schema.steps import Addition, Cut, Entry, entry_from_json, entry_to_json
from parvec.schema.tables import SCHEMAS, TEXT_TABLES
from parvec.senses.classifier import Classifier
from parvec.senses.cutting import additions, new_cut
from parvec.senses.history import History
from parvec.senses.occurrences import Occurrences
from parvec.store.database import Database
from parvec.store.files import read_frame, write_table
from parvec.store.manifest import File

_FILES = 32  # of each table. A headword's rows are in one, which is written again when they change.
_TABLES = ("inventory", "assignments")


@dataclass(frozen=True)
class Inventory:
    lemma: Headword
    k: int
    history: History  # with the unrecorded entries
    # The senses that parvec has found since a person's last step. They join the ledger with the next.
    unrecorded: list[Entry]
    senses: pl.DataFrame  # its rows of the table `inventory`
    lines: pl.DataFrame  # and of `assignments`

    def with_senses(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Some lines that have been assigned, with all that is known of their senses."""
        own = self.senses.select("sense_id", "sense", "name")
        assigned = self.lines.drop("headword", "k").join(own, "sense_id")
        return lines.join(assigned, "context_id", maintain_order="left")

    def find(self, sense: int | str) -> str:
        """The id of the sense that has this number, name or id."""
        ids, word = self.senses["sense_id"].to_list(), self.lemma.name
        if isinstance(sense, int):
            if sense > len(ids):
                raise ParvecError(
                    f'"{word}" has {len(ids)} sense{"s" * (len(ids) > 1)}, so no sense {sense}',
                    "if SENSES was asked WITH k, repeat that here",
                )
            return str(ids[sense - 1])
        if named := self.history.named(" ".join(unicodedata.normalize("NFC", sense).split())):
            return named.id
        if sense not in ids:
            raise self.history.lacks(sense)
        return sense


class Inventories:
    def __init__(
        self, database: Database, ledger: Ledger, encodings: Encodings, populations: Populations
    ) -> None:
        self._database, self._ledger = database, ledger
        self._encodings, self._populations = encodings, populations

    def of(
        self, lemma: Headword, k: int = 0, lines: Collection[int] = (), may_grow: bool = True
    ) -> Inventory:
        """With these lines assigned. If it `may_grow`, new ones that fit no sense can add a rare one."""
        while True:
            recorded = self._ledger.history(lemma.name)
            senses, assigned = (self._stored(table, lemma.name, k) for table in _TABLES)
            unrecorded = _still_unrecorded(senses, recorded, k)
            is_whole = set(assigned["context_id"]).issuperset(lines)
            if is_whole and len(senses) and senses["basis"][0] == self._basis(recorded):
                return Inventory(lemma, k, recorded.then(*unrecorded), unrecorded, senses, assigned)
            may_grow = may_grow and not is_whole
            # The many lines of a rule get no embeddings, unless a question wants them.
            embedded = assigned.drop_nulls("typicality")["context_id"]
            found = self._fitted(lemma, k, recorded, unrecorded, {*embedded, *lines}, may_grow)
            if self._save(found):
                return found

    def classifier(self, inventory: Inventory) -> Classifier:
        history = inventory.history
        known = self._encodings.of(inventory.lemma.targets, history.training_lines())
        return Classifier(history, known)

    def is_stored(self, headword: str) -> bool:
        return len(self._stored("inventory", headword, 0)) > 0

    def outdated(self) -> list[tuple[str, int]]:
        """Each headword and k whose stored rows do not yet follow from its latest steps."""
        self._database.load()
        rows = self._database.rows("SELECT DISTINCT _headword, _k, _steps FROM _inventory")
        stored = {(headword, k): steps for headword, k, steps in rows}
        wanted = dict.fromkeys((headword, 0) for headword in self._ledger.headwords) | stored
        return [
            (headword, k)
            for (headword, k), steps in wanted.items()
            if steps != _digest(self._ledger.history(headword).events)
        ]

    def _fitted(
        self,
        lemma: Headword,
        k: int,
        recorded: History,
        unrecorded: list[Entry],
        lines: set[int],
        may_grow: bool,
    ) -> Inventory:
        population = self._populations.of_headword(lemma)
        sample = population.filter(pl.col("weight") > 0)["context_id"].to_list()
        if not sample:
            raise ParvecError(f'"{lemma.name}" has no lines')
        history = recorded.then(*unrecorded)
        seen = self._encodings.of(lemma.targets, [*sample, *history.training_lines(), *lines])
        if not (unrecorded if k else history.is_cut):
            unrecorded, may_grow = [new_cut(history, seen.among(sample), k)], True
            history = recorded.then(*unrecorded)
        classifier = Classifier(history, seen.among(history.training_lines()))
        if may_grow and not k and (rare := additions(history, classifier, seen)):
            unrecorded = [*unrecorded, *rare]
            history = recorded.then(*unrecorded)
            classifier = Classifier(history, seen.among(history.training_lines()))
        assigned = _assignments(history, classifier, seen, population)
        found = {
            "after": _digest(_foundations(recorded, k)),
            "entries": map(entry_to_json, unrecorded),
        }
        senses = _senses(history, classifier, assigned, population).with_columns(
            steps=pl.lit(_digest(recorded.events)),
            basis=pl.lit(self._basis(recorded)),
            unrecorded=pl.when(pl.col("sense") == 1).then(pl.lit(json.dumps(found, default=list))),
        )
        senses, assigned = (
            _typed(table, rows.with_columns(headword=pl.lit(lemma.name), k=k))
            for table, rows in zip(_TABLES, (senses, assigned), strict=True)
        )
        return Inventory(lemma, k, history, unrecorded, senses, assigned)

    def _basis(self, recorded: History) -> str:
        """Differs whenever the stored rows would."""
        text = [file.name for file in self._database.manifest.of(*TEXT_TABLES)]
        return _digest([recorded.events, text, self._encodings.identity])

    def _files(self, table: str, headword: str) -> list[File]:
        return [file for file in self._database.files(table) if file.part == _part(headword)]

    def _rows_in(self, table: str, files: list[File]) -> pl.DataFrame:
        empty = pl.DataFrame(SCHEMAS[table].empty_table())
        return pl.concat([empty, *(_read(self._database.path(file)) for file in files)])

    def _stored(self, table: str, headword: str, k: int) -> pl.DataFrame:
        return self._rows_in(table, self._files(table, headword)).filter(headword=headword, k=k)

    def _save(self, inventory: Inventory) -> bool:
        headword, old, new = inventory.lemma.name, [], []
        is_other = (pl.col("headword") != headword) | (pl.col("k") != inventory.k)
        for table, own in zip(_TABLES, (inventory.senses, inventory.lines), strict=True):
            old += (files := self._files(table, headword))
            rows = pl.concat([self._rows_in(table, files).filter(is_other), own])
            rows = rows.sort("headword", "k", maintain_order=True)
            new.append(
                write_table(self._database.scratch, table, [rows.to_arrow()], _part(headword))
            )
        return self._database.save(new, replacing=old)


@lru_cache(maxsize=4)
def _read(path: Path) -> pl.DataFrame:
    """A store's files are named after their content, and never change."""
    return read_frame(path)


def _part(headword: str) -> str:
    return str(zlib.crc32(headword.encode()) % _FILES)


def _typed(table: str, rows: pl.DataFrame) -> pl.DataFrame:
    schema = SCHEMAS[table]
    return pl.DataFrame(rows.select(schema.names).to_arrow().cast(schema))


def _digest(facts: Any) -> str:
    text = json.dumps(facts, default=entry_to_json)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _foundations(recorded: History, k: int) -> list[Entry]:
    """What the unrecorded senses rest on. A cut into `k` is matched to the names, so on those too."""
    entries = (entry for event in recorded.events for entry in event.entries)
    return [entry for entry in entries if k or isinstance(entry, Cut | Addition)]


def _still_unrecorded(senses: pl.DataFrame, recorded: History, k: int) -> list[Entry]:
    if senses.is_empty():
        return []
    found = json.loads(senses["unrecorded"][0])
    if found["after"] != _digest(_foundations(recorded, k)):
        return []
    return [e for e in map(entry_from_json, found["entries"]) if isinstance(e, Cut | Addition)]


def _assignments(
    history: History, classifier: Classifier, seen: Occurrences, population: pl.DataFrame
) -> pl.DataFrame:
    """A row for each line that has an embedding or a label."""
    found = classifier.assign(seen)
    embedded = pl.DataFrame(
        {
            "context_id": seen.ids,
            "sense_id": found.senses.tolist(),
            "typicality": found.typicalities,
            "fits": found.fits,
            "confidence": found.confidences,
        }
    )
    labelled = pl.DataFrame(
        [(line, label.sense_id) for line, label in history.labels.items()],
        {"context_id": pl.Int64, "sense_id": pl.String},
        orient="row",
    )
    others = labelled.join(embedded, "context_id", "anti").with_columns(fits=True, confidence=1.0)
    named = {sense.id for sense in history.senses if sense.name}
    as_found = [
        n for n, s in zip(seen.ids, found.senses, strict=True) if history.examples.get(n) == s
    ]
    origin = (
        pl.when(pl.col("context_id").is_in(list(history.labels)))
        .then(pl.lit("person"))
        .when(pl.col("context_id").is_in(as_found), pl.col("sense_id").is_in(list(named)))
        .then(pl.lit("cluster"))
        .otherwise(pl.lit("guess"))
    )
    return (
        pl.concat([embedded, others], how="diagonal")
        .join(population.select("context_id", "target"), "context_id")
        .with_columns(origin=origin)
        .sort("context_id")
    )


def _senses(
    history: History, classifier: Classifier, assigned: pl.DataFrame, population: pl.DataFrame
) -> pl.DataFrame:
    senses = pl.DataFrame(
        [
            (s.id, tag, s.name, s.gloss)
            for s, tag in zip(history.senses, classifier.tags, strict=True)
        ],
        dict.fromkeys(("sense_id", "pos", "name", "gloss"), pl.String),
        orient="row",
    ).with_row_index("sense", 1)
    counted = counted_lines(population.join(assigned, "context_id"), history)
    weights = counted.group_by("sense_id").agg(
        share=pl.col("weight").sum() / counted["weight"].sum()
    )
    return (
        senses.join(weights, "sense_id", "left")
        .join(assigned.group_by("sense_id").len("lines"), "sense_id", "left")
        .with_columns(pl.col("share", "lines").fill_null(0))
        .sort("sense")
    )


def counted_lines(lines: pl.DataFrame, history: History) -> pl.DataFrame:
    """Of a population's lines with their senses: the sample, and the lines that bear out a sense.

    People choose which lines to label, so those outside the sample have no weight in a share. Only
    where a bucket's sample has no line of a sense do they stand for themselves.
    """
    lines = lines.filter((pl.col("weight") > 0) | pl.col("context_id").is_in(history.witnesses()))
    is_unsampled = pl.col("weight").sum().over("bucket", "sense_id") == 0
    return lines.with_columns(
        is_drawn=pl.col("weight") > 0, weight=pl.when(is_unsampled).then(1.0).otherwise("weight")
    )
