"""Places in a sentence where a model is asked for a word of any number of pieces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from parvec.models.arrays import Array
from parvec.models.masked.cuts import Cut
from parvec.models.masked.engine import Engine, Fork, Passage
from parvec.models.masked.words import Words

Spelling = tuple[int, ...]

# A language that is not here gets a slash, which does nearly as well.
_OR = {
    "ca": "o", "cs": "nebo", "da": "eller", "de": "oder", "el": "ή", "en": "or", "es": "o",
    "fi": "tai", "fr": "ou", "hu": "vagy", "it": "o", "nb": "eller", "nl": "of", "nn": "eller",
    "no": "eller", "pl": "lub", "pt": "ou", "ro": "sau", "ru": "или", "sl": "ali", "sv": "eller",
    "tr": "veya", "uk": "або",
}  # fmt: skip


@dataclass
class Blank:
    """A fork in a sentence, and the pieces that follow a word on its continuation."""

    fork: Fork
    tail: Spelling = ()
    products: dict[int, Array] = field(default_factory=dict)  # a row a mask, by number of masks

    def continuation(self, given: Spelling, length: int, mask: int) -> Passage:
        """For a word that has this length and starts with the given pieces."""
        masks = (mask,) * (length - len(given))
        return Passage(given + masks + self.tail, tuple(range(len(given), length)), self.fork)


class Blanks:
    """The two blanks of a slot: "We took the __ home", and "We took the coach (or __) home"."""

    def __init__(self, engine: Engine, words: Words, cut: Cut, language: str) -> None:
        self._engine, self._words = engine, words
        pieces, mask = engine.pieces, engine.pieces.mask
        lead, tail = pieces.of("/"), tuple[int, ...]()
        if language in _OR:
            lead, tail = pieces.of(f"({_OR[language]}"), pieces.of("a)")[-1:]
        hidden = cut.filled((mask,)).enclosed(pieces)
        beside = cut.filled((*cut.word, *lead, mask, mask, *tail)).enclosed(pieces)
        beside = beside._replace(start=beside.start + len(cut.word + lead))
        prefixes = engine.read([hidden.passage(), beside.passage()])
        self.masked = Blank(Fork(prefixes[0], hidden.start, hidden.end, hidden.start))
        self.echo = Blank(Fork(prefixes[1], beside.start, beside.end, beside.start), tail)

    def ask(self, lengths: Iterable[int]) -> None:
        """Gives both blanks their `products` for these numbers of masks."""
        new = sorted(set(lengths) - self.masked.products.keys())
        asked = [(blank, length) for blank in (self.masked, self.echo) for length in new]
        continuations = [
            blank.continuation((), length, self._engine.pieces.mask) for blank, length in asked
        ]
        for (blank, length), rows in zip(asked, self._products(continuations), strict=True):
            blank.products[length] = rows

    def independent(self, blank: Blank, spellings: Sequence[Spelling]) -> Array:
        """Each word's log probability, with each piece guessed without the others."""
        self.ask(map(len, spellings))
        found = np.zeros(len(spellings), np.float32)
        for length in set(map(len, spellings)):
            alike = [i for i, spelling in enumerate(spellings) if len(spelling) == length]
            spelt = np.array([spellings[i] for i in alike])
            found[alike] = self._words.joint_logprobs(blank.products[length], spelt)
        return found

    def chained(self, blank: Blank, spellings: Sequence[Spelling]) -> Array:
        """The same with the first piece shown for the rest, at a continuation for each first piece."""
        self.ask(map(len, spellings))
        starts = sorted({(len(spelling), spelling[:1]) for spelling in spellings})
        longer = [(length, first) for length, first in starts if length > 1]
        continuations = [
            blank.continuation(first, n, self._engine.pieces.mask) for n, first in longer
        ]
        rests = dict(zip(longer, self._products(continuations), strict=True))
        found = np.zeros(len(spellings), np.float32)
        for length, first in starts:
            alike = [i for i, s in enumerate(spellings) if (len(s), s[:1]) == (length, first)]
            rows = [blank.products[length][0], *rests.get((length, first), ())]
            spelt = np.array([spellings[i] for i in alike])
            found[alike] = self._words.joint_logprobs(rows, spelt)
        return found

    def _products(self, continuations: list[Passage]) -> list[Array]:
        if not continuations:
            return []
        finals = [reading.final for reading in self._engine.read(continuations)]
        products = self._engine.products(np.concatenate(finals))
        return np.split(products, np.cumsum([len(rows) for rows in finals[:-1]], dtype=int))
