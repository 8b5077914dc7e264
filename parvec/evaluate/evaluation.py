"""One run of a benchmark."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from parvec.baselines.rankers.comparisons import PLAIN_VECTORS
from parvec.engine.engine import Engine
from parvec.output.formats import write_rows
from parvec.output.rows import Rows
from parvec.query.rankers.ranker import Ranker
from parvec.text.files import Source

Measures = dict[str, float]


@dataclass
class Evaluation:
    engine: Engine
    data: Source
    ranker: Ranker
    answers: str | Path | None = None
    vectors: Source | None = None
    dictionary: Source | None = None

    @contextmanager
    def with_model(self, words: Iterable[str]) -> Iterator[None]:
        """Sees to it that the method's trained model is there, for at least these words."""
        if self.ranker.trained != PLAIN_VECTORS:
            if self.ranker.trained:
                self.engine.resolver.require_trained(self.ranker.trained)
            yield
            return
        from parvec.baselines.cooccurrence import plain_vectors

        database = self.engine.database
        with database.holding(plain_vectors(database, words, PLAIN_VECTORS)):
            yield

    def save(self, rows: list[dict[str, object]]) -> None:
        if self.answers:
            write_rows(Rows.of(pl.DataFrame(rows, infer_schema_length=None)), self.answers)
