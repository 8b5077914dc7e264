"""Sees to it that the lines of a question have their senses."""

from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from parvec.engine.memo import Memo
from parvec.engine.model_calls import ModelCalls
from parvec.engine.stock import Stock
from parvec.errors import ParvecError
from parvec.models.protocol import StateModel
from parvec.progress import counted, log, some_of
from parvec.query.plan import Review
from parvec.query.question import Context, Placed, Senses
from parvec.query.sql import Sql, fill, render
from parvec.store.database import Database

if TYPE_CHECKING:
    from parvec.engine.guesses import Guessing, Taught
    from parvec.learning.likeness import Profiles

_FEW_DOCUMENTS = 2
_LABELLED_SETS = """SELECT DISTINCT _target, _k FROM _senses
    WHERE _context_id IN (SELECT _context FROM _labels) ORDER BY ALL"""
_STORED_LABELS = """WITH _placed_lines AS (
    SELECT context_id, sentence_id FROM _lines($1, false) SEMI JOIN _clustered($1, $2) USING (context_id))
    FROM _labelled('_placed_lines')"""


class SenseStock:
    def __init__(self, database: Database, memo: Memo, calls: ModelCalls, stock: Stock) -> None:
        self._database, self._memo, self._calls, self._stock = database, memo, calls, stock

    @cached_property
    def _guessing(self) -> "Guessing":
        from parvec.engine.guesses import Guessing

        return Guessing(self._database)

    def ensure(self, senses: Senses, lines: Sql) -> None:
        """Finds the senses if need be, and places in them the lines that a query lists."""
        key = "senses", senses.k, render(senses.founders), render(lines)
        if key not in self._memo.facts:
            labels, wanted = self._labels(senses), self._ids(lines)
            if labels is not None:
                wanted += labels.filter("teaches")["context_id"].to_list()
            count = self._place_lines(senses, wanted)
            self._memo.facts[key] = count
        taught = self._taught(senses)
        numbers = set(taught.lines["sense"] if taught else range(1, self._memo.facts[key] + 1))
        if senses.wanted and senses.wanted not in numbers:
            count_of = f'"{senses.headword.name}" has {counted(len(numbers), "sense")}'
            listed = some_of([str(number) for number in sorted(numbers)])
            raise ParvecError(
                f"{count_of}, so no sense {senses.wanted}"
                if taught is None
                else f"{count_of} ({listed}), and no sense {senses.wanted}",
                "if SENSES was asked WITH k or contexts, repeat that here",
            )

    def _place_lines(self, senses: Senses, wanted: list[int]) -> int:
        """Returns the number of clusters. A new label is mostly on a line that has been placed."""
        from parvec.learning.word_senses import ensure_senses

        key = "placed", senses.k, render(senses.founders), frozenset(wanted)
        if key not in self._memo.file_facts:
            found = self._with_vectors(senses, wanted)
            count = ensure_senses(self._database, senses.headword.targets, found, senses.k)
            self._memo.file_facts[key] = count
        return int(self._memo.file_facts[key])

    def _labels(self, senses: Senses) -> pl.DataFrame | None:
        if senses.labels is None:
            return None
        self._database.load()
        sql = render(senses.labels)
        return self._memo.get(sql, lambda: self._database.frame(sql))

    def _taught(self, senses: Senses) -> "Taught | None":
        """What follows from the word's labels, if any of its lines has one."""
        if (labels := self._labels(senses)) is None:
            return None
        targets, k = senses.headword.targets, senses.k
        return self._memo.get(
            ("taught", k, *targets), lambda: self._guessing.teach(targets, k, labels)
        )

    def follow(self, senses: Senses) -> None:
        """For SQL: the senses as this session last asked for them, or else as given."""
        if ("taught", senses.k, *senses.headword.targets) not in self._memo.facts:
            self.ensure(senses, senses.founders)

    def follow_stored(self) -> None:
        """For SQL: the other sets of senses that have labelled lines, such as those of another k."""
        database, facts = self._database, self._memo.facts
        for name, k in database.rows(_LABELLED_SETS):
            key = k, *(targets := name.split("|"))
            if not {("taught", *key), ("followed", *key)} & facts.keys():
                labels = database.frame(_STORED_LABELS, [targets, k])
                self._guessing.teach(targets, k, labels)
                facts["followed", *key] = True

    def review(self, review: Review) -> None:
        targets, database = review.senses.headword.targets, self._database
        lines = database.frame("FROM context_senses(?, k := ?)", [targets, review.senses.k])
        ids = self._guessing.review(targets, lines, self._ids(review.lines), review.top)
        database.rows("SET VARIABLE _review = ?::BIGINT[]", [str(ids)])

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
        if senses.labels is not None:
            self.ensure(senses, senses.founders)
        if taught := self._taught(senses):
            if not placement.fits_any[0]:
                log.info(
                    "the sentence is unlike the corpus's sample, so its sense may be none of these"
                )
            return Placed(taught.chances(use, int(placement.nearest[0]) + 1, context.id), None, 1)
        floor = None
        if not placement.fits_any[0]:
            log.info("the sentence fits none of the senses that the corpus's sample has")
            floor = float(placement.needed[placement.nearest[0]])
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


def _note_accuracy(accuracy: float | None) -> None:
    if accuracy is None:
        log.info("how often the guesses are right is unknown: label the lines that REVIEW lists")
    else:
        log.info(
            "roughly %.0f%% of the guesses are likely to be right, by the lines labelled one by one; "
            "if REVIEW chose those, probably more",
            100 * accuracy,
        )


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
    if senses.labels is not None and "accuracy" in listing.columns and len(listing):
        _note_accuracy(listing["accuracy"][0])
    if senses.k:
        log.info("to mean these senses after SENSE, repeat WITH k = %d", senses.k)
    if "narrow" in listing.columns and "bucket" not in listing.columns:
        narrow = [f"sense {sense}" for sense in listing.filter("narrow")["sense"]]
        if narrow and database.manifest.rows("documents") > _FEW_DOCUMENTS:
            log.info("one or two documents hold over 80%% of the lines of %s", some_of(narrow))
