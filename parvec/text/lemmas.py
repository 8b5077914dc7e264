"""Dictionary forms of words: lemminflect for English, simplemma for other languages."""

import sys
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial
from importlib import import_module
from importlib.abc import MetaPathFinder
from typing import Any

from parvec.text import german, spanish
from parvec.text.dictionary import is_listed, looked_up
from parvec.text.old_spellings import modern_spelling

CAPITAL_NOUNS = ("de", "lb")  # the languages that write every noun with a capital
_PLURAL_ENDINGS = {"es": ("s", "es"), "pt": ("s", "es"), "ca": ("s",), "fr": ("s",)}


class _WithoutSpacy(MetaPathFinder):
    def find_spec(self, fullname: str, *_: Any, **__: Any) -> None:
        if fullname == "spacy":
            raise ImportError(fullname)


@cache
def _lemminflect() -> Any:
    """It would import spaCy, and so torch, wherever they are installed: seconds, for nothing."""
    sys.meta_path.insert(0, finder := _WithoutSpacy())
    try:
        return import_module("lemminflect")
    finally:
        sys.meta_path.remove(finder)


def choose_lemmas(words: Sequence[str], counts: Mapping[str, int], language: str) -> list[str]:
    """One lemma for each word, whatever its part of speech and its case.

    Where there are several, the one whose other forms the corpus uses most wins: "left" goes
    with "leave" and "leaving", but "number" with "numbers" and not with "numb".
    """

    def evidence(word: str, lemma: str) -> tuple[int, bool]:
        forms = inflections(lemma, None, language) - {word}
        return sum(counts.get(form, 0) for form in forms), lemma == word

    lemmas = []
    for word in words:
        options = _first_lemmas(word, language)
        lemmas.append(max(options, key=lambda o: evidence(word, o)) if options[1:] else options[0])
    return lemmas


def _first_lemmas(word: str, language: str) -> list[str]:
    if language != "en":
        lemmas = _readings(word, language)
        return [lemma.lower() for lemma in lemmas] if word.islower() else lemmas
    return sorted({some[0] for some in _english_lemmas(word)}) or [word]


@lru_cache(maxsize=1 << 18)
def _english_lemmas(word: str) -> list[tuple[str, ...]]:
    """For each part of speech that the word can have, its lemmas, the likeliest first."""
    listed = _lemminflect().getAllLemmas
    if word.isalpha() and (found := listed(word)):
        return list(found.values())
    modern = modern_spelling(word, "en", lambda proposed: bool(listed(proposed)))
    if modern == word or not modern.isalpha():
        return []
    return list(listed(modern, "VERB" if word.endswith("th") else None).values())


def all_lemmas(word: str, language: str) -> list[str]:
    """Every lemma that a word can have, where neither a tag nor its case says which."""
    if language == "en":
        return sorted({lemma for some in _english_lemmas(word) for lemma in some}) or [word]
    found = _readings(word, language)
    verb = german.verb_of(_modern(word, language).lower()) if language == "de" else None
    return [*found, verb] if verb and verb not in found else found


def _readings(word: str, language: str) -> list[str]:
    if language in CAPITAL_NOUNS:
        found = list(_in_both_cases(word, language))
    else:
        found = [_looked_up(word, language)]
        if language == "es":
            found = spanish.readings(_modern(word, language), found[0])
        found += _singulars(word, language)
    if word.islower():
        found = [lemma if needs_capital(lemma, language) else lemma.lower() for lemma in found]
    return list(dict.fromkeys(found))


def _singulars(word: str, language: str) -> list[str]:
    """The dictionary gives a form one lemma, so a verb can hide a plural: "flores" of "flor"."""
    if not _looked_up(word, language).endswith(("r", "re")):
        return []
    stems = (word.removesuffix(end) for end in _PLURAL_ENDINGS.get(language, ()))
    return [
        stem
        for stem in stems
        if 2 < len(stem) < len(word)
        and is_listed(stem, language)
        and _looked_up(stem, language) == stem
    ]


def lemma_by_case(form: str, language: str) -> str | None:
    """The lemma of a form, as it is written within a sentence, if its case is what decides:
    "Schloß" is a castle, and "schloß" is of "schließen".
    """
    if language not in CAPITAL_NOUNS or (form.isupper() and form[1:]):
        return None
    small, capital = _in_both_cases(form, language)
    if small == capital:
        return None
    if form[0].isupper():
        return capital
    # An occurrence has one lemma, and "abgebaute" counts for both "abgebaut" and "abbauen".
    is_participle = language == "de" and small == german.adjective_of(_modern(form, "de"), capital)
    return None if is_participle else small


