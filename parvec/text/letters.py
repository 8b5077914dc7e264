"""Letters that printers shape in several ways, and the plain letters that they count as."""

import re
import unicodedata

# Long s, Dutch ij, and the ligatures and positional shapes of Latin, Armenian, Hebrew and Arabic.
_SHAPES = re.compile("[ſẛĲĳ\ufb00-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")
_SIGMA = re.compile("[σςϲϹ]")
_FINAL_SIGMA = re.compile(r"(?<=[^\W\d_])σ(?![^\W\d_])")
_ONE_SIGMA = str.maketrans("ςϲϹ", "σσΣ")


def plain_letters(word: str) -> str:
    """Any sigma becomes the one that its place calls for, so that dictionaries know the word."""
    word = _SHAPES.sub(lambda shape: unicodedata.normalize("NFKC", shape[0]), word)
    if _SIGMA.search(word):
        word = _FINAL_SIGMA.sub("ς", word.translate(_ONE_SIGMA))
    return word
