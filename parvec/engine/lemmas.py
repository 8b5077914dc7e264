"""Finds the forms that LEMMA stands for, and says which of their lines are in doubt."""

from dataclasses import dataclass
from typing import NamedTuple

from parvec.progress import some_of
from parvec.schema.scripts import TEXT
from parvec.store.database import Database
from parvec.text.lemmas import CAPITAL_NOUNS, all_lemmas, lemma_by_case, needs_capital
from parvec.text.tagger import pipeline_for
from parvec.text.tokens import Tokenizer

_DOUBTS_NAMED = 4
_STRAY = 50  # a noun that is written small less than once in so many times is no other word
# The corpus's own first, then the one that its other forms have as their lemma.
_USUAL_SPELLING = """SELECT _name FROM (SELECT unnest(?) AS _name) ORDER BY
    (SELECT coalesce(sum(_count), 0) FROM _words WHERE _word = lower(_name)) DESC,
    EXISTS (FROM _words WHERE list_contains(_lemmas, _name)) DESC, _name LIMIT 1"""


@dataclass(frozen=True)
class Lemma:
    name: str
    forms: list[str]
    is_partial: bool  # some lines of those forms are of other lemmas
    notes: list[str]


class _Lines(NamedTuple):
    """Of one form, as `_lines_of_forms` counts them."""

    form: str
    sure: int
    foreign: int
    open: int


def spellings(lemma: str) -> list[str]:
    """Those that are one lemma, as for the macro `_spellings`."""
    return list(dict.fromkeys([lemma, lemma.replace("ß", "ss"), lemma.replace("ss", "ß")]))


def find_lemma(database: Database, tokenizer: Tokenizer, word: str, typed: str) -> Lemma:
    database.load(*TEXT)
    name = _meant(database, tokenizer, word, typed)
    if spellings(name)[1:]:
        name = database.value(_USUAL_SPELLING, [spellings(name)])
    others = dict(database.rows("FROM _forms_of(?)", [name]))
    shared = _lines_of(database, name, [form for form in others if others[form]])
    lost = {lines.form for lines in shared if not (lines.sure or lines.open)}
    forms = [form for form in others if form not in lost]

    notes = [f"LEMMA {name}: {', '.join(forms)}"]
    if name.islower() and name.title() in others.get(name, ()):
        notes.append(f"the noun is LEMMA {name.title()}, with a capital")
    if doubts := sorted((lines for lines in shared if lines.open), key=lambda lines: -lines.open):
        named = [
            f'{d.open:,} of "{d.form}" (also LEMMA {" and ".join(others[d.form])})' for d in doubts
        ]
        notes.append(
            f"with no tags, some lines count for more than one lemma: "
            f"{some_of(named, _DOUBTS_NAMED)}; to tell them apart, run: {tagging_command(database)}"
        )
    if tokenizer.language in CAPITAL_NOUNS and _has_unread_case(database):
        notes.append("this store's lemmas ignore capitals; `parvec ingest --retrain` reads them")
    is_partial = any(lines.foreign for lines in shared if lines.form in forms)
    return Lemma(name, forms, is_partial, notes)


def _lines_of(database: Database, name: str, forms: list[str]) -> list[_Lines]:
    rows = database.rows("FROM _lines_of_forms(?, ?) ORDER BY 1", [name, forms]) if forms else []
    return [_Lines(*row) for row in rows]


def _meant(database: Database, tokenizer: Tokenizer, word: str, typed: str) -> str:
    """A capital asks for the noun, where there is one."""
    if typed.istitle() and (noun := lemma_by_case(typed, tokenizer.language)):
        for name in (tokenizer.lemma(typed), tokenizer.lemma(noun)):
            if database.value("SELECT _is_lemma(?)", [name]):
                return name
    if needs_capital(noun := word.title(), tokenizer.language):
        found = _lines_of(database, noun, [word])
        if any(lines.sure > _STRAY * (lines.foreign + 1) for lines in found):
            return noun
    # The corpus may lack the form that was typed, and have others of its lemma.
    for form in (word, *all_lemmas(word, tokenizer.language)):
        name = str(database.value("SELECT _as_lemma(?)", [form]))
        if database.rows("FROM _forms_of(?) LIMIT 1", [name]):
            return name
    return word


def _has_unread_case(database: Database) -> bool:
    return bool(database.rows("SELECT 1 FROM _spelt_words WHERE _count > 0 AND _is_unread LIMIT 1"))


def tagging_command(database: Database) -> str:
    return f"parvec ingest --tagger {pipeline_for(database.manifest.text.language)}"
