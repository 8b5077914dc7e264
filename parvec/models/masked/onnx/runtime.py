"""The engine that runs a converted model."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from parvec.models.arrays import Array
from parvec.models.masked.engine import LONGEST, Engine, Fork, Outputs, Passage, Reading
from parvec.models.masked.onnx.attention import attend
from parvec.models.masked.onnx.family import Shape, read_config
from parvec.models.masked.pieces import Pieces

_ROWS_AT_ONCE = 256  # so that what one step writes is still in the processor's cache for the next


class OnnxEngine(Engine):
    """With 8-bit weights, what it makes of a passage is the same to the bit in any company."""

    def __init__(self, source: Path, converted: Path) -> None:
        def array(name: str) -> Array:
            return np.asarray(np.load(converted / f"{name}.npy", mmap_mode="r"))

        shape = Shape.of(read_config(source))
        self.architecture, self.depth, self._heads = shape.architecture, shape.depth, shape.heads
        self.pieces = Pieces.from_folder(source)
        self.words = dict(json.loads((converted / "words.json").read_bytes()))
        self.outputs = Outputs(array("outputs"), array("lengths"), array("bias"))
        self._inputs, self._positions = array("inputs"), array("positions")
        self.window = min(LONGEST, len(self._positions))
        self._stages = [_session(converted / f"stage{n}.onnx") for n in range(self.depth + 1)]
        self._output = _session(converted / "output.onnx")

    def read(self, passages: Sequence[Passage], layers: Sequence[int] = ()) -> list[Reading]:
        if not passages:
            return []
        ends = np.cumsum([len(passage.pieces) for passage in passages])
        spans = [slice(end - len(p.pieces), end) for p, end in zip(passages, ends, strict=True)]
        wanted = [s.start + i for p, s in zip(passages, spans, strict=True) for i in p.wanted]
        states, handed = self._stage(0, states=self._embedded(passages))
        kept = np.empty((len(layers), *states.shape), np.float32)
        memory, rows_wanted = [], wanted
        for layer in range(1, (self.depth if wanted else max(layers)) + 1):
            memory.append(handed)
            mixed = self._mixed(passages, handed, layer)
            if layer == self.depth and layer not in layers:  # nothing will attend to the others
                mixed, states, rows_wanted = mixed[wanted], states[wanted], list(range(len(wanted)))
            states, handed = self._stage(layer, mixed=mixed, states=states)
            if layer in layers:
                kept[layers.index(layer)] = states
        final = handed[rows_wanted] if wanted else states[:0]
        finals = np.split(final, np.cumsum([len(passage.wanted) for passage in passages])[:-1])
        return [
            Reading(passage.pieces, kept[:, span], own, [rows[span] for rows in memory])
            for passage, span, own in zip(passages, spans, finals, strict=True)
        ]

    def products(self, vectors: Array) -> Array:
        found: Array = self._output.run(None, {"vectors": vectors})[0]
        return found

    def _embedded(self, passages: Sequence[Passage]) -> Array:
        ids = [piece for passage in passages for piece in passage.pieces]
        positions = [
            (fork.position if fork else 0) + index
            for pieces, _, fork in passages
            for index in range(len(pieces))
        ]
        found: Array = self._inputs[ids] + self._positions[positions]
        return found

    def _mixed(self, passages: Sequence[Passage], handed: Array, layer: int) -> Array:
        def likeness(passage: Passage) -> tuple[int, Fork | None]:
            return len(passage.pieces), passage.fork

        mixed, start = [], 0
        for (length, fork), alike in groupby(passages, likeness):
            end = start + length * len(list(alike))
            seen = None
            if fork:
                trunk = fork.trunk.memory[layer - 1]
                seen = np.concatenate([trunk[: fork.start], trunk[fork.end :]])
            own = handed[start:end].reshape(-1, length, handed.shape[1])
            mixed.append(attend(own, self._heads, seen))
            start = end
        return np.concatenate(mixed)

    def _stage(self, stage: int, **inputs: Array) -> tuple[Array, Array]:
        count = -(-len(inputs["states"]) // _ROWS_AT_ONCE)
        parts = zip(*(np.array_split(rows, count) for rows in inputs.values()), strict=True)
        found = [self._stages[stage].run(None, dict(zip(inputs, p, strict=True))) for p in parts]
        states, handed = (np.concatenate(rows) for rows in zip(*found, strict=True))
        return states, handed


def _session(path: Path) -> Any:
    """On one thread: callers spread their work over the cores, which wastes less."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False  # or each stage would keep its own
    options.log_severity_level = 4  # errors are raised as well as logged
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
