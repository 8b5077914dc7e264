"""Sees to it that the lines of a question have their senses."""

from typing import TYPE_CHECKING

import polars as pl

from parvec.engine.memo import Memo
from parvec.engine.model_calls import ModelCalls
from parvec.engine.stock import Stock
from parvec.errors import ParvecError
from parvec.models.protocol import StateModel
from parvec.progress import counted, log, some_of
from parvec.query.question import Context, Placed, Senses
from parvec.query.sql import Sql, fill, render
from parvec.store.database import Database

if TYPE_CHECKING:
    from parvec.learning.likeness import Profiles

_FEW_DOCUMENTS = 2


class SenseStock:
    def __init__(self, database: Database, memo: Memo, calls: ModelCalls, stock: Stock) -> None:
        self._database, self._memo, self._calls, self._stock = database, memo, calls, stock

    def ensure(self, senses: Senses, lines: Sql) -> None:
        """Finds the senses if need be, and places in them the lines that a query lists."""
        from parvec.learning.word_senses import ensure_senses

        key = "senses", senses.k, render(senses.founders), render(lines)
        if key not in self._memo.facts:
            found = self._with_vectors(senses, self._ids(lines))
            count = ensure_senses(self._database, senses.headword.targets, found, senses.k)
            self._memo.facts[key] = count
        if senses.wanted and senses.wanted > (count := self._memo.facts[key]):
            raise ParvecError(
                f'"{senses.headword.name}" has {counted(count, "sense")}, so no sense {senses.wanted}',
                "if SENSES was asked WITH k or contexts, repeat that here",
            )

    def place(self, senses: Senses, context: Context) -> Placed:
        from parvec.learning.likeness import profiles
        from parvec.learning.word_senses import learn

        database, targets = self._database, senses.headword.targets
        founders = self._with_vectors(senses, []).filter("founder")
        inventory = learn(database, targets, founders, senses.k)
        if context.id is None:
            use = self._new_profile(targets, context)
        else:
            use = profiles(database, [*targets, context.word or ""], [context.id])
        placement = inventory.place(use, [context.word or ""])
        floor = None if placement.fits_any[0] else float(placement.needed[placement.nearest[0]])
        return Placed(placement.cosines[0].round(6).tolist(), floor)

    def _new_profile(self, targets: list[str], context: Context) -> "Profiles":
        from parvec.learning.likeness import new_profile

        model, recorded = self._calls.model, self._database.manifest.model
        assert recorded is not None
        if isinstance(model, StateModel):
            fillers, states = model.fillers_and_states([context.slot], recorded.fillers)
        else:
            fillers, states = model.fillers([context.slot], recorded.fillers), None
        words = model.vocabulary.gather(fillers.ids[0])
        logprobs = pl.DataFrame({"word": words, "logprob": fillers.logprobs[0]})
        return new_profile(self._database, targets, logprobs, None if states is None else states[0])

    def _ids(self, lines: Sql) -> list[int]:
        self._database.load()
        query = render(fill("SELECT context_id FROM :lines", lines=lines.copy()))
        return self._database.frame(query)["context_id"].to_list()

    def _with_vectors(self, senses: Senses, others: list[int]) -> pl.DataFrame:
        """The `context_id`, `form` and `founder` of these lines, the founders and the store's sample."""
        headword, founders = senses.headword, self._ids(senses.founders)
        ids = str(sorted({*founders, *others}))
        self._stock.ensure_drawn(
            headword.targets, f"SELECT unnest('{ids}'::BIGINT[]) AS context_id"
        )
        self._database.load()
        lines = self._database.frame(
            "FROM _sense_lines(?, ?::BIGINT[], ?) ORDER BY context_id",
            [headword.targets, ids, headword.tagged_lemma is None],
        )
        lines = lines.with_columns(founder=pl.col("context_id").is_in(founders))
        if not lines["founder"].any():
            raise ParvecError(f'"{headword.name}" has no vectors')
        return lines


def note_senses(database: Database, senses: Senses, listing: pl.DataFrame) -> None:
    """Says how far to trust the rows of SENSES, and how to refer to them."""
    model = database.manifest.model
    if not (model and model.sees_word):
        log.info(
            "these are groups of like contexts, from a model that cannot see the word: they agree "
            "little with the senses that people draw. A masked model does far better (see --lm)"
        )
    elif not database.files("states"):
        log.info("this store has no hidden states; `parvec ingest --retrain` gives better senses")
    if senses.k:
        log.info("to mean these senses after SENSE, repeat WITH k = %d", senses.k)
    if listing["sense"].has_nulls():
        log.info("the sentence fits none of the senses that the corpus's sample has")
    if "narrow" in listing.columns and "bucket" not in listing.columns:
        narrow = [str(sense) for sense in listing.filter("narrow")["sense"]]
        if narrow and database.manifest.rows("documents") > _FEW_DOCUMENTS:
            log.info("senses that rest on one or two documents: %s", some_of(narrow))
