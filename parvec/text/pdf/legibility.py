"""Tells text from what a PDF gives if its fonts do not say which letters their glyphs are."""

import re
import unicodedata

from parvec.text.languages import identify

_FEWEST = 30  # characters in longer words; a page with fewer is not judged
_FEWEST_LATIN = 150
_LEAST_VOWELS = 0.22  # of Latin letters; languages have from about 30 to 60%
_MOST_ACCENTED = 0.7
_SURE = 0.95  # the probability that text with fewer vowels is in a language all the same
_STRAY_CAPITAL = re.compile(r"[a-z][A-Z]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd-\uffff]")
# Word stretches Arabic with a stroke, to which a faulty font gives a letter, as it does to others.
_STRETCHED = re.compile(r"([ء-غف-ي])\1\1")
_MOST_STRETCHED, _FEWEST_STRETCHED = 0.1, 5
_LATIN = re.compile("[A-Za-zÀ-ÖØ-öø-ɏ]{3,}")


def is_legible(text: str) -> bool:
    words = [word for word in text.split() if len(word) > 3 and not word.isdecimal()]
    if (length := sum(map(len, words))) < _FEWEST:
        return True
    if 2 * sum(len(word) for word in words if _is_garbled(word)) > length:
        return False
    stretched = sum(_STRETCHED.search(word) is not None for word in words)
    if stretched > max(_MOST_STRETCHED * len(words), _FEWEST_STRETCHED):
        return False
    # Letters may all have been taken for other letters.
    latin = "".join(_LATIN.findall(text))
    if len(latin) < max(_FEWEST_LATIN, length / 2):
        return True
    vowels = sum(letter in "aeiouyæøœıə" for letter in unicodedata.normalize("NFD", latin.lower()))
    accented = sum(not letter.isascii() for letter in latin)
    if accented > _MOST_ACCENTED * len(latin):
        return False
    return vowels > _LEAST_VOWELS * len(latin) or identify(text[:1_000]).probability > _SURE


def _is_garbled(word: str) -> bool:
    if word.isalpha() and word[1:].islower():
        return False
    unprintable = len(_UNPRINTABLE.findall(word))
    signs = sum(unicodedata.category(letter) in ("Sm", "So", "Sk", "Sc", "Cn") for letter in word)
    is_of_letters = 3 * sum(map(str.isalpha, word)) > len(word)
    odd = 2 * unprintable + is_of_letters * (signs + len(_STRAY_CAPITAL.findall(word)))
    return odd >= max(2, 0.2 * len(word))


def printable(text: str) -> str:
    """A glyph that stands for no letter, such as a bullet from a font of symbols, is left out."""
    return _UNPRINTABLE.sub("", text)
