"""The slot of a word of several pieces, asked so that the model knows the word.

Left visible, such a word would be predicted as its own fragments; masked, it is unknown. So a few
words around it are said again after the sentence, with masks in its place.
"""

import re

from parvec.models.masked.cuts import Cut, cut_all
from parvec.models.masked.engine import Fork, Passage, Reading
from parvec.models.masked.pieces import Pieces
from parvec.models.protocol import Slot

_PIECES_BEFORE, _PIECES_AFTER = 6, 4  # at most
_WORDS_BEFORE = re.compile(r"(?:\S+\s+){0,3}\S*$")
_WORDS_AFTER = re.compile(r"\S*(?:\s+\S+){0,2}")
_LETTERS_SEARCHED = 100
LONGEST_REPRISE = _PIECES_BEFORE + 2 + _PIECES_AFTER


def reprise(slot: Slot, prefix: Reading, pieces: Pieces, masks: int) -> Passage:
    """A continuation in place of the prefix's closing pieces."""
    before = _WORDS_BEFORE.search(slot.text[: slot.start][-_LETTERS_SEARCHED:])
    after = _WORDS_AFTER.match(slot.text, slot.end)
    assert before and after
    text = slot.text[slot.start - len(before[0]) : after.end()]
    near = Slot(text, len(before[0]), len(text) - len(after[0]), [], [])
    ids, start, end = cut_all([near], pieces)[0].filled((pieces.mask,) * masks)
    first = max(0, start - _PIECES_BEFORE)
    shown = Cut(ids[first : end + _PIECES_AFTER], start - first, end - first)
    text_end = len(prefix.pieces) - len(pieces.closing)
    return shown.passage()._replace(fork=Fork(prefix, text_end, len(prefix.pieces), text_end))
