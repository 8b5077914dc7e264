"""What a session remembers of the commit in view, and forgets with it."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from parvec.query.sql import Tables, as_query, render
from parvec.schema.tables import TEXT_TABLES
from parvec.store.database import Database
from parvec.store.manifest import File

Value = TypeVar("Value")


class SessionCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._version = database.version
        self._facts: dict[Hashable, Any] = {}
        self._text: list[File] = []
        self._text_facts: dict[Hashable, Any] = {}

    @property
    def facts(self) -> dict[Hashable, Any]:
        if self._version != self._database.version:
            self._version, self._facts = self._database.version, {}
        return self._facts

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self.facts:
            computed = compute()
            self.facts[key] = computed
        value: Value = self.facts[key]
        return value

    def of_text(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """For a fact of the corpus and its words alone, which outlasts the commits of questions."""
        if self._text != (text := self._database.manifest.of(*TEXT_TABLES)):
            self._text, self._text_facts = text, {}
        if key not in self._text_facts:
            self._text_facts[key] = compute()
        value: Value = self._text_facts[key]
        return value

    def hold(self, tables: Tables) -> None:
        """Keeps some rows in temporary tables, unless those very rows are there already."""
        script = "; ".join(
            f"CREATE OR REPLACE TEMP TABLE {name} AS {render(as_query(rows))}"
            for name, rows in tables.items()
        )
        key = ("held", *tables)
        if script and self.facts.get(key) != script:
            self.facts[key] = None  # the script may be stopped half way
            self._database.rows(script)
            self.facts[key] = script
