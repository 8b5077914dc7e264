"""Words that a line's end breaks in two.

A reader leaves a line feed after such a hyphen, as in "govern-\\nment", and nowhere else in a
passage. Once all text is read, the corpus's own words say whether the hyphen belongs to the word.
"""

import re
from collections.abc import Iterable, Mapping

import polars as pl

from parvec.text.lemmas import in_dictionary
from parvec.text.letters import plain_letters

HYPHENS = "-‐⸗¬\xad"
_RUN = r"[\p{L}\p{M}\p{N}]+"
_HYPHEN = "[-‐‑⸗]"
# These two never belong to a word: the soft hyphen, and the sign that OCR puts in its place.
_ONLY_BREAKS = "[¬\xad]\n"
_SHAPED = "ſẛĳﬀﬁﬂﬃﬄﬅﬆϲ"
_FOLDS = {shape: plain_letters(shape) for shape in _SHAPED} | dict.fromkeys("‐‑⸗", "-")
_FOLDS |= {"ς": "σ", "\xad": ""}
# Before these a hyphen stands for the rest of a word: "pre- and post-war".
_CONJUNCTIONS = {
    "en": ("and", "or", "nor"),
    "de": ("und", "oder", "bzw", "sowie"),
    "nl": ("en", "of"),
    "sv": ("och", "eller"),
    "fi": ("ja", "tai"),
    "fr": ("et", "ou"),
} | dict.fromkeys(("da", "no", "nb", "nn"), ("og", "eller"))


def broken_words(texts: pl.Series) -> pl.Series:
    """Each break that the texts have, with the letters on both sides."""
    stretches = texts.filter(texts.str.contains("\n", literal=True))
    return stretches.str.extract_all(rf"{_RUN}{_HYPHEN}\n{_RUN}").explode().drop_nulls().unique()


def spellings(broken: pl.Series) -> pl.DataFrame:
    """The two ways in which each broken word may be spelt within a line."""
    hyphenated = _folded(broken).str.replace("\n", "", literal=True)
    joined = hyphenated.str.replace("-", "", literal=True)
    return pl.DataFrame({"broken": broken, "joined": joined, "hyphenated": hyphenated})


def stretch_counts(texts: pl.Series) -> pl.DataFrame:
    """Each unbroken stretch between spaces, as a `word` with its `count`."""
    counts = texts.str.split(" ").explode().rename("word").value_counts()
    return counts.filter(~pl.col("word").str.contains("\n", literal=True))


def count_spellings(words: pl.DataFrame, spelt: pl.DataFrame) -> dict[str, int]:
    """How often each spelling occurs in `words`, which may be compounds and have punctuation."""
    folded = words.select("count", word=_folded(words["word"]))
    runs = folded.with_columns(pl.col("word").str.extract_all(_RUN))
    compounds = folded.filter(pl.col("word").str.contains("-", literal=True))
    pairs = compounds.with_columns(pl.col("word").str.extract_all(f"{_RUN}-{_RUN}"))
    wanted = pl.concat([spelt["joined"], spelt["hyphenated"]]).implode()
    found = pl.concat([runs, pairs]).explode("word").filter(pl.col("word").is_in(wanted))
    return dict(found.group_by("word").agg(pl.col("count").sum()).iter_rows())


def choose_spellings(
    spelt: Iterable[tuple[str, str, str]], counts: Mapping[str, int], language: str
) -> dict[str, str]:
    """What each broken word is to become."""
    chosen = {}
    for broken, joined, hyphenated in spelt:
        first, second = hyphenated.split("-")
        whole, apart = counts.get(joined, 0), counts.get(hyphenated, 0)
        if not (first[-1].isdigit() or second[0].isdigit()) and (
            whole >= apart if whole or apart else _is_one_word(first, second, language)
        ):
            chosen[broken] = re.sub(".\n", "", broken)
        elif not apart and second in _CONJUNCTIONS.get(language, ()):
            chosen[broken] = broken.replace("\n", " ")
        else:
            chosen[broken] = broken.replace("⸗", "-").replace("\n", "")
    return chosen


def _is_one_word(first: str, second: str, language: str) -> bool:
    """For a word that the corpus has nowhere else: the dictionary has it, but not both halves."""
    return in_dictionary(plain_letters(first + second), language) and not (
        in_dictionary(first, language) and in_dictionary(second, language)
    )


def mended(texts: pl.Series, chosen: Mapping[str, str]) -> pl.Series:
    # The longest first, so that no break is taken for a shorter one that it begins with.
    broken = sorted(chosen, key=len, reverse=True)
    if broken:
        texts = texts.str.replace_many(broken, [chosen[word] for word in broken], leftmost=True)
    return texts.str.replace_all(_ONLY_BREAKS, "").str.replace_all("\n", " ", literal=True)


def _folded(words: pl.Series) -> pl.Series:
    return words.str.to_lowercase().str.replace_many(_FOLDS)
