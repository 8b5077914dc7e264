"""Dictionary forms of words: lemminflect for English, simplemma for other languages."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache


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
        return all_lemmas(word, language)
    return sorted({some[0] for some in _english_lemmas(word)}) or [word]


def _english_lemmas(word: str) -> list[tuple[str, ...]]:
    """For each part of speech that the word can have, its lemmas, the likeliest first."""
    import lemminflect

    return list(lemminflect.getAllLemmas(word).values()) if word.isalpha() else []


def all_lemmas(word: str, language: str) -> list[str]:
    """Every lemma that a word can have, where neither a tag nor its case says which."""
    if language == "en":
        return sorted({lemma for some in _english_lemmas(word) for lemma in some}) or [word]
    lemmas = _in_both_cases(word, language)
    return list(dict.fromkeys(lemma.lower() if word.islower() else lemma for lemma in lemmas))


def lemma_by_case(forms: Iterable[str], language: str) -> list[str | None]:
    """The lemma of each form, as it is written within a sentence, if its case is what decides:
    "Schloß" is a castle, and "schloß" is of "schließen".
    """

    def decided(form: str) -> str | None:
        small, capital = _in_both_cases(form, language)
        if small.lower() == capital.lower() or (form.isupper() and form[1:]):
            return None
        return capital if form[0].isupper() else small

    return [None if language == "en" else decided(form) for form in forms]


def is_noun_by_case(lemma: str, language: str) -> bool:
    """Whether two lemmas differ only in this one's capital, as "Leben" and "leben" do."""
    return (
        language != "en"
        and lemma[0].isupper()
        and _in_both_cases(lemma, language) == (lemma.lower(), lemma)
    )


@lru_cache(maxsize=1 << 18)
def _in_both_cases(word: str, language: str) -> tuple[str, str]:
    """A word's lemma if it is written small, and if with a capital."""
    rest = word[1:].lower() if word.isupper() else word[1:]
    small, capital = (
        _looked_up(first + rest, language) for first in (word[:1].lower(), word[:1].upper())
    )
    # A word that the dictionary lacks comes back as it went in.
    return (
        (small, capital)
        if capital != word[:1].upper() + rest or _is_listed(capital, language)
        else (small, small)
    )


@lru_cache(maxsize=1 << 18)
def lemma_as(word: str, pos: str | None, language: str) -> str:
    """The lemma of a word taken as a NOUN, VERB, ADJ or ADV; the word itself if it is not one."""
    if language != "en":
        return _other_lemma(word, language)
    import lemminflect

    found = lemminflect.getAllLemmas(word)
    lemmas = found.get(pos, ()) if pos else [lemma for some in found.values() for lemma in some]
    return str(lemmas[0]) if lemmas else word


@lru_cache(maxsize=1 << 16)
def inflections(lemma: str, pos: str | None, language: str) -> frozenset[str]:
    """The forms of a lemma that the dictionary can generate; for English only."""
    if language != "en":
        return frozenset([lemma])
    import lemminflect

    found = lemminflect.getAllInflections(lemma, pos)
    return frozenset([lemma, *(form for some in found.values() for form in some)])


def _looked_up(word: str, language: str) -> str:
    import simplemma

    try:
        return simplemma.lemmatize(word, lang=language)
    except ValueError:  # a language that it has no dictionary for
        return word


def _is_listed(word: str, language: str) -> bool:
    import simplemma

    try:
        return simplemma.is_known(word, lang=language)
    except ValueError:
        return False


def _other_lemma(word: str, language: str) -> str:
    lemma = _looked_up(word, language)
    return lemma.lower() if word.islower() else lemma


def are_forms(word: str, other: str, language: str) -> bool:
    """Whether two words can be forms of one lemma."""
    return word == other or bool(
        _possible_lemmas(word, language) & _possible_lemmas(other, language)
    )


def _possible_lemmas(word: str, language: str) -> set[str]:
    return {word, *all_lemmas(word.lower(), language)}


def in_dictionary(word: str, language: str) -> bool:
    """Whether this is a word of the language. Dictionaries list many short abbreviations, which
    look just like the start of a longer word, so these do not count.
    """
    if language == "en":
        import lemminflect

        if lemminflect.getAllLemmas(word.lower()):
            return True
    return len(word) > 4 and _is_listed(word, language)


def inflected_like(lemma: str, model: str, pos: str | None, language: str) -> str:
    """A lemma in the form that the word `model` has; for English only."""
    if language != "en" or pos is None:
        return lemma
    import lemminflect

    tags = lemminflect.getAllInflections(lemma_as(model, pos, language), pos)
    forms = lemminflect.getAllInflections(lemma, pos)
    return (
        str(next((forms[tag][0] for tag in tags if model in tags[tag] and tag in forms), lemma))
        if model != lemma_as(model, pos, language)
        else lemma
    )
