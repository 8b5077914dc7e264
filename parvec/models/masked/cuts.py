"""Finds a slot among the pieces of its sentence, and sets that out for the model."""

from collections.abc import Sequence
from typing import NamedTuple

from parvec.errors import Span
from parvec.models.masked.engine import Passage
from parvec.models.masked.pieces import Pieces
from parvec.models.protocol import Slot

LONGEST_SLOT = 32  # pieces of a target or candidate that are looked at
_LEAD = "— "


class Cut(NamedTuple):
    """A sentence's pieces, of which those from `start` to `end` are the slot."""

    pieces: tuple[int, ...]
    start: int
    end: int

    @property
    def word(self) -> tuple[int, ...]:
        return self.pieces[self.start : self.end]

    def filled(self, word: tuple[int, ...]) -> "Cut":
        pieces = self.pieces[: self.start] + word + self.pieces[self.end :]
        return Cut(pieces, self.start, self.start + len(word))

    def within(self, limit: int) -> "Cut":
        """At most `limit` pieces around the slot. Slots that are close get the same ones."""
        step = max(1, limit // 4)
        pieces, start, end = self.filled(self.word[: min(LONGEST_SLOT, step)])
        first = max(0, min((start // step - 1) * step, len(self.pieces) - limit))
        return Cut(pieces[first : first + limit], start - first, end - first)

    def after(self, pieces: tuple[int, ...]) -> "Cut":
        return Cut(pieces + self.pieces, len(pieces) + self.start, len(pieces) + self.end)

    def enclosed(self, pieces: Pieces) -> "Cut":
        return self._replace(pieces=self.pieces + pieces.closing).after(pieces.opening)

    def passage(self) -> Passage:
        return Passage(self.pieces, tuple(range(self.start, self.end)))


def cut_all(slots: Sequence[Slot], pieces: Pieces) -> list[Cut]:
    known: dict[str, tuple[tuple[int, ...], list[Span]]] = {}
    cuts = []
    for text, start, end, _, _ in slots:
        if start == end:  # any word will hold the blank's place until it is masked
            text, end = f"{text[:start]}a{text[start:]}", start + 1
        if text not in known:
            known[text] = pieces.cut(text)
        ids, spans = known[text]
        first = sum(stop <= start for _, stop in spans)
        last = sum(begin < end for begin, _ in spans)
        if first < last:
            cuts.append(Cut(ids, first, last))
        else:  # the model's tokeniser dropped these characters
            cuts.append(Cut(ids, first, first).filled((pieces.mask,)))
    return cuts


def framed(slot: Slot, pieces: Pieces) -> Slot:
    """At the very start or end of its input, a model predicts how documents start and end.

    So a sentence always gets a full stop, and a first word is read as if in mid-sentence.
    """
    before, word, after = (
        slot.text[: slot.start],
        slot.text[slot.start : slot.end],
        slot.text[slot.end :],
    )
    if not after.strip() or after.rstrip()[-1].isalnum():
        after = after.rstrip() + "."
    if word and not any(map(str.isalnum, before)):
        before += _LEAD
        if word[1:] == word[1:].lower():
            word = min(word.lower(), word, key=pieces.rarity)
    return slot._replace(text=before + word + after, start=len(before), end=len(before + word))
