"""Sees to it that a user's SQL finds the senses as the labels have them."""

from parvec.engine.resolver import Resolver
from parvec.engine.senses import SenseStock
from parvec.errors import ParvecError
from parvec.progress import without_notes
from parvec.query.inventory import senses_of
from parvec.query.rankers.registry import choose_ranker
from parvec.query.syntax import Target
from parvec.store.database import Database

_READERS = {"senses", "context_senses"}
_DEFINITIONS = {"view", "macro", "function", "prepare"}


class SqlSenses:
    def __init__(self, database: Database, resolver: Resolver, senses: SenseStock) -> None:
        self._database, self._resolver, self._senses = database, resolver, senses
        self._may_hide_them = False  # any SQL may read them, through a definition of the user's

    def prepare(self, words: set[str]) -> None:
        """For SQL that has these words. It may read the senses of any labelled word."""
        names_them = bool(words & _READERS)
        self._may_hide_them |= names_them and bool(words & _DEFINITIONS)
        if self._database.label_steps and (names_them or self._may_hide_them):
            with without_notes():
                self._follow_labels()

    def _follow_labels(self) -> None:
        self._database.load()
        for word, is_lemma in self._database.rows(
            "SELECT DISTINCT _headword, _is_lemma FROM _labels ORDER BY ALL"
        ):
            try:
                headword = self._resolver.headword(Target(word, lemma=is_lemma))
            except ParvecError:  # a new tagger can take a lemma's lines away
                continue
            self._senses.follow(senses_of(headword, choose_ranker(None, [], ()), self._resolver))
        self._senses.follow_stored()
