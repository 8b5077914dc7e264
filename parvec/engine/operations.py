"""What statements' handlers call: each part samples, computes what is missing, and commits."""

import polars as pl

from parvec.engine.descriptions import Descriptions
from parvec.engine.encodings import Encodings
from parvec.engine.headwords import Headwords
from parvec.engine.inventories import Inventories
from parvec.engine.ledger import Ledger
from parvec.engine.model_calls import ModelCalls
from parvec.engine.populations import Populations
from parvec.engine.sense_samples import SenseSamples
from parvec.engine.session_cache import SessionCache
from parvec.engine.vector_provider import VectorProvider
from parvec.query.question import Headword
from parvec.query.sql import Sql, render
from parvec.store.database import Database


class Operations:
    def __init__(self, database: Database, device: str | None) -> None:
        self.database = database
        self.cache = SessionCache(database)
        self.calls = ModelCalls(database, device)
        self.vector_provider = VectorProvider(database, self.cache, self.calls)
        self.headwords: Headwords = Headwords(
            database, self.cache, self.calls, lambda name: name in self.ledger.headwords
        )
        self.encodings = Encodings(database, device)
        self.populations = Populations(database, self.cache)
        self.ledger: Ledger = Ledger(
            database, lambda form: self.headwords.owner(Headword(form, [form])).name
        )
        self.inventories = Inventories(
            database, self.ledger, self.encodings, self.populations, self.headwords
        )
        self.descriptions = Descriptions(database, self.cache, self.vector_provider)
        self.sense_samples = SenseSamples(
            database, self.headwords, self.populations, self.inventories, self.descriptions
        )

    def frame(self, query: Sql) -> pl.DataFrame:
        self.database.load()
        return self.database.frame(render(query))
