"""Languages: their codes and names, and which of them a text is in."""

import re
from collections import Counter
from functools import cache
from typing import Any, NamedTuple

from parvec.errors import UsageError

USUAL_LANGUAGE = "en"  # of a text that is too short to tell
_NO_LANGUAGE = "zxx"  # numbers, markup and the like
_FOR_LOCAL_USE = "q[a-t][a-z]"
_ENOUGH = 600  # characters
LIKELY = 0.4
# A few sentences do not tell these from the language that they are listed with.
_RELATIVES = dict.fromkeys(("bs", "sr", "cnr", "hbs"), "hr") | {
    "nb": "no",
    "nn": "no",
    "ms": "id",
    "fil": "tl",
    "hbo": "he",
    "pcm": "en",
}


class Guess(NamedTuple):
    language: str
    probability: float  # of that language or a close relative


def language_code(given: str) -> str:
    """The shortest ISO 639 code for "de", "deu", "ger", "de-AT" or "German"."""
    from iso639 import Lang
    from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

    first = re.split("[-_]", given.strip())[0].lower()
    if re.fullmatch(_FOR_LOCAL_USE, first):
        return first
    try:
        language = Lang(first if len(first) <= 3 else first.title())
    except DeprecatedLanguageValue as error:
        return language_code(error.change_to or {"sh": "hbs", "mo": "ro"}.get(first, "und"))
    except InvalidLanguageValue:
        raise UsageError(
            f'"{given}" is not a language code',
            "give its ISO 639 code, such as en or deu, or und for a language that has none",
        ) from None
    wider = language.macro()  # Arabic, for Standard Arabic
    return language.pt1 or (wider and wider.pt1) or language.pt3 or first


def language_name(code: str) -> str:
    """As in "German (de)"."""
    from iso639 import Lang
    from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

    try:
        return f"{Lang(code).name.partition(' (')[0]} ({code})"
    except (InvalidLanguageValue, DeprecatedLanguageValue):
        return code


def kin(language: str) -> str:
    """One code for a language and its close relatives."""
    return _RELATIVES.get(language, language)


def can_be_identified(language: str) -> bool:
    return kin(language) in map(kin, _codes().values())


def identify(text: str) -> Guess:
    ranked = _identifier().rank(text)[:5]
    best = _codes()[ranked[0][0]]
    by_kin = Counter[str]()
    for label, probability in ranked:
        by_kin[kin(_codes()[label])] += probability
    return Guess(best, 0.0 if best == _NO_LANGUAGE else by_kin[kin(best)])


def language_of(text: str) -> str:
    """For a reader that must split sentences before the corpus's language is known."""
    middle = max(len(text) - _ENOUGH, 0) // 2
    language, probability = identify(text[middle : middle + _ENOUGH])
    return language if probability >= LIKELY else USUAL_LANGUAGE


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _codes() -> dict[str, str]:
    return {label: language_code(label) for label in _identifier().labels}
