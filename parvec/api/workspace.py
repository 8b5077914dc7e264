"""What a session has open: the database, and the model and caches that belong to its commit."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa

from parvec.errors import ParvecError
from parvec.ingest.reader import QueryReader
from parvec.ingest.sampling import shortfall
from parvec.models.protocol import LanguageModel, Slot
from parvec.models.registry import load_model
from parvec.progress import counted, log
from parvec.query.sql import Sql, render
from parvec.store.database import Database

QUERY_FILLERS = 1_000
SCORES = {"word": pl.String, "score": pl.Float64}
VECTOR = pa.large_list(pa.struct({"word": pa.large_string(), "logprob": pa.float32()}))
_FEATURES = ("masked", "echo", "likeness", "closeness")
FIT = pa.list_(pa.struct({"word": pa.string()} | dict.fromkeys(_FEATURES, pa.float32())))
_WORTH_A_CHECK = 100_000  # contexts, beyond which the free disk is checked first
Value = TypeVar("Value")


class Workspace:
    def __init__(self, folder: Path, device: str | None) -> None:
        self.database = Database(folder)
        self.device = device
        self.failure: BaseException | None = None  # why a function that SQL called gave up
        self._version = -1
        self._basis: object = None
        self._remembered: dict[Hashable, Any] = {}
        self._hot: list[str] = []
        self._define("slot", self._slot, 2, "STRUCT(word VARCHAR, logprob FLOAT)[]", VECTOR)
        fit = f"STRUCT(word VARCHAR, {' FLOAT, '.join(_FEATURES)} FLOAT)[]"
        self._define("fit", self._fit, 3, fit, FIT)
        self.refresh()

    def refresh(self) -> bool:
        """Moves to the newest commit; returns whether there was one."""
        newer = self.database.refresh()
        if self._version != self.database.version:
            self._version = self.database.version
            self._remembered, self._hot = {}, []
            manifest = self.database.manifest
            if (
                basis := (manifest.model, manifest.text, manifest.of("words", "index"))
            ) != self._basis:
                self._basis = basis
                self.reader = QueryReader(self.database)
                vars(self).pop("model", None)
                self._vector_of = lru_cache(64)(self._vector)
        return newer

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """A fact about this commit, which is worked out once."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        value: Value = self._remembered[key]
        return value

    @cached_property
    def model(self) -> LanguageModel:
        return load_model(self.database.folder, self.database.manifest, self.device)

    @property
    def kind(self) -> str | None:
        model = self.database.manifest.model
        return model.kind if model else None

    def heat(self, tables: dict[str, Sql]) -> None:
        """Holds one headword's weights in memory, unless they are there already."""
        wanted = [
            f"CREATE OR REPLACE TEMP TABLE {name} AS FROM {render(rows)}"
            for name, rows in tables.items()
        ]
        if wanted != self._hot:
            self._hot = []
            self.database.rows("; ".join(wanted))
            self._hot = wanted

    def ensure_vectors(self, targets: Iterable[str]) -> None:
        """Computes whatever these targets lack of their sample."""
        unchecked = sorted({t for t in targets if ("whole", t) not in self._remembered})
        if not unchecked or self.kind == "imported":
            return
        while len(due := shortfall(self.database, unchecked)):
            from parvec.ingest.vectorise import check_room, vectorise_now

            model, version = self.model, self.database.version
            if (total := int(due["short"].sum())) > _WORTH_A_CHECK:
                check_room(self.database.folder, self.database.manifest, total)
            else:
                log.info("computing the vectors of %s", counted(total, "context"))
            vectorise_now(self.database, due, model)  # it stops early if another writer commits
            self.refresh()
            if version == self.database.version:
                raise ParvecError(
                    "the store is damaged: its word counts do not match its text",
                    "run `parvec check`",
                )
        self._remembered |= {("whole", target): True for target in unchecked}

    def vectors(self, slots: list[Slot], top: int = QUERY_FILLERS) -> pa.Array:
        """A query's vector for each slot, best filler first."""
        ids, logprobs = self.model.fillers(slots, top)
        order = np.argsort(-logprobs, axis=1, kind="stable")
        words = self.model.vocabulary.gather(np.take_along_axis(ids, order, 1).ravel())
        scores = np.take_along_axis(logprobs, order, 1).ravel().astype(np.float32)
        # Not `pa.array`, which spends half a second importing pandas wherever that is installed.
        entries = pl.DataFrame({"word": words, "logprob": scores}).to_struct().to_arrow()
        offsets = pl.int_range(len(slots) + 1, eager=True) * ids.shape[1]
        return pa.LargeListArray.from_arrays(offsets.to_arrow(), entries)

    def fits(self, slots: list[Slot], candidates: list[list[str]]) -> pa.Array:
        """How well the likely words, and the candidates, suit each slot of a masked model."""
        if self.kind != "masked":
            raise ParvecError("fit() needs a store with a masked language model")
        frames = self.model.fits(slots, candidates)  # type: ignore[attr-defined]
        return pl.Series([frame.to_struct() for frame in frames]).to_arrow().cast(FIT)

    def _find(self, sentence: str, headword: str | None) -> Slot:
        return self.reader.find(sentence, self.reader.target(headword) if headword else None)

    def _vector(self, sentence: str, headword: str | None) -> pa.Array:
        return self.vectors([self._find(sentence, headword)])

    def _slot(self, sentence: str, headword: str | None) -> pa.Array:
        return self._vector_of(sentence, headword)

    def _fit(self, sentence: str, headword: str | None, candidates: list[str] | None) -> pa.Array:
        words = [self.reader.target(word) for word in candidates or [] if word]
        return self.fits([self._find(sentence, headword)], [words])

    def _define(
        self, name: str, row: Callable[..., pa.Array], arity: int, sql_type: str, kind: pa.DataType
    ) -> None:
        def column(*arguments: pa.ChunkedArray) -> pa.Array:
            try:
                rows = zip(*(argument.to_pylist() for argument in arguments), strict=True)
                return pa.concat_arrays(
                    [pa.nulls(1, kind) if r[0] is None else row(*r) for r in rows]
                )
            except BaseException as error:
                self.failure = error  # DuckDB passes on only its text
                raise

        connection = self.database.connection
        connection.create_function(
            name,
            (lambda a, b: column(a, b)) if arity == 2 else (lambda a, b, c: column(a, b, c)),
            [connection.sqltype(text) for text in ("VARCHAR", "VARCHAR", "VARCHAR[]")[:arity]],
            connection.sqltype(sql_type),
            type="arrow",  # type: ignore[call-overload]
            null_handling="special",
            side_effects=True,  # or the planner would call it while folding constants, and again
        )
