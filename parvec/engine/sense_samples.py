"""A statement's sample of a word's lines, each with its sense; and the senses' shares of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from parvec.engine import notes
from parvec.engine.descriptions import Descriptions
from parvec.engine.headwords import Headwords
from parvec.engine.inventories import Inventories, Inventory
from parvec.engine.inventory_rows import counted_lines
from parvec.engine.populations import Populations
from parvec.progress import counted, log
from parvec.query.question import Headword
from parvec.query.rankers.ranker import Ranker
from parvec.query.user_sql import Expression
from parvec.senses.shares import estimate
from parvec.store.database import Database

_FEWEST_TESTS = 5  # labels, below which no accuracy is stated
_SHARES: dict[str, Any] = {"sense_id": pl.String}
_SHARES |= dict.fromkeys(("share", "low", "high"), pl.Float64) | {"narrow": pl.Boolean}


@dataclass(frozen=True)
class SenseSample:
    headword: Headword
    inventory: Inventory
    population: pl.DataFrame  # the rows of `_draw`
    lines: pl.DataFrame  # the `counted_lines`

    @property
    def drawn(self) -> pl.DataFrame:
        """The lines that chance chose."""
        return self.lines.filter("is_drawn")

    def only(self, sense: int | str | None) -> "SenseSample":
        if sense is None:
            return self
        return replace(self, lines=self.lines.filter(sense_id=self.inventory.find(sense)))

    def without_excluded(self) -> "SenseSample":
        """Shares are then of the lines that are really of the word."""
        is_excluded = pl.col("sense_id").is_in(self.inventory.history.excluded)
        return replace(self, lines=self.lines.filter(~is_excluded))

    def note_excluded(self) -> None:
        if groups := self.inventory.history.excluded:
            log.info("leaves out %s marked as not a sense", counted(len(groups), "group"))

    def note_size(self) -> None:
        notes.note_size(len(self.drawn), len(self.population))

    def accuracy(self) -> float | None:
        """How many of the guesses are likely to be right. Those without a name are not yet."""
        labels = self.inventory.history.labels.values()
        guesses = self.drawn.filter(pl.col("origin") != "person")
        if sum(not label.by_rule for label in labels) < _FEWEST_TESTS or guesses.is_empty():
            return None
        return float(
            guesses.select((pl.col("confidence") * pl.col("name").is_not_null()).mean()).item()
        )


class SenseSamples:
    def __init__(
        self,
        database: Database,
        headwords: Headwords,
        populations: Populations,
        inventories: Inventories,
        descriptions: Descriptions,
    ) -> None:
        self._database, self._headwords, self._populations = database, headwords, populations
        self._inventories, self._descriptions = inventories, descriptions

    def draw(
        self,
        headword: Headword,
        ranker: Ranker,
        where: Expression | None = None,
        by: Expression | None = None,
        reference: Expression | None = None,
    ) -> SenseSample:
        lemma = self._headwords.owner(headword)
        if lemma.tagged_lemma and not headword.lemma:
            log.info('only the lines of "%s" that are of LEMMA %s count', headword.name, lemma.name)
            headword = replace(headword, lemma=lemma.name)
        size = ranker.settings.get("contexts")
        population = self._populations.of_headword(headword, size, where, by, reference)
        drawn = population.filter(pl.col("weight") > 0)["context_id"].to_list()
        inventory = self._inventories.of(lemma, ranker.settings.get("k", 0), drawn)
        return _sample(headword, inventory, population)

    def words(self, inventory: Inventory) -> pl.DataFrame:
        """Each `sense_id`'s `words`, which are the same whatever lines a statement counts."""
        lemma = inventory.lemma
        lines = _sample(lemma, inventory, self._populations.of_headword(lemma)).lines
        return self._descriptions.words(lemma.targets, lines.filter(pl.col("weight") > 0))

    def listing(self, sample: SenseSample) -> pl.DataFrame:
        """A row for each sense in each bucket, with the columns of SENSES."""
        inventory, keys = sample.inventory, ["bucket", "sense_id"]
        counts = sample.lines.group_by(keys).agg(
            contexts=pl.len(),
            documents=pl.col("document_id").n_unique(),
            doubtful=(~pl.col("fits")).sum(),
        )
        rules = [line for line, label in inventory.history.labels.items() if label.by_rule]
        labelled = (
            sample.population.join(inventory.lines.filter(origin="person"), "context_id")
            .group_by(keys)
            .agg(labelled=pl.len(), by_rule=pl.col("context_id").is_in(rules).sum())
        )
        examples = self._descriptions.examples(sample.headword.targets, sample.lines, "bucket")
        rows = self.shares(sample)
        for part in (counts, labelled, examples):
            rows = rows.join(part, keys, "left", nulls_equal=True)
        return rows

    def shares(self, sample: SenseSample) -> pl.DataFrame:
        """Every sense's share in every bucket, with the size of the bucket's random `sample`."""
        senses = sample.inventory.senses["sense_id"]
        # In a corpus of one document, only its lines can vary.
        unit = "document_id" if self._database.manifest.rows("documents") > 1 else "context_id"
        found = [
            pl.DataFrame(
                schema=_SHARES | {"bucket": sample.lines["bucket"].dtype, "sample": pl.Int64}
            )
        ]
        for lines in sample.lines.filter(pl.col("weight") > 0).partition_by("bucket"):
            is_of = lines["sense_id"].to_numpy()[:, None] == senses.to_numpy()
            shares = estimate(is_of, lines["weight"].to_numpy(), np.asarray(lines[unit]))
            rows = pl.DataFrame({"sense_id": senses, **shares._asdict()})
            own = lines.select(pl.first("bucket"), sample=pl.sum("is_drawn").cast(pl.Int64))
            found.append(rows.join(own, how="cross"))
        return pl.concat(found)


def _sample(headword: Headword, inventory: Inventory, population: pl.DataFrame) -> SenseSample:
    lines = counted_lines(inventory.with_senses(population.drop("target")), inventory.history)
    return SenseSample(headword, inventory, population, lines)
