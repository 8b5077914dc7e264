"""Fillers from a masked language model, as whole words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.models.masked.cuts import Cut, cut_all, framed
from parvec.models.masked.engine import Engine, Fork, Passage
from parvec.models.masked.fitting import Fitter
from parvec.models.masked.norms import Norms
from parvec.models.masked.opposites import LEAST_CHANCE, slot_of_opposite
from parvec.models.masked.recipe import Recipe
from parvec.models.masked.words import Words, best
from parvec.models.protocol import Fillers, LanguageModel, Slot, Wish
from parvec.text.tokens import Tokenizer

_ROOM = 256  # pieces of a sentence


class MaskedModel(LanguageModel):
    def __init__(
        self,
        engine: Engine,
        recipe: Recipe,
        vocabulary: pl.Series,
        tokenizer: Tokenizer,
        norms: Norms | None = None,
    ) -> None:
        super().__init__(vocabulary)
        self.engine = engine
        self._norms = norms
        self._recipe, self._language = recipe, tokenizer.language
        self._words = Words(engine, vocabulary, tokenizer)
        self._fitter = Fitter(engine, self._words, tokenizer)
        window = engine.window - len(engine.pieces.opening + engine.pieces.closing)
        self._room, self._echo_room = min(_ROOM, window), min(_ROOM, window // 2)
        # Format 1 gave DistilBERT no probes.
        self._probes = engine.can_branch and (recipe.framed or engine.architecture != "distilbert")

    def fillers(self, slots: Sequence[Slot], top: int) -> Fillers:
        return self.fillers_and_states(slots, top)[0]

    def fillers_and_states(self, slots: Sequence[Slot], top: int) -> tuple[Fillers, Array | None]:
        """The word stays visible, so one pass over a sentence serves all of its words."""
        ids = np.empty((len(slots), min(top, len(self.vocabulary))), np.int32)
        scores, states = np.empty(ids.shape, np.float32), {}
        for index, products, state in self._read([self._framed(slot) for slot in slots]):
            logprobs = self._words.logprobs(products)
            ids[index] = np.sort(best(logprobs, top))
            scores[index], states[index] = logprobs[ids[index]], state
        kept = None
        if self._norms and slots:
            kept = self._norms.standardised(np.array([states[i] for i in range(len(slots))]))
        return Fillers.normalised(ids, scores), kept

    def fits(self, slot: Slot, candidates: Sequence[str], wish: Wish) -> pl.DataFrame:
        # No fit is stored, so one of any store can have the frame.
        slot = framed(slot, self.engine.pieces)
        (cut,) = cut_all([slot], self.engine.pieces)
        target = slot.text[slot.start : slot.end]
        return self._fitter.fits(cut.within(self._echo_room), target, candidates, wish)

    def opposites(self, word: str) -> list[str]:
        ((_, products, _),) = self._read([slot_of_opposite(word, self._language)])
        likely = self._words.logprobs(products) > np.log(LEAST_CHANCE)
        return self.vocabulary.filter(likely).to_list()

    def _framed(self, slot: Slot) -> Slot:
        return framed(slot, self.engine.pieces) if self._recipe.framed else slot

    def _set_out(self, slot: Slot, cut: Cut) -> tuple[Cut, slice]:
        """What is read for a slot, and where in that its own word is.

        Where a word has several pieces, the model would only predict those fragments, so its slot
        is one mask: a probe that branches off if the model allows, else in an echo of the sentence.
        """
        pieces, phrase = self.engine.pieces, " " in slot.text[slot.start : slot.end]
        if slot.start == slot.end:
            cut = shown = cut.within(self._room).filled((pieces.mask,))
        elif len(cut.word) > 1 and (phrase or not self._probes):
            cut = cut.within(self._echo_room)
            shown = cut.echoed(pieces.mask)
        else:
            cut = shown = cut.within(self._room)
        first = len(pieces.opening)
        return shown.enclosed(pieces), slice(first + cut.start, first + cut.end)

    def _read(self, slots: list[Slot]) -> Iterator[tuple[int, Array, Array]]:
        """Each slot's index, products and state, in no order."""
        engine, layers = self.engine, [self._recipe.state_layer or 1]
        shown = list(map(self._set_out, slots, cut_all(slots, engine.pieces)))
        sharing: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for index, (cut, _) in enumerate(shown):
            sharing[cut.pieces].append(index)
        passages = [
            Passage(pieces, tuple(shown[i][0].start for i in indices))
            for pieces, indices in sharing.items()
        ]
        for batch in engine.batches(passages):
            readings = engine.read(batch, layers)
            places = [(index, trunk) for trunk in readings for index in sharing[trunk.pieces]]
            finals = np.concatenate([trunk.final for trunk in readings])
            probes = {
                row: Passage(
                    (engine.pieces.mask,), (0,), Fork(trunk, cut.start, cut.end, cut.end - 1)
                )
                for row, (index, trunk) in enumerate(places)
                if len((cut := shown[index][0]).word) > 1
            }
            for row, probe in zip(probes, engine.read(list(probes.values())), strict=True):
                finals[row] = probe.final[0]
            for (index, trunk), products in zip(places, engine.each_products(finals), strict=True):
                yield index, products, trunk.states[0, shown[index][1]].mean(axis=0)
