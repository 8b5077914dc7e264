"""How a word is shown to the encoder, so that the way it is written tells it nothing."""

import re
import unicodedata
from functools import lru_cache

from parvec.models.masked.pieces import Pieces
from parvec.text.lemmas import lemma_as, lemma_by_case


def uninflected(word: str, language: str) -> str:
    """The word's lemma, in today's spelling. The adapters learnt to see past English endings alone."""
    if language == "en":
        return word
    return lemma_by_case(word, language) or lemma_as(word.lower(), None, language)


def neutral_text(text: str, pieces: Pieces) -> str:
    """Every word is respelt, so that the text is the same whichever of them is asked about."""
    return re.sub(r"\w+", lambda word: neutral_spelling(word[0], pieces), text)


def as_opening(text: str) -> str:
    """With a capital first, as a sentence is written and as the language model reads it."""
    return re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)


@lru_cache(maxsize=50_000)
def neutral_spelling(word: str, pieces: Pieces) -> str:
    """The same for "State", "STATE" and "state", and for a long s and a round one.

    It is in lower case, unless the model knows the word better with a capital, as German nouns.
    So too with "ss" for "ß".
    """
    small = unicodedata.normalize("NFKC", word).lower()
    spellings = (case for each in (small, small.casefold()) for case in (each, each.capitalize()))
    return min(spellings, key=lambda spelling: len(pieces.of(spelling)))


def as_sentence(text: str) -> str:
    """With a full stop, since a model reads the very end of its input in a way of its own."""
    text = text.rstrip()
    return f"{text}." if text[-1:].isalnum() else text


def definition_text(word: str, definition: str) -> str:
    """A definition is read as a sentence that starts with its word."""
    return f"{word}: {definition}"
