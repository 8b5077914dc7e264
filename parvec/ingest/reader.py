"""Reads typed words and sentences as a store's own text was read."""

import unicodedata
from functools import cached_property

import polars as pl

from parvec.errors import ParvecError
from parvec.models.corpus import tokenizer_of
from parvec.models.protocol import Slot
from parvec.schema.tables import MAX_PHRASE
from parvec.store.database import Database
from parvec.store.files import read_frame
from parvec.text.documents import Token
from parvec.text.slots import Place, find_place


class QueryReader:
    """Belongs to one commit. It runs no SQL, so functions that SQL calls can use it."""

    def __init__(self, database: Database) -> None:
        self._text = database.manifest.text
        self._words = database.path(database.manifest.of("words")[0])
        self.tokenizer = tokenizer_of(database.manifest)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(read_frame(self._words, ["word"])["word"])

    @cached_property
    def _occurring(self) -> pl.Series:
        return read_frame(self._words, ["word", "count"]).filter(pl.col("count") > 0)["word"]

    def split(self, text: str) -> list[Token]:
        return self.tokenizer.split(
            text, self._known.__contains__ if self._text.own_tokens else None
        )

    def target(self, typed: str) -> str:
        """A word, or a phrase with single spaces between its words."""
        words = [word for stretch in typed.split() for word in self._words_of(stretch)]
        if not words:
            raise ParvecError("the word is empty")
        if len(words) > MAX_PHRASE:
            raise ParvecError(f"a phrase has at most {MAX_PHRASE} words, not {len(words):,}")
        return " ".join(words)

    def targets(self, typed: str) -> list[str]:
        """The target, and the other way in which text that came tokenised may have it cut."""
        target = self.target(typed)
        if not self._text.own_tokens:
            return [target]
        cut = " ".join(part for word in target.split(" ") for part in self._parts_of(word))
        return [target, cut] if cut != target and cut.count(" ") < MAX_PHRASE else [target]

    def _words_of(self, stretch: str) -> list[str]:
        stretch = unicodedata.normalize("NFC", stretch)
        words, whole = [token.form for token in self.split(stretch)], self.tokenizer.word(stretch)
        # Such as 's, which is one token only after a word.
        return [whole] if len(words) > 1 and whole in self._occurring else words

    def _parts_of(self, word: str) -> list[str]:
        tokens = self.tokenizer.split(word, lambda part: part != word and part in self._known)
        parts = [token.form for token in tokens]
        return parts if all(any(map(str.isalnum, p)) or p == "-" for p in parts) else [word]

    def find(self, sentence: str, target: str | None) -> Slot:
        return self.slot(find_place(sentence, target, self.split, self._text.language))

    def slot(self, place: Place) -> Slot:
        text, start, end = place
        # With a word in its place, the slot's neighbours split as they do in running text.
        tokens = self.split(text if end > start else f"{text[:start]} {text[start:]}")
        before = [token.form for token in tokens if token.end <= start]
        return Slot(*place, before, [token.form for token in tokens if token.start >= end])
