"""Fits a headword's inventory once, assigns lines to it, and knows when the stored ones are outdated."""

import hashlib
import json
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from parvec.engine.encodings import Encodings
from parvec.engine.headwords import Headwords
from parvec.engine.inventory_files import PARTS, TABLES, InventoryFiles, part_of, typed
from parvec.engine.inventory_rows import assignment_rows, sense_rows
from parvec.engine.ledger import Ledger
from parvec.engine.populations import Populations
from parvec.errors import ParvecError
from parvec.progress import Progress
from parvec.query.question import Headword
from parvec.schema.steps import (
    Addition,
    Cut,
    Definition,
    Entry,
    entry_from_json,
    entry_to_json,
    lines_of,
    moved,
)
from parvec.schema.tables import TEXT_TABLES
from parvec.senses.classifier import Classifier
from parvec.senses.cutting import additions, new_cut
from parvec.senses.history import History
from parvec.senses.occurrences import Occurrences
from parvec.senses.placing import placed_additions, placed_cut
from parvec.store.database import Database

_UNPLACED = "unplaced "  # starts the basis of a dictionary's senses, until they are looked for
_LINES_A_COMMIT = 50_000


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
        self,
        database: Database,
        ledger: Ledger,
        encodings: Encodings,
        populations: Populations,
        headwords: Headwords,
    ) -> None:
        self._database, self._ledger = database, ledger
        self._encodings, self._populations = encodings, populations
        self._headwords, self._files = headwords, InventoryFiles(database)

    def of(
        self, lemma: Headword, k: int = 0, lines: Collection[int] = (), may_grow: bool = True
    ) -> Inventory:
        """With these lines assigned. If it `may_grow`, new ones that fit no sense can add a rare one."""
        while True:
            found, is_new = self._updated(lemma, k, lines, may_grow)
            if not is_new or self._save([found]):
                return found

    def of_every_line(self, lemmas: Sequence[Headword], progress: Progress) -> None:
        """Many headwords share a commit. The senses are those that a sample gives."""
        due = sorted(lemmas, key=lambda lemma: part_of(lemma.name))
        while due:
            new, done, size = [], 0, 0
            for lemma in due:
                lines = self._populations.of_headword(lemma)["context_id"].to_list()
                found, is_new = self._updated(lemma, 0, lines, may_grow=False)
                new += [found] * is_new
                done, size = done + 1, size + len(lines)
                progress.advance()
                if size > _LINES_A_COMMIT or done == PARTS:
                    break
            if not new or self._save(new):
                del due[:done]
            else:
                progress.advance(-done)

    def _updated(
        self, lemma: Headword, k: int, lines: Collection[int], may_grow: bool
    ) -> tuple[Inventory, bool]:
        """And whether it has yet to be saved."""
        recorded = self._ledger.history(lemma.name)
        senses, assigned = (self._files.stored(table, lemma.name, k) for table in TABLES)
        unrecorded = _still_unrecorded(senses, recorded, k)
        is_whole = set(assigned["context_id"]).issuperset(lines)
        if is_whole and len(senses) and senses["basis"][0] == self._basis(recorded):
            history = recorded.then(*unrecorded)
            return Inventory(lemma, k, history, unrecorded, senses, assigned), False
        # The many lines of a rule get no embeddings, unless a question wants them.
        wanted = {*assigned.drop_nulls("typicality")["context_id"], *lines}
        return self._fitted(lemma, k, recorded, unrecorded, wanted, may_grow and not is_whole), True

    def classifier(self, inventory: Inventory) -> Classifier:
        history = inventory.history
        known = self._encodings.of(inventory.lemma.targets, history.training_lines())
        return self._classifier(history, known)

    def by_texts_alone(self, headword: str) -> tuple[History, Classifier]:
        """For a dictionary's headword of which the corpus has no line."""
        history = self._ledger.history(headword).then(Cut(headword, []))
        return history, Classifier(history, self._encodings.of_texts(history))

    def _classifier(self, history: History, seen: Occurrences) -> Classifier:
        known = seen.among(history.training_lines())
        return Classifier(history, known.joined(self._encodings.of_texts(history)))

    def unrecorded(self, headwords: Collection[str]) -> dict[str, list[Entry]]:
        """The senses that parvec has found, for those of the headwords that are stored."""
        rows = self._files.rows_in("inventory", self._database.files("inventory"))
        first = rows.filter(pl.col("unrecorded").is_not_null(), k=0).partition_by("headword")
        return {
            name: _still_unrecorded(senses, self._ledger.history(name), 0)
            for senses in first
            if (name := senses["headword"][0]) in headwords
        }

    def list_unplaced(self) -> None:
        """Gives rows to the senses of dictionaries that have not been looked for in the corpus.

        That would take days for a large one. Their shares are NULL, or 0 if the word has no line.
        """
        while True:
            old = self._database.files("inventory")
            rows = self._files.rows_in("inventory", old)
            is_unplaced = pl.col("basis").str.starts_with(_UNPLACED)
            placed = set(rows.filter(~is_unplaced, k=0)["headword"])
            histories = (self._ledger.history(h) for h in self._ledger.headwords if h not in placed)
            defined = {history.headword: history for history in histories if history.definitions}
            bases = {name: _UNPLACED + self._basis(history) for name, history in defined.items()}
            if bases == dict(rows.filter(is_unplaced)["headword", "basis"].rows()):
                return
            occurring = set(self._headwords.occurring(defined))
            listed = pl.DataFrame(
                [
                    {"headword": name, "k": 0, "sense_id": sense.id, "sense": number, "lines": 0}
                    | {"share": None if name in occurring else 0, "steps": steps}
                    | {"basis": bases[name], **vars(sense)}
                    for name, history in sorted(defined.items())
                    for steps in [_digest(history.events)]
                    for number, sense in enumerate(history.senses, 1)
                ],
                rows.schema,
            )
            rows = pl.concat([rows.filter(~is_unplaced), listed])
            if self._database.save(self._files.written("inventory", rows), replacing=old):
                return

    def outdated(self) -> list[tuple[str, int]]:
        """Each headword and k whose stored rows do not yet follow from its latest steps."""
        self.list_unplaced()
        self._database.load()
        rows = self._database.rows("SELECT DISTINCT _headword, _k, _steps FROM _inventory")
        stored = {(headword, k): steps for headword, k, steps in rows}
        edited = (name for name in self._ledger.headwords if self._ledger.history(name).events)
        wanted = dict.fromkeys((headword, 0) for headword in edited) | stored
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
        growing = seen if may_grow else None
        # Removed examples have no embeddings if the encoder has changed since.
        is_blank = not (history.texts or len(seen.among(list(history.examples)).ids))
        if is_blank or not (unrecorded if k else history.is_cut):
            unrecorded = [self._cut(history, seen, sample, k)]
            history = recorded.then(*unrecorded)
            growing = growing or seen.among(sample)
        classifier = self._classifier(history, seen)
        if growing and not k and (rare := additions(history, classifier, growing)):
            if history.texts:
                rare = placed_additions(
                    history, rare, seen.joined(self._encodings.of_texts(history))
                )
            unrecorded = [*unrecorded, *rare]
            history = recorded.then(*unrecorded)
            classifier = self._classifier(history, seen)
        assigned = assignment_rows(history, classifier, seen, population)
        found = {
            "after": _digest(_foundations(recorded, k)),
            "entries": map(entry_to_json, unrecorded),
        }
        senses = sense_rows(history, classifier, assigned, population).with_columns(
            steps=pl.lit(_digest(recorded.events)),
            basis=pl.lit(self._basis(recorded)),
            unrecorded=pl.when(pl.col("sense") == 1).then(pl.lit(json.dumps(found, default=list))),
        )
        senses, assigned = (
            typed(table, rows.with_columns(headword=pl.lit(lemma.name), k=k))
            for table, rows in zip(TABLES, (senses, assigned), strict=True)
        )
        return Inventory(lemma, k, history, unrecorded, senses, assigned)

    def _cut(self, history: History, seen: Occurrences, sample: list[int], k: int) -> Cut:
        if k or not history.texts:
            return new_cut(history, seen.among(sample), k)
        known = seen.joined(self._encodings.of_texts(history))
        return placed_cut(history, seen.among(sample), known)

    def _basis(self, recorded: History) -> str:
        """Differs whenever the stored rows would."""
        text = [file.name for file in self._database.manifest.of(*TEXT_TABLES)]
        return _digest([recorded.events, text, self._encodings.identity])

    def _save(self, inventories: Sequence[Inventory]) -> bool:
        """They are all of one `k`."""
        headwords = [inventory.lemma.name for inventory in inventories]
        own = [each.senses for each in inventories], [each.lines for each in inventories]
        return self._files.replace(headwords, inventories[0].k, own)


def _digest(facts: Any) -> str:
    text = json.dumps(facts, default=entry_to_json)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _foundations(recorded: History, k: int) -> list[Entry]:
    """What the unrecorded senses rest on. A cut into `k` is matched to the names, so on those too.

    The lines' ids are left out, as a replaced file changes them.
    """
    entries = (entry for event in recorded.events for entry in event.entries)
    wanted = (entry for entry in entries if k or isinstance(entry, Cut | Addition | Definition))
    return [moved(entry, dict.fromkeys(lines_of(entry), 0)) for entry in wanted]


def _still_unrecorded(senses: pl.DataFrame, recorded: History, k: int) -> list[Entry]:
    if senses.is_empty() or senses["unrecorded"][0] is None:
        return []
    found = json.loads(senses["unrecorded"][0])
    if found["after"] != _digest(_foundations(recorded, k)):
        return []
    return [e for e in map(entry_from_json, found["entries"]) if isinstance(e, Cut | Addition)]
