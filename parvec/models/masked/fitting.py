"""How well each word suits a slot and keeps its meaning: the model's terms of the blend."""

from collections import ChainMap, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.models.masked.cuts import LONGEST_SLOT, Cut
from parvec.models.masked.engine import Engine, Fork, Passage, Reading
from parvec.models.masked.words import Words, best
from parvec.models.protocol import Wish
from parvec.text.lemmas import inflections
from parvec.text.tokens import Tokenizer

_SHORTLIST = 40
_OWN_FORMS = 20  # more than a target has
_LEAST_SHARE = 0.001  # as in the macro `blend`


class _Terms(NamedTuple):
    """For each of some words."""

    masked: Array  # its log probability with the slot masked
    echo: Array  # the same after an unmasked copy of the sentence
    likeness: Array  # the cosine of its output embedding to the target's

    def scores(self, wish: Wish, closeness: Array) -> Array:
        """All of the blend but the corpus's term. They only choose the words that SQL scores."""
        found: Array = (
            wish.masked_weight * self.masked
            + wish.echo_weight * self.echo
            + wish.likeness_weight * self.likeness
            + wish.closeness_weight * closeness
        )
        return found

    def promise(self, wish: Wish) -> Array:
        """The scores, with closeness foretold by a regression on SemEval-2007 trial."""
        return self.scores(wish, 0.58 * self.likeness + 0.015 * self.echo)


class Fitter:
    def __init__(self, engine: Engine, words: Words, tokenizer: Tokenizer) -> None:
        self._engine, self._words, self._tokenizer = engine, words, tokenizer
        lowest = engine.depth // 3 + 1
        self._layers = range(lowest, max(lowest, 2 * engine.depth // 3) + 1)  # the middle third
        # A slot is often asked about again at once, with other candidates or weights.
        self._read = lru_cache(maxsize=2)(self._read_anew)

    def fits(self, cut: Cut, target: str, candidates: Sequence[str], wish: Wish) -> pl.DataFrame:
        """`closeness` is found for the candidates or else for a shortlist, and the other words get
        the least of those values.
        """
        trunk, terms = self._read(cut)
        words, longer = self._words.vocabulary, self._longer(cut, candidates)
        ids = ChainMap({word: i for i, word in enumerate(longer, len(words))}, self._words.ids)
        if longer:
            words = pl.concat([words, pl.Series(list(longer))])
            terms = _Terms(*np.hstack([terms, np.array(list(longer.values()), np.float32).T]))
        if candidates:
            chosen = self._with_best_forms(candidates, ids, terms.promise(wish))
        else:
            chosen = best(terms.promise(wish), _SHORTLIST).tolist()
        found = self._closeness(trunk, cut, target, words.gather(chosen).to_list())
        closeness = np.full(len(words), found.min(initial=1))
        closeness[chosen] = found
        fits = pl.DataFrame({"word": words, **terms._asdict(), "closeness": closeness})
        if wish.top is None:
            return fits
        scores = terms.scores(wish, closeness)
        hopeful = scores >= _least_hopeful(scores, wish.top, wish.corpus_weight)
        hopeful[chosen] = True
        return fits.filter(hopeful)

    def _read_anew(self, cut: Cut) -> tuple[Reading, _Terms]:
        """The trunk that words branch from, and the terms of the model's own words."""
        engine, pieces = self._engine, self._engine.pieces
        (trunk,) = engine.read([Passage(cut.enclosed(pieces).pieces)], self._layers)
        blanks = cut.filled((pieces.mask,)), cut.echoed(pieces.mask)
        readings = engine.read([blank.enclosed(pieces).passage() for blank in blanks])
        vectors = [*(reading.final[0] for reading in readings), self._words.direction(cut.word)]
        masked, echo, alike = engine.products(np.array(vectors))
        logprobs = self._words.logprobs
        return trunk, _Terms(logprobs(masked), logprobs(echo), self._words.cosines(alike))

    def _with_best_forms(
        self, candidates: Sequence[str], ids: Mapping[str, int], promise: Array
    ) -> list[int]:
        """The candidates, and for AS LEMMAS each one's most promising form."""
        chosen = [ids[word] for word in candidates if word in ids]
        for word in candidates:
            forms = sorted(inflections(word, None, self._tokenizer.language))
            if known := [ids[form] for form in forms if form in ids]:
                chosen.append(known[promise[known].argmax()])
        return list(dict.fromkeys(chosen))

    def _closeness(self, trunk: Reading, cut: Cut, target: str, words: list[str]) -> Array:
        """The cosine of each word's states to the target's, when it is put in the slot.

        States all point much the same way, so the mean of the surrounding ones is subtracted first.
        """
        if not words:
            return np.empty(0, np.float32)
        pieces = self._engine.pieces
        _, start, end = cut.enclosed(pieces)
        # Where the target has a capital, so would the word in its place.
        written = (word.capitalize() if target.istitle() else word for word in words)
        fork = Fork(trunk, start, end, start)
        room = min(LONGEST_SLOT, self._engine.window - len(trunk.pieces))
        branches = [Passage(pieces.of(word)[:room] or (pieces.mask,), (), fork) for word in written]
        tried = np.array([b.states.mean(axis=1) for b in self._engine.read(branches, self._layers)])
        text = trunk.states[:, len(pieces.opening) :][:, : len(cut.pieces)]
        around = np.delete(text, np.s_[cut.start : cut.end], axis=1)
        centre = around.sum(axis=1) / max(around.shape[1], 1)
        own = trunk.states[:, start:end].mean(axis=1)
        cosines: Array = (_unit(tried - centre) * _unit(own - centre)).sum(axis=2).mean(axis=1)
        return cosines

    def _longer(self, cut: Cut, candidates: Sequence[str]) -> dict[str, tuple[float, ...]]:
        """The terms of the candidates that are not words of the model.

        One of n pieces is scored in a slot of n masks, by the mean over all of its pieces.
        """
        engine, pieces = self._engine, self._engine.pieces
        by_length: dict[int, dict[str, tuple[int, ...]]] = defaultdict(dict)
        room = min(LONGEST_SLOT, engine.window // 4)
        for word in candidates:
            if word not in self._words.ids and (own := pieces.of(word)[:room]):
                by_length[len(own)][word] = own
        blanks = [cut.filled((pieces.mask,) * n).enclosed(pieces).passage() for n in by_length]
        found: dict[str, tuple[float, ...]] = {}
        for group, blank in zip(by_length.values(), engine.read(blanks), strict=True):
            logits = engine.products(blank.final) + engine.outputs.bias
            logits -= logits.max(axis=1, keepdims=True)
            logprobs = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
            for word, own in group.items():
                fit = logprobs[range(len(own)), own].mean()
                likeness = float(self._words.direction(own) @ self._words.direction(cut.word))
                found[word] = fit, fit, likeness
        return found


def _least_hopeful(scores: Array, top: int, corpus_weight: float) -> float:
    """The least score from which the corpus's term could lift a word among the `top` best."""
    reach = abs(corpus_weight) * np.log1p(1 / _LEAST_SHARE)
    return float(scores[best(scores, top + _OWN_FORMS)[-1]] - reach)


def _unit(vectors: Array) -> Array:
    found: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
    return found
