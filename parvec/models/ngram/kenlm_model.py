"""Fillers from a KenLM binary, which can score words but cannot list its n-grams.

The corpus's own model proposes a shortlist, and the binary reorders it.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from parvec.errors import ParvecError, require
from parvec.models.ngram.model import NgramModel
from parvec.models.ngram.vocabulary import UNKNOWN
from parvec.models.protocol import Fillers, LanguageModel, Slot

SHORTLIST = 2_000
_MAGIC = b"mmap lm http://kheafield.com/code"
_UNKNOWN_TO_IT = -100.0  # in base 10


def is_kenlm_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def load_binary(path: Path) -> Any:
    kenlm = require("kenlm", "kenlm", "a KenLM binary")
    config = kenlm.Config()
    config.show_progress = False
    try:
        return kenlm.Model(str(path), config)
    except OSError as error:
        raise ParvecError(f"{path}: KenLM cannot load this model ({error})") from error


class KenlmModel(LanguageModel):
    def __init__(self, binary: Path, proposer: NgramModel) -> None:
        super().__init__(proposer.vocabulary)
        self._proposer = proposer
        self._model = load_binary(binary)
        self._words: list[str] = self.vocabulary.to_list()
        # Every word that the binary lacks would get the score of <unk>, and crowd out the rest.
        self._known = [word in self._model for word in self._words]
        self._known[UNKNOWN] = True

    def fillers(self, slots: Sequence[Slot], top: int) -> Fillers:
        shortlists = self._proposer.fillers(slots, max(top, SHORTLIST)).ids
        scores = np.array(
            [self._scores(slot, ids) for slot, ids in zip(slots, shortlists.tolist(), strict=True)]
        ).reshape(shortlists.shape)
        best = np.sort(np.argsort(-scores, axis=1, kind="stable")[:, :top], axis=1)
        return Fillers.normalised(
            np.take_along_axis(shortlists, best, 1),
            np.take_along_axis(scores, best, 1) * math.log(10),
        )

    def unknown(self, words: Sequence[str]) -> set[str]:
        return {word for word in words if word not in self._model}

    def _scores(self, slot: Slot, ids: list[int]) -> list[float]:
        reach = self._model.order - 1
        before, after = (
            " ".join("<unk>" if word in ("<s>", "</s>") else word for word in words)
            for words in (slot.before[-reach:], slot.after[:reach])
        )
        begins, ends = len(slot.before) < reach, len(slot.after) < reach
        return [
            self._model.score(f"{before} {self._words[index]} {after}", begins, ends)
            if self._known[index]
            else _UNKNOWN_TO_IT * (2 * reach + 1)
            for index in ids
        ]
