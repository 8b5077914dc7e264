"""How a word is shown to the encoder, so that the way it is written tells it nothing."""

import unicodedata

from parvec.models.masked.pieces import Pieces


def neutral_spelling(word: str, pieces: Pieces) -> str:
    """The same for "State", "STATE" and "state", and for a long s and a round one.

    It is in lower case, unless the model knows the word better with a capital, as German nouns.
    """
    small = unicodedata.normalize("NFKC", word).lower()
    return min(small, small.capitalize(), key=lambda spelling: len(pieces.of(spelling)))


def as_sentence(text: str) -> str:
    """With a full stop, since a model reads the very end of its input in a way of its own."""
    text = text.rstrip()
    return f"{text}." if text[-1:].isalnum() else text


def definition_text(word: str, definition: str) -> str:
    """A definition is read as a sentence that starts with its word."""
    return f"{word}: {definition}"
