"""Fillers from a masked language model, as whole words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import polars as pl

from parvec.models.arrays import Array
from parvec.models.masked.cuts import Cut, cut_all, framed
from parvec.models.masked.engine import Engine, Fork, Passage, Reading
from parvec.models.masked.fitting import Fitter
from parvec.models.masked.opposites import LEAST_CHANCE, slot_of_opposite
from parvec.models.masked.reprise import LONGEST_REPRISE, reprise
from parvec.models.masked.words import PIECE_BONUS, Words, best
from parvec.models.protocol import BlendWeights, Fillers, LanguageModel, Slot
from parvec.text.tokens import Tokenizer

_ROOM = 256  # pieces of a sentence


class MaskedModel(LanguageModel):
    def __init__(self, engine: Engine, words: Words, tokenizer: Tokenizer) -> None:
        super().__init__(words.vocabulary)
        self.engine = engine
        self._language = tokenizer.language
        self._words = words
        self._fitter = Fitter(engine, self._words, tokenizer)
        window = engine.window - len(engine.pieces.opening + engine.pieces.closing)
        self._room = min(_ROOM, window - LONGEST_REPRISE)
        self._echo_room = min(_ROOM, window // 2)

    def fillers(self, slots: Sequence[Slot], top: int) -> Fillers:
        """The word stays visible, so one pass over a sentence serves all of its words."""
        ids = np.empty((len(slots), min(top, self._words.short)), np.int32)
        scores = np.empty(ids.shape, np.float32)
        slots = [framed(slot, self.engine.pieces) for slot in slots]
        for index, logprobs in self._read(slots):
            ids[index] = np.sort(best(logprobs, ids.shape[1]))
            scores[index] = logprobs[ids[index]]
        return Fillers.normalised(ids, scores)

    def fits(self, slot: Slot, candidates: Sequence[str], blend: BlendWeights) -> pl.DataFrame:
        slot = framed(slot, self.engine.pieces)
        (cut,) = cut_all([slot], self.engine.pieces)
        target = slot.text[slot.start : slot.end]
        return self._fitter.fits(cut.within(self._echo_room), target, candidates, blend)

    def opposites(self, word: str) -> list[str]:
        ((_, logprobs),) = self._read([slot_of_opposite(word, self._language)])
        return self.vocabulary.gather(np.flatnonzero(logprobs > np.log(LEAST_CHANCE))).to_list()

    def _set_out(self, slot: Slot, cut: Cut) -> Cut:
        """What is read for a slot."""
        cut = cut.within(self._room)
        if slot.start == slot.end:
            cut = cut.filled((self.engine.pieces.mask,))
        return cut.enclosed(self.engine.pieces)

    def _continuations(self, slot: Slot, cut: Cut, prefix: Reading) -> list[Passage]:
        """Those that stand in for a slot, for words of one piece and then of two."""
        pieces = self.engine.pieces
        lengths = [length for length in (1, 2) if length in self._words.spelt]
        if len(cut.word) > 1:
            return [reprise(slot, prefix, pieces, length) for length in lengths]
        if slot.start == slot.end:
            fork = Fork(prefix, cut.start, cut.end, cut.end - 1)
            return [Passage((pieces.mask,) * n, tuple(range(n)), fork) for n in lengths]
        return []

    def _logprobs(self, products: list[Array]) -> Array:
        """By id, from a row for words of one piece, and perhaps two more for words of two."""
        short = self._words.logprobs(products[0])
        if not products[1:]:
            return short
        long = self._words.joint_logprobs(products[1:], self._words.spelt[2])
        both = np.append(short, long + PIECE_BONUS)
        found: Array = both - np.log(np.exp(both).sum())
        return found

    def _read(self, slots: Sequence[Slot]) -> Iterator[tuple[int, Array]]:
        """Each slot's index and log probabilities, in no order."""
        engine = self.engine
        shown = list(map(self._set_out, slots, cut_all(slots, engine.pieces)))
        sharing: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for index, cut in enumerate(shown):
            sharing[cut.pieces].append(index)
        passages = [
            Passage(pieces, tuple(shown[i].start for i in indices))
            for pieces, indices in sharing.items()
        ]
        for batch in engine.batches(passages):
            asked = (index for passage in batch for index in sharing[passage.pieces])
            readings = engine.read(
                batch, continued=any(_is_masked(slots[i], shown[i]) for i in asked)
            )
            places = [(index, prefix) for prefix in readings for index in sharing[prefix.pieces]]
            continuations = [
                self._continuations(slots[i], shown[i], prefix) for i, prefix in places
            ]
            continued = iter(
                engine.read([continuation for some in continuations for continuation in some])
            )
            visible = (row[None] for prefix in readings for row in prefix.final)
            finals = [
                np.concatenate([reading.final for reading in islice(continued, len(some))] or [own])
                for some, own in zip(continuations, visible, strict=True)
            ]
            products = engine.each_products(np.concatenate(finals))
            for (index, _), rows in zip(places, finals, strict=True):
                yield index, self._logprobs(list(islice(products, len(rows))))


def _is_masked(slot: Slot, cut: Cut) -> bool:
    """Whether continuations stand in for a slot, since it is no word of one piece."""
    return len(cut.word) > 1 or slot.start == slot.end
