"""simplemma's dictionaries, which give each form one lemma."""

from collections.abc import Mapping
from functools import cache

# The dictionaries that go by another code than their language's.
_CODES = dict.fromkeys(("bs", "cnr", "hr", "sr"), "hbs") | {"no": "nb", "fil": "tl"}


@cache
def entries(language: str) -> Mapping[str, str]:
    """Forms, in their own case, and their lemmas. It is empty for a language that has none."""
    from simplemma.strategies import DEFAULT_DICTIONARY_FACTORY

    try:
        return DEFAULT_DICTIONARY_FACTORY.get_dictionary(_CODES.get(language, language))
    except ValueError:
        return {}


def is_listed(word: str, language: str) -> bool:
    """Small or with a capital."""
    listed = entries(language)
    return word in listed or word.lower() in listed or word.capitalize() in listed


def looked_up(word: str, language: str) -> str:
    """The lemma of a form. For one that is not listed, simplemma has a few rules."""
    import simplemma

    if not (word and entries(language)):
        return word
    return simplemma.lemmatize(word, lang=_CODES.get(language, language))
