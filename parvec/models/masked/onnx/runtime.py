"""The engine that runs a converted model."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from parvec.jobs import cores
from parvec.models.arrays import Array
from parvec.models.masked.adapter import FIRST_LAYER, LAST_LAYER, Adapter
from parvec.models.masked.engine import LONGEST, Adapted, Engine, Fork, Outputs, Passage, Reading
from parvec.models.masked.onnx.attention import attend
from parvec.models.masked.onnx.family import Shape, read_config
from parvec.models.masked.pieces import Pieces

_ROWS_AT_ONCE = 256  # so that what one step writes is still in the processor's cache for the next
_SHARED_PASSAGES = 256  # of up to 64 pieces: 100 MB at most
_SHARED_LENGTH = 66
_readers = threading.Semaphore(cores())


@contextmanager
def _on_a_core() -> Iterator[None]:
    """More readers than cores, as when several sessions ask at once, would only take more memory."""
    with _readers:
        yield


class OnnxEngine(Engine):
    """With 8-bit weights, what it makes of a passage is the same to the bit in any company."""

    def __init__(self, source: Path, convert: Callable[[Adapter | None], Path]) -> None:
        self._convert, converted = convert, convert(None)

        def array(name: str) -> Array:
            return np.asarray(np.load(converted / f"{name}.npy", mmap_mode="r"))

        shape = Shape.of(read_config(source))
        self.depth, self._heads = shape.depth, shape.heads
        self.pieces = Pieces.from_folder(source)
        self.words = dict(json.loads((converted / "words.json").read_bytes()))
        self.outputs = Outputs(array("outputs"), array("lengths"), array("bias"))
        self._inputs, self._positions = array("inputs"), array("positions")
        self.window = min(LONGEST, len(self._positions))
        self._stages = [session(converted / f"stage{n}.onnx") for n in range(self.depth + 1)]
        self._output = session(converted / "output.onnx")
        self._latest: dict[tuple[int, ...], Array] = {}
        self._lock = threading.Lock()

    @_on_a_core()
    def read(
        self, passages: Sequence[Passage], layers: Sequence[int] = (), continued: bool = True
    ) -> list[Reading]:
        if not passages:
            return []
        spans, wanted = _places(passages)
        if continued or layers or self.depth < LAST_LAYER:
            first, (states, memory) = 1, self._start(passages)
            mixed = self._mixed(passages, memory[0], 1)
        else:
            first, memory, (states, mixed) = FIRST_LAYER, [], self._shared(passages)
        kept = np.empty((len(layers), *states.shape), np.float32)
        last, rows_wanted = self.depth if wanted else max(layers), wanted
        for layer in range(first, last + 1):
            if layer == self.depth and layer not in layers:  # nothing will attend to the others
                mixed, states, rows_wanted = mixed[wanted], states[wanted], list(range(len(wanted)))
            states, handed = _run(self._stages[layer], mixed=mixed, states=states)
            if layer in layers:
                kept[layers.index(layer)] = states
            if layer < last:
                memory.append(handed)
                mixed = self._mixed(passages, handed, layer + 1)
        finals = _by_passage(handed[rows_wanted] if wanted else states[:0], passages)
        return [
            Reading(passage.pieces, kept[:, span], own, [rows[span] for rows in memory])
            for passage, span, own in zip(passages, spans, finals, strict=True)
        ]

    def adapted(self, adapter: Adapter) -> Adapted:
        folder, layers = self._convert(adapter), range(FIRST_LAYER, LAST_LAYER + 1)
        return partial(self._read_adapted, [session(folder / f"stage{n}.onnx") for n in layers])

    @_on_a_core()
    def _read_adapted(self, stages: list[Any], passages: Sequence[Passage]) -> list[Array]:
        states, mixed = self._shared(passages)
        for layer, stage in enumerate(stages[:-1], FIRST_LAYER):
            states, handed = _run(stage, mixed=mixed, states=states)
            mixed = self._mixed(passages, handed, layer + 1)
        _, wanted = _places(passages)
        states, _ = _run(stages[-1], mixed=mixed[wanted], states=states[wanted])
        return _by_passage(states, passages)

    def _start(self, passages: Sequence[Passage]) -> tuple[Array, list[Array]]:
        states, handed = _run(self._stages[0], states=self._embedded(passages))
        return states, [handed]

    def _shared(self, passages: Sequence[Passage]) -> tuple[Array, Array]:
        """What enters the first stage that an adapter changes. The latest are kept, for both models."""
        with self._lock:
            found = {p.pieces: self._latest[p.pieces] for p in passages if p.pieces in self._latest}
        if new := [passage for passage in passages if passage.pieces not in found]:
            states, (handed,) = self._start(new)
            for layer in range(1, FIRST_LAYER):
                mixed = self._mixed(new, handed, layer)
                states, handed = _run(self._stages[layer], mixed=mixed, states=states)
            both = np.stack([states, self._mixed(new, handed, FIRST_LAYER)])
            for passage, span in zip(new, _places(new)[0], strict=True):
                found[passage.pieces] = both[:, span].copy()  # a view would keep the whole batch
        with self._lock:
            short = {
                pieces: rows for pieces, rows in found.items() if len(pieces) <= _SHARED_LENGTH
            }
            self._latest = dict([*(self._latest | short).items()][-_SHARED_PASSAGES:])
        states, mixed = np.concatenate([found[passage.pieces] for passage in passages], axis=1)
        return states, mixed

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
                prefix = fork.prefix.memory[layer - 1]
                seen = np.concatenate([prefix[: fork.start], prefix[fork.end :]])
            own = handed[start:end].reshape(-1, length, handed.shape[1])
            mixed.append(attend(own, self._heads, seen))
            start = end
        return np.concatenate(mixed)


def _places(passages: Sequence[Passage]) -> tuple[list[slice], list[int]]:
    """With all their pieces end to end: the rows of each passage, and those that are wanted."""
    ends = np.cumsum([len(passage.pieces) for passage in passages])
    spans = [slice(end - len(p.pieces), end) for p, end in zip(passages, ends, strict=True)]
    return spans, [s.start + i for p, s in zip(passages, spans, strict=True) for i in p.wanted]


def _by_passage(wanted: Array, passages: Sequence[Passage]) -> list[Array]:
    return np.split(wanted, np.cumsum([len(passage.wanted) for passage in passages])[:-1])


def _run(stage: Any, **inputs: Array) -> tuple[Array, Array]:
    count = -(-len(inputs["states"]) // _ROWS_AT_ONCE)
    parts = zip(*(np.array_split(rows, count) for rows in inputs.values()), strict=True)
    found = [stage.run(None, dict(zip(inputs, part, strict=True))) for part in parts]
    states, handed = (np.concatenate(rows) for rows in zip(*found, strict=True))
    return states, handed


def session(path: Path) -> Any:
    """On one thread: callers spread their work over the cores, which wastes less."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False  # or each stage would keep its own
    options.log_severity_level = 4  # errors are raised as well as logged
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
