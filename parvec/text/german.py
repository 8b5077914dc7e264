"""The forms of German words that no dictionary lists in full: participles and compounds."""

import re
from collections.abc import Callable, Iterator

from parvec.text.dictionary import entries, is_listed

_DECLINED = re.compile(r"(.+?(?:t|n|nd))(?:er|e?st)?e[mnrs]?")
_UNSTRESSED = "be|emp|ent|er|ge|miss|miß|ver|zer|durch|hinter|über|um|unter|voll|wider|wieder"
_HAS_PREFIX = re.compile(rf".*?(?:{_UNSTRESSED}).{{3}}|.+iert$")
_IRREGULAR = ("en", "tan", "andt", "annt", "acht", "usst")  # participles' endings
_SHORTEST_PART = 4  # letters, at the end of a compound; its start may have one fewer
_LONGEST = 60
_LOOKS_OLD = re.compile("th|c(?![hk])|y|ß|ss|ir[teu]|ai|dt|^[aou]e")
_LINKS = ("", "s", "es", "n", "en", "er", "e")


def verb_of(form: str) -> str | None:
    """The verb of a participle, whether or not it is declined as an adjective."""
    if _is_verb(lemma := entries("de").get(form, "")):
        return lemma  # "gehörte" is of "gehören", not of "hören"
    noun = None if lemma else entries("de").get(form.capitalize())
    if noun and not adjective_of(form, noun):
        return None  # "gebete" is of "Gebet", not of "geben"
    return next(filter(None, map(_verb, _stems(form))), None)


def adjective_of(form: str, noun: str) -> str | None:
    """The participle of which the dictionary has a form only as a noun: "die Abgebaute"."""
    stems = (stem for stem in _stems(form.lower()) if stem != form.lower())
    return next(
        (s for s in stems if noun.lower() in (f"{s}e", f"{s}er", f"{s}es") and _verb(s)), None
    )


def _stems(form: str) -> Iterator[str]:
    yield form
    if plain := re.fullmatch(r"(.+)e[mnrs]?", form):
        yield plain[1]
    if compared := _DECLINED.fullmatch(form):
        yield compared[1]


def _verb(participle: str) -> str | None:
    listed = entries("de")
    if participle.endswith("nd"):  # "abbauend", and "abzubauend"
        infinitive = participle[:-1]
        lemma = listed.get(infinitive, "")
        return _if_verb(lemma) if lemma in (infinitive, infinitive.replace("zu", "", 1)) else None
    if not _HAS_PREFIX.match(participle):
        return None
    if participle.endswith(_IRREGULAR) and (verb := _if_verb(listed.get(participle, ""))):
        return verb
    # The dictionary may have it as an adjective only, but the past tense shows its verb.
    for stem in (participle, *_without_ge(participle)):
        if stem.endswith("t"):
            found = (listed.get(f"{stem}e", ""), listed.get(participle, ""))
            verbs = [verb for verb in found if verb in (f"{stem[:-1]}en", f"{stem[:-1]}n")]
        elif stem.endswith("en") and listed.get(participle) == participle:
            pasts = (stem[:-2], stem[:-2].replace("ss", "ß"))  # "zerriss" of "zerrissen"
            verbs = [listed[past] for past in pasts if listed.get(past, stem) != stem] or [stem]
        else:
            verbs = []
        if verb := next(filter(_is_verb, verbs), None):
            return verb
    return None


def _if_verb(lemma: str) -> str | None:
    return lemma if _is_verb(lemma) else None


def _without_ge(participle: str) -> Iterator[str]:
    return (
        participle[: ge.start()] + participle[ge.end() :] for ge in re.finditer("ge", participle)
    )


def _is_verb(lemma: str) -> bool:
    """Whether this is an infinitive, which the dictionary shows by having its present tense."""
    if not (lemma.islower() and lemma.endswith("n")):
        return False
    stem = lemma.removesuffix("n").removesuffix("e")
    listed = entries("de")
    return any(listed.get(stem + ending) == lemma for ending in ("t", "et", "st", "est", "te"))


def last_part(word: str, modern: Callable[[str], str]) -> tuple[str, str]:
    """A compound's start, and the listed word that it ends in, both in their `modern` spelling.

    The start is empty for a word that is no compound of listed words.
    """
    if not word.isalpha() or len(word) > _LONGEST or word.endswith(("elchen", "lein")):
        return "", word
    small = word.lower()

    def respelt(part: str) -> str:
        return modern(part) if _LOOKS_OLD.search(part) else part

    for cut in range(_SHORTEST_PART - 1, len(word) - _SHORTEST_PART + 1):
        if (start := _start(small[:cut], respelt)) and is_listed(
            last := respelt(small[cut:]), "de"
        ):
            return start, last
    return "", word


def _start(letters: str, modern: Callable[[str], str]) -> str | None:
    for link in filter(letters.endswith, _LINKS):
        stem = letters.removesuffix(link)
        if len(stem) >= _SHORTEST_PART - 1 and is_listed(stem := modern(stem), "de"):
            return stem + link
    return None


def joined(start: str, small: str, capital: str) -> tuple[str, str]:
    """A compound's lemmas, from those of its last part when written small and with a capital."""
    if _is_verb(small) and capital[0].isupper() and start.capitalize() in entries("de"):
        small = capital  # after a noun, as in "Gartenwand", it is no form of "winden"

    def whole(lemma: str) -> str:
        return (start.capitalize() if lemma[0].isupper() else start) + lemma.lower()

    return whole(small), whole(capital)
