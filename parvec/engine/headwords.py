"""Finds the forms, and the lemma, that a typed word stands for."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from parvec.engine.lemmas import Lemma, find_lemma, spellings
from parvec.engine.model_calls import ModelCalls
from parvec.engine.session_cache import SessionCache
from parvec.query.question import Headword
from parvec.schema.scripts import TEXT
from parvec.store.database import Database
from parvec.text.lemmas import CAPITAL_NOUNS

_USUAL_LEMMA = """SELECT _lemma FROM _occurrences(?) WHERE _lemma NOT NULL
    GROUP BY _lemma ORDER BY count(*) DESC, _lemma LIMIT 1"""
_LEMMAS = "SELECT DISTINCT unnest(_lemmas) FROM _words WHERE _count > 0"
_FORMS = "SELECT _word FROM _words WHERE _count > 0"


class Headwords:
    def __init__(
        self,
        database: Database,
        cache: SessionCache,
        calls: ModelCalls,
        has_steps: Callable[[str], bool],
    ) -> None:
        self._database, self._cache, self._calls = database, cache, calls
        self._has_steps = has_steps

    def lemma(self, word: str, typed: str = "") -> Lemma:
        """The lemma that `word` is or has, given how it was `typed`."""
        tokenizer = self._calls.reader.tokenizer
        found = self._cache.of_text(
            ("lemma", word, typed), lambda: find_lemma(self._database, tokenizer, word, typed)
        )
        # People's work stays with its lemma, though new text makes another spelling the usual one.
        return replace(found, name=next(filter(self._has_steps, spellings(found.name)), found.name))

    def forms(self, word: str) -> list[str]:
        """The forms in the corpus of the lemmas that the word can mean."""
        cases = (self.lemma(word, typed) for typed in (word, word.title()))
        return sorted({form for lemma in cases for form in lemma.forms})

    def of_lemma(self, word: str, typed: str) -> Headword:
        lemma = self.lemma(word, typed)
        partial = lemma.name if lemma.is_partial else None
        return Headword(lemma.name, lemma.forms, partial, lemma.name)

    def named(self, headword: str) -> Headword:
        """A stored inventory's headword. Its `targets` are empty if the corpus has lost it."""
        if " " in headword:
            return Headword(headword, [headword])
        return replace(self.of_lemma(headword, headword), name=headword)

    def name_for(self, word: str, typed: str) -> str:
        """The headword under which a word's senses are kept. It is quick for a whole dictionary."""
        tokenizer = self._calls.reader.tokenizer
        if " " in word or (word in self._all(_LEMMAS) and tokenizer.language not in CAPITAL_NOUNS):
            return word
        is_known = self.occurring([word, tokenizer.lemma(typed)])
        return self.lemma(word, typed).name if is_known else tokenizer.lemma(typed)

    def occurring(self, headwords: Iterable[str]) -> list[str]:
        """Those that the corpus has some form of."""
        headwords = list(headwords)
        lemmas, forms = self._all(_LEMMAS), self._all(_FORMS)
        phrases = self._cache.of_text("phrases", dict[str, bool])
        possible = (each for each in headwords if " " in each and forms.issuperset(each.split()))
        if new := [phrase for phrase in possible if phrase not in phrases]:
            rows = self._database.rows("SELECT DISTINCT _target FROM _occurrences(?)", [new])
            phrases |= dict.fromkeys(new, False) | {phrase: True for (phrase,) in rows}
        return [
            each
            for each in headwords
            if each in forms or phrases.get(each) or not lemmas.isdisjoint(spellings(each))
        ]

    def _all(self, sql: str) -> set[str]:
        self._database.load(*TEXT)
        return self._cache.of_text(sql, lambda: {word for (word,) in self._database.rows(sql)})

    def owner(self, headword: Headword) -> Headword:
        """The lemma whose inventory has the senses of a form. A lemma or a phrase has its own."""
        word = headword.name
        if headword.lemma or " " in word:
            return headword
        found = self.of_lemma(word, headword.typed or word)
        if word not in found.targets:  # tags give all its lines to other lemmas
            self._database.load(*TEXT)
            usual = self._database.value(_USUAL_LEMMA, [word]) or word
            found = self.of_lemma(usual, usual)
        return found if set(headword.targets) <= set(found.targets) else headword
