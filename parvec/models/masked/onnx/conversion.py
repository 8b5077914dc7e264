"""Turns a model's safetensors files into the graphs and arrays that the engine loads.

The model is cut where pieces attend to one another. Each stage between two cuts is a graph.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from parvec.errors import ParvecError
from parvec.models.arrays import Array
from parvec.models.masked.adapter import FIRST_LAYER, LAST_LAYER, Adapter
from parvec.models.masked.engine import centred
from parvec.models.masked.onnx.attention import attend
from parvec.models.masked.onnx.family import FAMILY, Shape, obstacle, read_config, usual_name
from parvec.models.masked.onnx.graph import Graph, Value
from parvec.models.masked.pieces import Pieces
from parvec.progress import Progress

ADAPTED_STAGES = range(FIRST_LAYER, LAST_LAYER + 1)
_INPUTS = "embeddings.word_embeddings"
# Any text shows which of a layer's columns are large.
_SAMPLE = (
    "When the river rose in 1927, the town's oldest bridge was quickly closed to heavy traffic.",
    '"I never liked him much," she said, "but he keeps his promises, and that is rare enough."',
    "Prices should fall if the committee agrees; most economists, however, expect a long delay.",
    "Each cell divides about twice a day (see below), using energy that it has stored as sugar.",
    "Am nächsten Morgen fuhren wir weiter. Nadie sabía dónde estaba la llave. Il pleut encore.",
    "Why don't you bring the children over on Sunday, so that we can all walk along the beach?",
)


class Weights:
    def __init__(self, folder: Path, adapter: Adapter | None = None) -> None:
        self._changes = adapter.changes if adapter else {}
        files: list[Any] = [
            safe_open(path, "numpy") for path in sorted(folder.glob("*.safetensors"))
        ]
        self._places = {usual_name(key): (file, key) for file in files for key in file.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Array:
        if name not in self._places:
            raise ValueError(f"its weights lack {name}")
        file, key = self._places[name]
        return np.asarray(file.get_tensor(key), np.float32)

    def of(self, part: str) -> tuple[Array, Array]:
        weights = self[f"{part}.weight"]
        if part in self._changes:
            up, down = self._changes[part]
            weights = weights + up @ down
        return weights, self[f"{part}.bias"]


class Conversion:
    """With an adapter, it writes only the stages that this changes."""

    def __init__(
        self, source: Path, target: Path, quantised: bool, adapter: Adapter | None = None
    ) -> None:
        if reason := obstacle(source):
            raise ParvecError(
                f"ONNX Runtime cannot run this model: {reason}", "try --engine torch-float32"
            )
        self._target = target
        self._quantised = quantised
        self._shape = Shape.of(read_config(source))
        self._names = FAMILY[self._shape.architecture]
        self._weights = Weights(source, adapter)
        self._is_whole = adapter is None
        self._stages = range(self._shape.depth + 1) if self._is_whole else ADAPTED_STAGES
        self._pieces = Pieces.from_folder(source)

    def write(self) -> None:
        if f"{self._names.head}.weight" not in self._weights:
            raise ValueError("it has no trained head that predicts a masked word")
        with Progress("Converting the model", self._stages[-1] + 1) as progress:
            embedded = self._write_inputs()
            ends = np.cumsum([len(passage) for passage in embedded])[:-1]
            states, handed = self._write_first_stage(np.concatenate(embedded))
            for layer in range(self._stages[-1]):
                mixed = [attend(own[None], self._shape.heads) for own in np.split(handed, ends)]
                states, handed = self._write_stage(layer, np.concatenate(mixed), states)
                progress.advance()
            if self._is_whole:
                self._write_outputs(handed)
            progress.advance()

    def _write_inputs(self) -> list[Array]:
        """Returns the sample, embedded."""
        inputs = self._embeddings(_INPUTS, tied_to=self._names.output)
        positions = self._weights["embeddings.position_embeddings.weight"]
        positions = positions[self._shape.first_position :]
        if (segments := "embeddings.token_type_embeddings.weight") in self._weights:
            positions = positions + self._weights[segments][0]
        if self._is_whole:
            self._save_embeddings("inputs", inputs)
            np.save(self._target / "positions.npy", positions)
        embedded = []
        for sentence in _SAMPLE:
            ids = [*self._pieces.opening, *self._pieces.of(sentence), *self._pieces.closing]
            ids[len(ids) // 2] = self._pieces.mask
            embedded.append(inputs[ids[: len(positions)]] + positions[: len(ids)])
        return embedded

    def _write_first_stage(self, embedded: Array) -> tuple[Array, Array]:
        graph = Graph(self._quantised)
        states = self._norm(graph, graph.input("states", embedded), "embeddings.LayerNorm")
        return self._finish(graph, 0, states)

    def _write_stage(self, layer: int, mixed: Array, before: Array) -> tuple[Array, Array]:
        graph, names = Graph(self._quantised), self._names
        prefix = names.layer.format(layer)

        def linear(rows: Value, part: str) -> Value:
            return graph.linear(rows, *self._weights.of(prefix + part))

        change = linear(graph.input("mixed", mixed), names.mixing)
        states = graph.add(graph.input("states", before), change)
        states = self._norm(graph, states, prefix + names.first_norm)
        change = linear(graph.gelu(linear(states, names.widening)), names.narrowing)
        states = self._norm(graph, graph.add(states, change), prefix + names.second_norm)
        return self._finish(graph, layer + 1, states)

    def _finish(self, graph: Graph, stage: int, states: Value) -> tuple[Array, Array]:
        """A stage hands on its states, and what the next attention or the output layer needs."""
        if stage < self._stages[-1]:
            prefix = self._names.layer.format(stage)
            query, key, value = (self._weights.of(prefix + n) for n in self._names.attention)
            scale = (len(query[0]) // self._shape.heads) ** -0.5
            joined = (np.concatenate([query[i] * scale, key[i], value[i]]) for i in (0, 1))
            handed = graph.linear(states, *joined)
        elif not self._is_whole:
            handed = graph.copy(states)
        else:
            head = graph.gelu(graph.linear(states, *self._weights.of(self._names.head)))
            handed = self._norm(graph, head, self._names.head_norm)
        if stage in self._stages:
            graph.save(self._target / f"stage{stage}.onnx", states.name, handed.name)
        return states.sample, handed.sample

    def _write_outputs(self, final: Array) -> None:
        embeddings = self._embeddings(self._names.output, tied_to=_INPUTS)
        words = self._pieces.whole_words(len(embeddings))
        embeddings = centred(embeddings, words)
        (self._target / "words.json").write_text(json.dumps(list(words.items())))
        self._save_embeddings("outputs", embeddings)
        np.save(self._target / "lengths.npy", np.linalg.norm(embeddings, axis=1))
        own = f"{self._names.output}.bias"
        bias = self._weights[own if own in self._weights else self._names.output_bias]
        np.save(self._target / "bias.npy", bias)
        graph = Graph(self._quantised)
        products = graph.product(graph.input("vectors", final).name, embeddings)
        graph.save(self._target / "output.onnx", products)

    def _embeddings(self, part: str, tied_to: str) -> Array:
        """As in transformers, a matrix that the checkpoint has is used, whatever its config says."""
        is_shared = self._shape.tied and f"{part}.weight" not in self._weights
        return self._weights[f"{tied_to if is_shared else part}.weight"]

    def _norm(self, graph: Graph, rows: Value, part: str) -> Value:
        return graph.norm(rows, *self._weights.of(part), self._shape.epsilon)

    def _save_embeddings(self, name: str, rows: Array) -> None:
        np.save(self._target / f"{name}.npy", rows.astype(np.float16) if self._quantised else rows)
