"""Fillers from a masked language model, as whole words."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import torch

from parvec.models.masked.closeness import closeness
from parvec.models.masked.pretrained import Pretrained
from parvec.models.protocol import Fillers, LanguageModel, Slot
from parvec.text.lemmas import are_forms, in_dictionary, inflections
from parvec.text.tokens import Tokenizer

_LONGEST_SLOT = 32  # pieces of a target or candidate that are looked at
_SHORTLIST = 20
_LIKENESS_IN_SHORTLIST = 30  # its weight against the log probabilities


def masked_vocabulary(
    pretrained: Pretrained, tokenizer: Tokenizer, corpus: Collection[str]
) -> pl.Series:
    """The model's words. A piece such as "unbel" can start a word, but the corpus or a dictionary
    must have it for it to be one.
    """
    words = {(tokenizer.word(text), text) for text in pretrained.whole_words().values()}
    real = {
        word for word, text in words if word in corpus or in_dictionary(text, tokenizer.language)
    }
    return pl.Series("word", sorted(real), pl.String)


class _Cut(NamedTuple):
    """A sentence's pieces, of which those from `start` to `end` are the slot."""

    pieces: list[int]
    start: int
    end: int

    def within(self, limit: int) -> "_Cut":
        """At most `limit` pieces around the slot. Slots that are close get the same ones."""
        end = min(self.end, self.start + min(_LONGEST_SLOT, limit // 4))
        step = max(1, limit // 4)
        first = max(0, min((self.start // step - 1) * step, len(self.pieces) - limit))
        pieces = self.pieces[:end] + self.pieces[self.end :]
        return _Cut(pieces[first : first + limit], self.start - first, end - first)

    def masked(self, mask: int, count: int = 1) -> "_Cut":
        pieces = self.pieces[: self.start] + [mask] * count + self.pieces[self.end :]
        return _Cut(pieces, self.start, self.start + count)

    def echoed(self, mask: int) -> "_Cut":
        """The sentence as it is, then again with the slot masked."""
        second, length = self.masked(mask), len(self.pieces)
        return _Cut(self.pieces + second.pieces, length + second.start, length + second.end)


class MaskedModel(LanguageModel):
    def __init__(self, pretrained: Pretrained, vocabulary: pl.Series, tokenizer: Tokenizer) -> None:
        super().__init__(vocabulary)
        self._pretrained = pretrained
        self._tokenizer = tokenizer
        self._ids = {word: index for index, word in enumerate(vocabulary)}
        # The pieces that spell each word, such as "coach" and "Coach", with the plainest first.
        spellings = sorted(
            (self._ids[word], text != word, piece)
            for piece, text in pretrained.whole_words().items()
            if (word := tokenizer.word(text)) in self._ids
        )
        words, _, pieces = torch.tensor(spellings, device=pretrained.device).T
        self._word_of_piece, self._pieces = words, pieces
        self._output, self._bias = pretrained.output[pieces], pretrained.bias[pieces]
        self._room = min(pretrained.window, 256)
        self._echo_room = min(self._room, pretrained.window // 2)

    def fillers(self, slots: Sequence[Slot], top: int) -> Fillers:
        """The word stays visible, so one pass over a sentence serves all of its words.

        Where a word has several pieces, the model would only predict those fragments, so its slot
        is one mask: a probe in the same pass if the model allows, else in an echo of the sentence.
        """
        mask, cuts = self._pretrained.mask, []
        for slot, cut in zip(slots, self._cut(slots), strict=True):
            phrase = " " in slot.text[slot.start : slot.end]
            if slot.start == slot.end:
                cuts.append(cut.within(self._room).masked(mask))
            elif cut.end - cut.start > 1 and (phrase or self._pretrained.first_position is None):
                cuts.append(cut.within(self._echo_room).echoed(mask))
            else:
                cuts.append(cut.within(self._room))
        states = torch.cat(self._states(cuts, probing=True))
        scores, ids = self._logprobs(states).topk(min(top, len(self.vocabulary)))
        ids, order = ids.sort()
        return Fillers.normalised(ids.cpu().numpy(), scores.gather(1, order).cpu().numpy())

    def fits(
        self, slots: Sequence[Slot], candidates: Sequence[Sequence[str]]
    ) -> list[pl.DataFrame]:
        """For every word of the model, and each slot's candidates:

        `masked`    its log probability with the slot masked
        `echo`      the same after an unmasked copy of the sentence
        `likeness`  the cosine of its output embedding to the target's, both centred
        `closeness` the same for its states in this slot. That costs a pass a word, so it is found
                    for the candidates or else for a shortlist, and the rest get the least of those.
        """
        mask = self._pretrained.mask
        cuts = [cut.within(self._echo_room) for cut in self._cut(slots)]
        inputs = [cut.masked(mask) for cut in cuts] + [cut.echoed(mask) for cut in cuts]
        masked, echo = self._logprobs(torch.cat(self._states(inputs))).chunk(2)
        targets = torch.stack([self._embedding(cut.pieces[cut.start : cut.end]) for cut in cuts])
        likeness = targets @ self._embeddings.T
        columns = torch.stack([masked, echo, likeness], dim=1).cpu().numpy()
        frames = []
        for index, longer in enumerate(self._longer(cuts, candidates)):
            frame = pl.DataFrame(columns[index], ["masked", "echo", "likeness"], orient="col")
            frame = frame.select(self.vocabulary.alias("word"), pl.all())
            rows = [
                (word, fit, fit, float(self._embedding(pieces) @ targets[index]))
                for word, pieces, fit in longer
            ]
            frame = pl.concat([frame, pl.DataFrame(rows, frame.schema, orient="row")])
            frames.append(self._with_closeness(frame, slots[index], cuts[index], candidates[index]))
        return frames

    def _with_closeness(
        self, frame: pl.DataFrame, slot: Slot, cut: _Cut, candidates: Sequence[str]
    ) -> pl.DataFrame:
        promise = pl.col("masked") + pl.col("echo") + _LIKENESS_IN_SHORTLIST * pl.col("likeness")
        language, target = self._tokenizer.language, slot.text[slot.start : slot.end]
        if candidates:  # with each one's most promising form, for AS LEMMAS
            forms = {word: inflections(word, None, language) for word in candidates}
            known = frame.filter(pl.col("word").is_in([f for some in forms.values() for f in some]))
            ranked = known.sort(promise, descending=True)["word"].to_list()
            best = (next((w for w in ranked if w in some), word) for word, some in forms.items())
            words = list(dict.fromkeys([*candidates, *best]))
        else:
            likely = frame.top_k(_SHORTLIST + 8, by=promise).sort(promise, descending=True)["word"]
            own = self._tokenizer.word(target)
            words = [word for word in likely if not are_forms(word, own, language)][:_SHORTLIST]
        # Where the target has a capital, so would the word in its place.
        written = (word.capitalize() if target.istitle() else word for word in words)
        pieces = [self._pretrained.pieces(word)[0][:_LONGEST_SLOT] for word in written]
        found = closeness(
            self._pretrained,
            cut.pieces[: cut.start],
            cut.pieces[cut.end :],
            [
                cut.pieces[cut.start : cut.end],
                *(some or [self._pretrained.mask] for some in pieces),
            ],
        )
        return frame.with_columns(
            closeness=pl.col("word").replace_strict(
                words, found, default=found.min(initial=1), return_dtype=pl.Float32
            )
        )

    def _longer(
        self, cuts: list[_Cut], candidates: Sequence[Sequence[str]]
    ) -> list[list[tuple[str, list[int], float]]]:
        """The candidates that are not words of the model, with their pieces and log probability.

        One of n pieces is scored in a slot of n masks, by the mean over all of its pieces.
        """
        groups: dict[tuple[int, int], list[tuple[str, list[int]]]] = defaultdict(list)
        for index, words in enumerate(candidates):
            for word in dict.fromkeys(words):
                if word not in self._ids and (
                    pieces := self._pretrained.pieces(word)[0][:_LONGEST_SLOT]
                ):
                    groups[index, len(pieces)].append((word, pieces))
        states = self._states([cuts[index].masked(self._pretrained.mask, n) for index, n in groups])
        found: list[list[tuple[str, list[int], float]]] = [[] for _ in cuts]
        for ((index, n), group), state in zip(groups.items(), states, strict=True):
            logprobs = (state @ self._pretrained.output.T + self._pretrained.bias).log_softmax(
                dim=1
            )
            found[index] += [
                (word, pieces, float(logprobs[range(n), pieces].mean())) for word, pieces in group
            ]
        return found

    def _cut(self, slots: Sequence[Slot]) -> list[_Cut]:
        known: dict[str, tuple[list[int], Any]] = {}
        cuts = []
        for text, start, end, _, _ in slots:
            if start == end:  # any word will hold the blank's place until it is masked
                text, end = f"{text[:start]}a{text[start:]}", start + 1
            if text not in known:
                pieces, spans = self._pretrained.pieces(text)
                known[text] = pieces, np.array(spans).reshape(-1, 2)
            pieces, spans = known[text]
            first, last = int((spans[:, 1] <= start).sum()), int((spans[:, 0] < end).sum())
            if first < last:
                cuts.append(_Cut(pieces, first, last))
            else:  # the model's tokeniser dropped these characters
                cuts.append(_Cut(pieces, first, first).masked(self._pretrained.mask))
        return cuts

    def _states(self, cuts: Sequence[_Cut], probing: bool = False) -> list[Any]:
        """The states at each slot's pieces, or at one probe for several. An input is run once."""
        probes: dict[tuple[int, ...], list[tuple[int, int]]] = {}
        rows = []
        for pieces, start, end in cuts:
            spans = probes.setdefault(tuple(pieces), [])
            if probing and end - start > 1:
                spans.append((start, end))
                start, end = len(pieces) + len(spans) - 1, len(pieces) + len(spans)
            rows.append(slice(start, end))
        states = dict(
            zip(probes, self._pretrained.states(list(probes), list(probes.values())), strict=True)
        )
        return [states[tuple(cut.pieces)][row] for cut, row in zip(cuts, rows, strict=True)]

    def _logprobs(self, states: Any) -> Any:
        """Over the words, each with the probability of all its spellings."""
        odds = torch.addmm(self._bias, states, self._output.T).softmax(dim=1)
        merged = odds.new_zeros(len(states), len(self.vocabulary)).index_add_(
            1, self._word_of_piece, odds
        )
        return merged.clamp_min_(1e-37).log_()

    @cached_property
    def _centre(self) -> Any:
        return self._output.mean(dim=0)

    @cached_property
    def _embeddings(self) -> Any:
        words = torch.arange(len(self.vocabulary), device=self._pretrained.device)
        first = torch.searchsorted(self._word_of_piece.contiguous(), words).clamp_max(
            len(self._pieces) - 1
        )
        return torch.nn.functional.normalize(self._output[first] - self._centre, dim=1)

    def _embedding(self, pieces: list[int]) -> Any:
        return torch.nn.functional.normalize(
            self._pretrained.output[pieces].mean(dim=0) - self._centre, dim=0
        )
