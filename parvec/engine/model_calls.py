"""The store's language model, for the engine and as functions of SQL."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from inspect import Parameter, Signature
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from parvec.errors import ParvecError
from parvec.ingest.reader import QueryReader
from parvec.models.protocol import BlendWeights, FittingModel, LanguageModel, Slot
from parvec.models.registry import load_model
from parvec.query.ranking import Ranking
from parvec.query.settings import BLENDING, LISTING, QUERY_FILLERS
from parvec.store.database import Database

_VECTOR = pa.large_list(pa.struct({"word": pa.large_string(), "logprob": pa.float32()}))
_FEATURES = ("masked", "echo", "likeness", "closeness")
_FIT = pa.list_(pa.struct({"word": pa.string()} | dict.fromkeys(_FEATURES, pa.float32())))
_WORDS = pa.list_(pa.string())
_SQL_TYPES = {
    _WORDS: "VARCHAR[]",
    _VECTOR: "STRUCT(word VARCHAR, logprob FLOAT)[]",
    _FIT: f"STRUCT(word VARCHAR, {' FLOAT, '.join(_FEATURES)} FLOAT)[]",
}
_FIT_TAKES = ["VARCHAR", "VARCHAR", "VARCHAR[]"]
_KEPT_VECTORS = 64


class _Loaded:
    """What lasts for as long as the store has the same model and words."""

    def __init__(self, database: Database, device: str | None) -> None:
        self._folder, self._manifest, self._device = database.folder, database.manifest, device
        self.reader = QueryReader(database)
        self.vectors: dict[
            tuple[str, int, int, int], pa.Array
        ] = {}  # the latest, by slot and length
        self.opposites: dict[str, list[str]] = {}

    @cached_property
    def model(self) -> LanguageModel:
        return load_model(self._folder, self._manifest, self._device)


class ModelCalls:
    def __init__(self, database: Database, device: str | None) -> None:
        self._database, self._device = database, device
        self._basis: object = None
        self._version = -1
        self._prepared_vectors: dict[int, pa.Array] = {}
        self._prepared_fits: dict[int, pa.Array] = {}
        self.failure: BaseException | None = None  # why a function that SQL called gave up
        defaults = ", ".join(f"getvariable('_{name}')::DOUBLE" for name in BLENDING)
        self._usual = BlendWeights(*database.rows(f"SELECT {defaults}")[0])
        self._define("slot", self._slot, ["VARCHAR", "VARCHAR"], _VECTOR)
        self._define("fit", self._fit, _FIT_TAKES, _FIT)
        self._define("fit_with", self._fit_with, [*_FIT_TAKES, *["DOUBLE"] * 5], _FIT)
        self._define("opposites", self._opposites, ["VARCHAR"], _WORDS)
        self._define("_prepared_vector", lambda t: self._prepared_vectors[t], ["INTEGER"], _VECTOR)
        self._define("_prepared_fit", lambda t: self._prepared_fits[t], ["INTEGER"], _FIT)

    def _current(self) -> _Loaded:
        if self._version != self._database.version:
            manifest = self._database.manifest
            basis = manifest.model, manifest.text, manifest.of("words", "index")
            if basis != self._basis:
                self._loaded = _Loaded(self._database, self._device)
            self._version, self._basis = self._database.version, basis
        return self._loaded

    @property
    def reader(self) -> QueryReader:
        return self._current().reader

    @property
    def model(self) -> LanguageModel:
        return self._current().model

    @contextmanager
    def prepared(self, rankings: Sequence[Ranking]) -> Iterator[None]:
        """Asks the model about all the rankings at once; SQL then finds each answer by its turn."""
        ranker = rankings[0].ranker
        contexts = {t: r.question.context for t, r in enumerate(rankings) if r.question.context}
        new = {turn: context.slot for turn, context in contexts.items() if context.is_new}
        try:
            if ranker.needs_vector:
                top = ranker.settings.get("query_fillers", QUERY_FILLERS)
                self._prepared_vectors = dict(
                    zip(new, self.vectors(list(new.values()), top), strict=True)
                )
                for turn, context in contexts.items():
                    if context.given is not None:
                        self._prepared_vectors[turn] = _as_vector(context.given)
            if ranker.needs_fit:
                for turn, slot in new.items():
                    candidates = rankings[turn].question.candidates or []
                    blend = self._blend_of(rankings[turn])
                    self._prepared_fits[turn] = self._fits(slot, candidates, blend)
            yield
        finally:
            self._prepared_vectors, self._prepared_fits = {}, {}

    def vectors(self, slots: Sequence[Slot], top: int = QUERY_FILLERS) -> list[pa.Array]:
        """A query's vector for each slot, best filler first, each as an array of one list."""
        kept = self._current().vectors
        keys = [(slot.text, slot.start, slot.end, top) for slot in slots]
        if missing := {k: slot for k, slot in zip(keys, slots, strict=True) if k not in kept}:
            computed = self._compute(list(missing.values()), top)
            kept.update((key, computed.slice(row, 1)) for row, key in enumerate(missing))
        found = [kept[key] for key in keys]
        for oldest in list(kept)[:-_KEPT_VECTORS]:
            del kept[oldest]
        return found

    def _compute(self, slots: list[Slot], top: int) -> pa.Array:
        fillers = self.model.fillers(slots, top)
        order = np.argsort(-fillers.logprobs, axis=1, kind="stable")
        words = self.model.vocabulary.gather(np.take_along_axis(fillers.ids, order, 1).ravel())
        scores = np.take_along_axis(fillers.logprobs, order, 1).ravel().astype(np.float32)
        # Not `pa.array`, which spends half a second importing pandas wherever that is installed.
        entries = pl.DataFrame({"word": words, "logprob": scores}).to_struct().to_arrow()
        offsets = pl.int_range(len(slots) + 1, eager=True) * order.shape[1]
        return pa.LargeListArray.from_arrays(offsets.to_arrow(), entries)

    def _blend_of(self, ranking: Ranking) -> BlendWeights:
        ranker, listing = ranking.ranker, ranking.listing
        blend = self._usual._replace(**{k: v for k, v in ranker.settings.items() if k in BLENDING})
        blends = set(BLENDING) <= set(ranker.takes)
        filters = ranker.settings.keys() & LISTING
        # Lemmas gather any number of words, and a filter may drop any number.
        if listing is None or listing.as_lemmas or filters or not blends:
            return blend
        if ranker.settings.get("corpus_only"):  # any of the best may be left out
            return blend
        return blend._replace(top=listing.top if listing.candidates is None else 0)

    def _fitting(self, what: str) -> FittingModel:
        if not isinstance(model := self.model, FittingModel):
            raise ParvecError(f"{what} needs a store with a masked language model")
        return model

    def _fits(self, slot: Slot, candidates: list[str], blend: BlendWeights) -> pa.Array:
        """How well the likely words, and the candidates, suit a slot."""
        fits = self._fitting("fit()").fits(slot, candidates, blend)
        return fits.to_struct().implode().to_arrow().cast(_FIT)

    def _opposites(self, word: str) -> pa.Array:
        known = self._current().opposites
        if word not in known:
            known[word] = self._fitting("finding opposites").opposites(word)
        return pl.Series([known[word]], dtype=pl.List(pl.String)).to_arrow().cast(_WORDS)

    def _find(self, sentence: str, headword: str | None) -> Slot:
        return self.reader.find(sentence, self.reader.target(headword) if headword else None)

    def _slot(self, sentence: str, headword: str | None) -> pa.Array:
        return self.vectors([self._find(sentence, headword)])[0]

    def _fit(self, sentence: str, headword: str | None, candidates: list[str] | None) -> pa.Array:
        return self._fit_with(sentence, headword, candidates)

    def _fit_with(
        self, sentence: str, headword: str | None, candidates: list[str] | None, *settings: Any
    ) -> pa.Array:
        words = [self.reader.target(word) for word in candidates or [] if word]
        given = {k: v for k, v in zip(BLENDING, settings, strict=False) if v is not None}
        return self._fits(self._find(sentence, headword), words, self._usual._replace(**given))

    def _define(
        self, name: str, row: Callable[..., pa.Array], takes: list[str], gives: pa.DataType
    ) -> None:
        def column(*arguments: pa.ChunkedArray) -> pa.Array:
            try:
                rows = zip(*(argument.to_pylist() for argument in arguments), strict=True)
                return pa.concat_arrays(
                    [pa.nulls(1, gives) if r[0] is None else row(*r) for r in rows]
                )
            except BaseException as error:
                self.failure = error  # DuckDB passes on only its text
                raise

        places = [Parameter(f"a{n}", Parameter.POSITIONAL_ONLY) for n in range(len(takes))]
        column.__signature__ = Signature(places)  # type: ignore[attr-defined]
        connection = self._database.connection
        connection.create_function(
            name,
            column,
            list(map(connection.sqltype, takes)),
            connection.sqltype(_SQL_TYPES[gives]),
            type="arrow",  # type: ignore[call-overload]
            null_handling="special",
            side_effects=True,  # or the planner would call it while folding constants, and again
        )


def _as_vector(logprobs: Mapping[str, float]) -> pa.Array:
    return pa.array([sorted(logprobs.items(), key=lambda entry: -entry[1])], _VECTOR)
