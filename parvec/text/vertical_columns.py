"""Which columns of a vertical file hold the word, its tag and its lemma."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from parvec.progress import log
from parvec.text.files import Source
from parvec.text.tagged import Word, word_of

_USUAL = ("word", "pos", "lemma")
# The names of each column, the preferred one first.
_WORD = ("word", "form", "token")
_TAG = ("pos", "upos", "tag", "xpos", "msd")
_LEMMA = ("lemma", "baseform", "lempos")
_SPACING = ("spaces", "misc")
_LEMPOS = re.compile(r"(.+)-[a-z]")  # Sketch Engine's lemma with a letter for its class: coach-n


@dataclass(frozen=True)
class Columns:
    word: int
    tag: int | None
    lemma: int | None
    spacing: int | None
    has_lempos: bool

    def word_in(self, cells: list[str]) -> Word:
        lemma = _cell(cells, self.lemma)
        if self.has_lempos and (suffixed := _LEMPOS.fullmatch(lemma)):
            lemma = suffixed[1]
        return word_of(_cell(cells, self.word), lemma, _cell(cells, self.tag))

    def is_glued(self, cells: list[str]) -> bool:
        return "SpaceAfter=No" in _cell(cells, self.spacing)


def columns_of(names: Sequence[str] | None, sample: list[list[str]], source: Source) -> Columns:
    """`names` are the user's or the file's own, if any; `sample` is the cells of the first tokens."""
    names = [name.strip(" /").lower() for name in names or _guessed(sample, source)]
    word, tag, lemma, spacing = (
        next((names.index(name) for name in known if name in names), None)
        for known in (_WORD, _TAG, _LEMMA, _SPACING)
    )
    if word is None:
        raise source.error(
            f'none of the columns ({", ".join(names)}) is "word"',
            hint="name them in order, as in --columns word,lemma,pos",
        )
    pairs = [(_cell(cells, word), _cell(cells, lemma)) for cells in sample]
    is_named_lempos = lemma is not None and names[lemma] == "lempos"
    return Columns(word, tag, lemma, spacing, is_named_lempos or _are_lempos(pairs))


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def _are_lempos(pairs: list[tuple[str, str]]) -> bool:
    """Whether most words' lemmas have a suffix that the words lack, unlike "vitamin-c"."""
    suffixed = [
        bool(_LEMPOS.fullmatch(lemma)) and not word.lower().endswith(lemma[-2:])
        for word, lemma in pairs
        if word[:1].isalpha() and lemma[:1].isalpha()
    ]
    return sum(suffixed) > len(suffixed) / 2


def _guessed(sample: list[list[str]], source: Source) -> Sequence[str]:
    """The usual order, unless the second column is plainly not one of tags."""
    words = [cells for cells in sample if cells[0][:2].isalpha() and len(cells[0]) > 1]

    def is_like_the_words(column: int) -> bool:
        alike = sum(_cell(cells, column)[:2].lower() == cells[0][:2].lower() for cells in words)
        return alike > len(words) / 2

    if not is_like_the_words(1):
        return _USUAL
    # Normalised forms may come before the lemmas.
    names = ["word", "norm", "lemma", "pos"] if is_like_the_words(2) else ["word", "lemma", "pos"]
    log.warning(
        "%s: the second column is not tags, so the columns were read as %s; "
        "if that is wrong, give --columns",
        source.name,
        ",".join(names),
    )
    return names
