"""How little a word changes a masked model's reading of a slot when it is put there."""

from collections.abc import Sequence

import torch

from parvec.models.arrays import Array
from parvec.models.masked.pretrained import Pretrained

_REACH = 10  # pieces on each side of the slot; each word tried costs a pass over them


def closeness(
    pretrained: Pretrained, before: list[int], after: list[int], words: Sequence[list[int]]
) -> Array:
    """For each of `words` but the first, the cosine of its states in the slot to the first's.

    States all point much the same way, so the mean of the surrounding ones is subtracted first.
    """
    before, after = before[-_REACH:], after[:_REACH]
    states = pretrained.middle_states([before + pieces + after for pieces in words])
    slots = torch.stack(
        [
            state[:, len(before) : len(before) + len(pieces)].mean(dim=1)
            for state, pieces in zip(states, words, strict=True)
        ]
    )
    around = torch.cat(
        [states[0][:, : len(before)], states[0][:, len(before) + len(words[0]) :]], 1
    )
    slots -= around.sum(dim=1) / max(around.shape[1], 1)
    cosines: Array = torch.cosine_similarity(slots[1:], slots[:1], dim=-1).mean(dim=1).cpu().numpy()
    return cosines