def listed_noun(form: str, language: str) -> str | None:
    """The lemma of a form that is known to be a noun, where the dictionary tells those apart."""
    if language not in CAPITAL_NOUNS or not is_listed(form.title(), language):
        return None
    lemma = _in_both_cases(form, language)[1]
    return lemma if lemma[0].isupper() else None


@lru_cache(maxsize=1 << 18)
def needs_capital(lemma: str, language: str) -> bool:
    """Whether only its capital tells this lemma from another, as with "Leben" and "leben"."""
    return (
        language in CAPITAL_NOUNS
        and lemma.istitle()
        and _in_both_cases(lemma, language) == (lemma.lower(), lemma)
    )


@lru_cache(maxsize=1 << 18)
def _in_both_cases(word: str, language: str) -> tuple[str, str]:
    """A word's lemma if it is written small, and if with a capital."""
    word = _modern(word.capitalize() if word.isupper() else word, language)
    start = ""
    if language == "de" and not is_listed(word, language):
        start, word = german.last_part(word, partial(_modern, language=language))
    small, capital = word[:1].lower() + word[1:], word[:1].upper() + word[1:]
    if is_listed(word, language):
        small, capital = looked_up(small, language), looked_up(capital, language)
    else:
        small = capital = looked_up(word, language)
    if language == "de" and small[:1].isupper():
        small = german.adjective_of(word, small) or small
    return german.joined(start, small, capital) if start else (small, capital)


@lru_cache(maxsize=1 << 18)
def lemma_as(word: str, pos: str | None, language: str) -> str:
    """The lemma of a word taken as a NOUN, VERB, ADJ or ADV; the word itself if it is not one."""
    if language != "en":
        return _other_lemma(word, language)
    found = _lemminflect().getAllLemmas(word)
    lemmas = found.get(pos, ()) if pos else [lemma for some in found.values() for lemma in some]
    return str(lemmas[0]) if lemmas else word


@lru_cache(maxsize=1 << 16)
def inflections(lemma: str, pos: str | None, language: str) -> frozenset[str]:
    """The forms of a lemma that the dictionary can generate; for English only."""
    if language != "en":
        return frozenset([lemma])
    found = _lemminflect().getAllInflections(lemma, pos)
    return frozenset([lemma, *(form for some in found.values() for form in some)])


def _looked_up(word: str, language: str) -> str:
    lemma = looked_up(word, language)
    is_found = lemma != word and is_listed(lemma, language)
    return lemma if is_found else looked_up(_modern(word, language), language)


@lru_cache(maxsize=1 << 18)
def _modern(word: str, language: str) -> str:
    return modern_spelling(word, language, partial(is_listed, language=language))


def _other_lemma(word: str, language: str) -> str:
    lemma = _looked_up(word, language)
    return lemma.lower() if word.islower() else lemma


def are_forms(word: str, other: str, language: str) -> bool:
    """Whether two words can be forms of one lemma."""
    return word == other or bool(
        _possible_lemmas(word, language) & _possible_lemmas(other, language)
    )


def _possible_lemmas(word: str, language: str) -> set[str]:
    return {word, *map(str.lower, all_lemmas(word.lower(), language))}


def in_dictionary(word: str, language: str) -> bool:
    """Whether this is a word of the language. Dictionaries list many short abbreviations, which
    look just like the start of a longer word, so these do not count.
    """
    if language == "en" and _lemminflect().getAllLemmas(word.lower()):
        return True
    return len(word) > 4 and is_listed(word, language)


def lacks_capital(word: str, language: str) -> bool:
    """Whether a word is written small, and the dictionary has it only with a capital."""
    return word[0].islower() and looked_up(word, language)[0].isupper()


def inflected_like(lemma: str, model: str, pos: str | None, language: str) -> str:
    """A lemma in the form that the word `model` has; for English only."""
    if language != "en" or pos is None:
        return lemma
    tags = _lemminflect().getAllInflections(lemma_as(model, pos, language), pos)
    forms = _lemminflect().getAllInflections(lemma, pos)
    return (
        str(next((forms[tag][0] for tag in tags if model in tags[tag] and tag in forms), lemma))
        if model != lemma_as(model, pos, language)
        else lemma
    )
