"""The part of a long sentence in which the encoder reads a word.

Where a sentence is parted does not depend on the word. So a word costs only its own clause, and
all the words of a sentence together cost little more than one reading of it.
"""

from parvec.models.masked.cuts import Cut
from parvec.models.masked.pieces import Pieces

_LONGEST, _OVERLAP = 48, 3  # subword tokens
_PAUSES = {",": 1, "，": 1, "、": 1, "،": 1, ";": 2, ":": 2, "!": 2, "?": 2, "—": 2, "--": 2}


class Clauses:
    def __init__(self, pieces: Pieces) -> None:
        self._pauses = {pieces.of(f"a{mark}")[-1]: length for mark, length in _PAUSES.items()}

    def around(self, cut: Cut) -> Cut:
        first, last = 0, len(cut.pieces)
        while last - first > _LONGEST:
            parting = self._parting(cut.pieces, first, last)
            first, last = (first, parting) if cut.start < parting else (parting, last)
        first, last = max(0, first - _OVERLAP), last + _OVERLAP
        return Cut(cut.pieces[first:last], cut.start - first, min(cut.end, last) - first)

    def _parting(self, pieces: tuple[int, ...], first: int, last: int) -> int:
        """After the longest pause in the middle half, or else in the very middle."""
        quarter = (last - first) // 4
        return max(
            range(first + quarter, last - quarter),
            key=lambda at: (self._pauses.get(pieces[at - 1], 0), -abs(2 * at - first - last)),
        )
