"""Dictionary forms of words: lemminflect for English, simplemma for other languages."""

from collections.abc import Mapping, Sequence
from functools import lru_cache


def choose_lemmas(words: Sequence[str], counts: Mapping[str, int], language: str) -> list[str]:
    """One lemma for each word, whatever its part of speech.

    Where English allows several, the one whose other forms the corpus uses most wins: "left" goes
    with "leave" and "leaving", but "number" with "numbers" and not with "numb".
    """
    if language != "en":
        return [_other_lemma(word, language) for word in words]
    import lemminflect

    def evidence(word: str, lemma: str) -> tuple[int, bool]:
        forms = {form for some in lemminflect.getAllInflections(lemma).values() for form in some}
        return sum(counts.get(form, 0) for form in (forms | {lemma}) - {word}), lemma == word

    lemmas = []
    for word in words:
        found = lemminflect.getAllLemmas(word) if word.isalpha() else {}
        options = sorted({some[0] for some in found.values()}) or [word]
        lemmas.append(max(options, key=lambda o: evidence(word, o)) if options[1:] else options[0])
    return lemmas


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


def _other_lemma(word: str, language: str) -> str:
    import simplemma

    try:
        lemma = simplemma.lemmatize(word, lang=language)
    except ValueError:  # a language that it has no dictionary for
        return word
    return lemma.lower() if word.islower() else lemma


def are_forms(word: str, other: str, language: str) -> bool:
    """Whether two words can be forms of one lemma."""
    return word == other or bool(
        _possible_lemmas(word, language) & _possible_lemmas(other, language)
    )


def _possible_lemmas(word: str, language: str) -> set[str]:
    parts = ("NOUN", "VERB", "ADJ", "ADV") if language == "en" else (None,)
    return {word, *(lemma_as(word.lower(), pos, language) for pos in parts)}


def in_dictionary(word: str, language: str) -> bool:
    """Whether this is a word of the language. Dictionaries list many short abbreviations, which
    look just like the start of a longer word, so these do not count.
    """
    if language == "en":
        import lemminflect

        if lemminflect.getAllLemmas(word.lower()):
            return True
    import simplemma

    try:
        return len(word) > 4 and simplemma.is_known(word, lang=language)
    except ValueError:
        return False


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
