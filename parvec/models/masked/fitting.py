"""How well each word suits a slot and keeps its meaning: the model's terms of the blend."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.models.masked.blanks import Blank, Blanks, Spelling
from parvec.models.masked.closeness import Closeness
from parvec.models.masked.cuts import LONGEST_SLOT, Cut
from parvec.models.masked.engine import Engine
from parvec.models.masked.words import PIECE_BONUS, Words, best
from parvec.models.protocol import BlendWeights
from parvec.text.lemmas import inflections
from parvec.text.tokens import Tokenizer

_SHORTLIST = 40  # words of one piece
# A longer word is tried if it is among so many of all that fit the slot, and of those that are long.
_FITTING, _LONG_SHORTLIST = 100, 30
_OWN_FORMS = 20  # more than a target has
_LEAST_SHARE = 0.001  # as in the macro `blend`


class _Terms(NamedTuple):
    """For each of some words."""

    masked: Array  # its log probability with the slot masked
    echo: Array  # the same as an alternative to the target
    likeness: Array  # the cosine of its output embedding to the target's

    def scores(self, blend: BlendWeights, closeness: Array | float) -> Array:
        """All of the blend but the corpus's term. They only choose the words that SQL scores."""
        found: Array = (
            blend.masked_weight * self.masked
            + blend.echo_weight * self.echo
            + blend.likeness_weight * self.likeness
            + blend.closeness_weight * closeness
        )
        return found

    def promise(self, blend: BlendWeights) -> Array:
        """The scores, with closeness foretold by a regression on SemEval-2007 trial."""
        return self.scores(blend, 0.58 * self.likeness + 0.015 * self.echo)


class _Read(NamedTuple):
    """What is found once for a slot."""

    blanks: Blanks
    closeness: Closeness
    direction: Array  # the target's
    short: _Terms  # of the words of one piece


class Fitter:
    def __init__(self, engine: Engine, words: Words, tokenizer: Tokenizer) -> None:
        self._engine, self._words, self._language = engine, words, tokenizer.language
        # A slot is often asked about again at once, with other candidates or weights.
        self._read = lru_cache(maxsize=2)(self._read_anew)

    def fits(
        self, cut: Cut, target: str, candidates: Sequence[str], blend: BlendWeights
    ) -> pl.DataFrame:
        """`closeness` is found for the candidates or else for a shortlist. The other words of one
        piece get the least of those values, and the other long words are left out.
        """
        read, vocabulary = self._read(cut), self._words.vocabulary
        if candidates:
            short, long = self._given(candidates, read.short.promise(blend))
        else:
            short, long = best(read.short.promise(blend), _SHORTLIST).tolist(), self._likely(read)
        words = pl.concat([vocabulary[: self._words.short], pl.Series(list(long), dtype=pl.String)])
        terms = _Terms(*np.hstack([read.short, self._long_terms(read, list(long.values()))]))
        chosen = [*short, *range(self._words.short, len(words))]
        spellings = [*map(self._words.pieces_of, short), *long.values()]
        if target.istitle():  # then so would be the word in its place
            spellings = [self._spelt(word.capitalize()) for word in words.gather(chosen)]
        found = read.closeness.of(spellings)
        closeness = np.full(len(words), found.min(initial=1), np.float32)
        closeness[chosen] = found
        fits = pl.DataFrame({"word": words, **terms._asdict(), "closeness": closeness})
        if blend.top is None:
            return fits
        scores = terms.scores(blend, closeness)
        hopeful = scores >= _least_hopeful(scores, blend.top, blend.corpus_weight)
        hopeful[chosen] = True
        return fits.filter(hopeful)

    def _read_anew(self, cut: Cut) -> _Read:
        engine, words = self._engine, self._words
        blanks, direction = Blanks(engine, words, cut, self._language), words.direction(cut.word)
        blanks.ask(words.spelt)
        masked, echo = (words.logprobs(b.products[1][0]) for b in (blanks.masked, blanks.echo))
        likeness = words.cosines(engine.products(direction[None])[0])
        return _Read(blanks, Closeness(engine, cut), direction, _Terms(masked, echo, likeness))

    def _likely(self, read: _Read) -> dict[str, Spelling]:
        """The long words that are worth a closer look."""
        words = self._words

        def roughly(blank: Blank, short: Array) -> Array:
            long = (
                words.joint_logprobs(blank.products[length], spelt) + PIECE_BONUS * (length - 1)
                for length, spelt in words.spelt.items()
                if length > 1
            )
            return np.concatenate([short, *long])

        blanks, short = read.blanks, read.short
        fit = roughly(blanks.masked, short.masked) + 2 * roughly(blanks.echo, short.echo)
        likely = [i for i in best(fit, _FITTING).tolist() if i >= words.short][:_LONG_SHORTLIST]
        return {words.vocabulary[i]: words.pieces_of(i) for i in likely}

    def _given(
        self, candidates: Sequence[str], promise: Array
    ) -> tuple[list[int], dict[str, Spelling]]:
        """The candidates of one piece, with each one's most promising form for AS LEMMAS; and the
        longer ones, whether the store has them or not.
        """
        forms = [sorted(inflections(word, None, self._language)) for word in candidates]
        ids = self._words.find([form for some in forms for form in some])
        short = {word: i for word, i in ids.items() if i < self._words.short}
        chosen = [short[word] for word in candidates if word in short]
        for some in forms:
            if known := [short[form] for form in some if form in short]:
                chosen.append(known[promise[known].argmax()])
        long = {
            word: self._words.pieces_of(ids[word]) if word in ids else self._spelt(word)
            for word in candidates
            if word not in short
        }
        return list(dict.fromkeys(chosen)), long

    def _spelt(self, word: str) -> Spelling:
        pieces = self._engine.pieces
        return pieces.of(word)[: min(LONGEST_SLOT, self._engine.window // 4)] or (pieces.mask,)

    def _long_terms(self, read: _Read, spellings: list[Spelling]) -> _Terms:
        blanks = read.blanks
        likeness = [self._words.direction(spelling) @ read.direction for spelling in spellings]
        return _Terms(
            blanks.independent(blanks.masked, spellings),
            blanks.chained(blanks.echo, spellings),
            np.array(likeness, np.float32),
        )


def _least_hopeful(scores: Array, top: int, corpus_weight: float) -> float:
    """The least score from which the corpus's term could lift a word among the `top` best."""
    reach = abs(corpus_weight) * np.log1p(1 / _LEAST_SHARE)
    return float(scores[best(scores, top + _OWN_FORMS)[-1]] - reach)
