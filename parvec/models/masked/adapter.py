"""An adapter: small changes to a masked model's upper layers, and two heads over them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from parvec.models.arrays import Array

DIMENSIONS = 128
# Counted from 1. The changes begin after the attention of the first, and the heads read the last.
FIRST_LAYER, LAST_LAYER = 6, 11
# Of Universal Dependencies. Names are nouns, since the encoder is not shown a word's capitals.
TAGS = ("NOUN", "VERB", "ADJ", "ADV", "ADP", "DET", "PRON", "CCONJ", "NUM", "AUX", "INTJ")


@dataclass(frozen=True, eq=False)
class Adapter:
    # By the name of a matrix of the model: `up` and `down`, whose product is added to it (LoRA).
    changes: dict[str, tuple[Array, Array]]
    # From a word's mean state to its embedding, followed by a score for each of the `TAGS`.
    head: Array
    bias: Array

    @classmethod
    def read(cls, path: Path) -> Self:
        arrays = {name: array.astype(np.float32) for name, array in load_file(path).items()}
        parts = [name.removesuffix(".up") for name in arrays if name.endswith(".up")]
        changes = {part: (arrays[f"{part}.up"], arrays[f"{part}.down"]) for part in parts}
        return cls(changes, arrays["head"], arrays["bias"])

    @cached_property
    def identity(self) -> str:
        return hashlib.sha256(self.head.tobytes()).hexdigest()[:12]

    def write(self, path: Path) -> None:
        arrays = {"head": self.head, "bias": self.bias}
        for part, (up, down) in self.changes.items():
            arrays[f"{part}.up"] = up.astype(np.float16)
            arrays[f"{part}.down"] = down.astype(np.float16)
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path)
