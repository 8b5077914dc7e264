"""Letters that printers shape in several ways, and the plain letters that they count as."""

import re
import unicodedata

# Long s, Dutch ij, and the ligatures and positional shapes of Latin, Armenian, Hebrew and Arabic.
_SHAPES = re.compile("[ſẛĲĳ\ufb00-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")
_SIGMA = re.compile("[σςϲϹ]")
_FINAL_SIGMA = re.compile(r"(?<=[^\W\d_])σ(?![^\W\d_])")
_ONE_SIGMA = str.maketrans("ςϲϹ", "σσΣ")
# Thai, Lao, Burmese and Khmer; Chinese and Japanese, with their punctuation.
UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f]"
)
_POINTS = re.compile(
    "[\\u0640\\u064b-\\u0652\\u0670\\u06d6-\\u06ed"  # Arabic: tatweel, vowels, Quranic signs
    "\\u0591-\\u05bd\\u05bf\\u05c1\\u05c2\\u05c4\\u05c5\\u05c7]"  # Hebrew: accents and points
    "|(?i:(?<=[аеёиоуыэюяіїє]))\\u0301"  # Cyrillic: stress
)


def plain_letters(word: str) -> str:
    """Any sigma becomes the one that its place calls for, so that dictionaries know the word."""
    word = _SHAPES.sub(lambda shape: unicodedata.normalize("NFKC", shape[0]), word)
    if _SIGMA.search(word):
        word = _FINAL_SIGMA.sub("ς", word.translate(_ONE_SIGMA))
    return word


def is_unspaced(letter: str) -> bool:
    """Whether its script has no spaces between words, so that a line may end within one."""
    return letter >= "\u0e00" and re.match(UNSPACED, letter) is not None


def is_hangul(letter: str) -> bool:
    return "가" <= letter <= "힣"


def unpointed(word: str) -> str:
    """Without the marks that only help a reader to pronounce it, and that most text leaves out."""
    return _POINTS.sub("", word)


def unpointed_regex(regex: str) -> str:
    """A mark goes with the sign that repeats it. A class in brackets stays as it is."""
    return re.sub(rf"(\[[^\]]*\])|(?:{_POINTS.pattern})[?*+]?", r"\1", regex)


def with_umlauts(word: str) -> str:
    """Black letter has a small e above the vowel, and a second shape of r."""
    return word.replace("\u0364", "\u0308").replace("ꝛ", "r")
