"""The engine that runs any masked model of transformers, on any device of torch."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from parvec.errors import UsageError, require
from parvec.models.arrays import Array
from parvec.models.masked.adapter import LAST_LAYER, Adapter
from parvec.models.masked.engine import LONGEST, Adapted, Engine, Outputs, Passage, Reading, centred
from parvec.models.masked.onnx.family import FAMILY, Shape, has_plain_positions
from parvec.models.masked.pieces import Pieces

_PIECES_ON_A_GPU = 16_384


class TorchEngine(Engine):
    """The model's own code is never run."""

    def __init__(self, folder: Path, precision: str, device: str | None) -> None:
        self._torch = torch = require("torch", "neural", "running this model with torch")
        self._device = _device(torch, device)
        tokenizer, model = _load(folder)
        special = tokenizer.all_special_ids, tokenizer.mask_token_id, tokenizer.unk_token_id
        self.pieces = Pieces(tokenizer.backend_tokenizer, *special)
        config, layer = model.config, model.get_output_embeddings()
        embeddings = layer.weight.detach().numpy()
        self.words = self.pieces.whole_words(len(embeddings))
        embeddings = centred(embeddings, self.words)
        bias = (
            np.zeros(len(embeddings), "f4") if layer.bias is None else layer.bias.detach().numpy()
        )
        self.outputs = Outputs(embeddings, np.linalg.norm(embeddings, axis=1), bias)
        self._embeddings = torch.from_numpy(embeddings).to(self._device)
        self.depth = config.num_hidden_layers
        settings = config.to_dict()
        self.can_continue = has_plain_positions(settings, self.pieces)
        self._first_position = (
            Shape.of(settings).first_position if config.model_type in FAMILY else 0
        )
        positions = settings.get("max_position_embeddings", LONGEST + 2)
        positions -= max(2, self._first_position)
        self.window = min(LONGEST, tokenizer.model_max_length, positions)
        if self._device.type != "cpu":
            self.pieces_at_once = _PIECES_ON_A_GPU
        # The output layer costs as much as half of the model, so it is cut off here.
        layer.register_forward_pre_hook(self._capture)
        self._captured: Any = None
        self._model = model.to(self._device, getattr(torch, precision)).eval().requires_grad_(False)
        self._lock = threading.Lock()

    def _capture(self, layer: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        self._captured = inputs[0]
        return (inputs[0][..., :0, :],)

    def read(
        self, passages: Sequence[Passage], layers: Sequence[int] = (), continued: bool = True
    ) -> list[Reading]:
        with self._lock:
            return self._read(passages, layers)

    def adapted(self, adapter: Adapter) -> Adapted:
        changes = {
            self._model.base_model.get_submodule(part): [self._tensor(array) for array in pair]
            for part, pair in adapter.changes.items()
        }
        return partial(self._read_adapted, changes)

    def _read_adapted(self, changes: dict[Any, Any], passages: Sequence[Passage]) -> list[Array]:
        def change(linear: Any, inputs: tuple[Any, ...], output: Any) -> Any:
            up, down = changes[linear]
            return output + inputs[0] @ down.T @ up.T

        with self._lock, ExitStack() as hooks:
            for linear in changes:
                hooks.enter_context(linear.register_forward_hook(change))
            readings = self._read(passages, [LAST_LAYER])
        return [r.states[0, list(p.wanted)] for r, p in zip(readings, passages, strict=True)]

    def _read(self, passages: Sequence[Passage], layers: Sequence[int]) -> list[Reading]:
        def company(passage: Passage) -> object:
            if passage.fork and self.can_continue:
                return passage.fork.prefix
            # Outside the BERT family, padding can leak past its mask.
            return None if self.can_continue else len(_whole(passage)[0])

        readings = []
        for _, group in groupby(passages, company):
            alike = list(group)
            continued = self.can_continue and alike[0].fork
            inputs, starts = self._tree(alike) if continued else self._rows(alike)
            states, final = self._run(inputs, layers)
            for (pieces, wanted, _), start in zip(alike, starts, strict=True):
                own = slice(start, start + len(pieces))
                readings.append(Reading(pieces, states[:, own], final[own][list(wanted)]))
        return readings

    def products(self, vectors: Array) -> Array:
        given = self._torch.from_numpy(vectors).to(self._device)
        found: Array = (given @ self._embeddings.T).cpu().numpy()
        return found

    def _rows(self, passages: list[Passage]) -> tuple[dict[str, Array], list[int]]:
        """The model's arguments, and where each passage starts among all of their pieces."""
        rows, starts = zip(*map(_whole, passages), strict=True)
        longest, padding = max(map(len, rows)), self._model.config.pad_token_id or 0
        return {
            "input_ids": np.array([row + (padding,) * (longest - len(row)) for row in rows]),
            "attention_mask": np.arange(longest) < np.array([[len(row)] for row in rows]),
        }, [n * longest + start for n, start in enumerate(starts)]

    def _tree(self, continuations: list[Passage]) -> tuple[dict[str, Array], list[int]]:
        """The same for one prefix, followed by all of its continuations."""
        assert continuations[0].fork is not None
        ids = list(continuations[0].fork.prefix.pieces)
        prefix, total = (
            len(ids),
            len(ids) + sum(len(continuation.pieces) for continuation in continuations),
        )
        positions, starts, seen = list(range(prefix)), [], np.zeros((total, total), bool)
        seen[:, :prefix] = True
        for pieces, _, fork in continuations:
            assert fork is not None
            own = slice(len(ids), len(ids) + len(pieces))
            seen[own, fork.start : fork.end] = False
            seen[own, own] = True
            starts.append(own.start)
            ids += pieces
            positions += range(fork.position, fork.position + len(pieces))
        return {
            "input_ids": np.array([ids]),
            "position_ids": np.array([positions]) + self._first_position,
            "attention_mask": np.where(seen, 0, -1e9)[None, None],
        }, starts

    def _tensor(self, array: Array) -> Any:
        kind = self._model.dtype if array.dtype.kind == "f" else self._torch.long
        return self._torch.from_numpy(array).to(self._device, kind)

    def _run(self, inputs: dict[str, Array], layers: Sequence[int]) -> tuple[Array, Array]:
        arguments = {name: self._tensor(array) for name, array in inputs.items()}
        hidden = self._model(**arguments, output_hidden_states=True).hidden_states
        final, self._captured = self._captured, None
        if final is None:
            raise ValueError("its output layer cannot be reached")
        final = final.flatten(0, 1).float().cpu().numpy()
        states = [
            hidden[layer].flatten(0, 1)[: len(final)].float().cpu().numpy() for layer in layers
        ]
        return np.array(states, np.float32).reshape(
            len(layers), len(final), hidden[0].shape[-1]
        ), final


def _whole(passage: Passage) -> tuple[tuple[int, ...], int]:
    """A passage as one input, and where its own pieces start."""
    pieces, _, fork = passage
    if fork is None:
        return pieces, 0
    return fork.prefix.pieces[: fork.start] + pieces + fork.prefix.pieces[fork.end :], fork.start


def _load(folder: Path) -> tuple[Any, Any]:
    transformers = require("transformers", "neural", "running this model with torch")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, report = transformers.AutoModelForMaskedLM.from_pretrained(
        folder,
        trust_remote_code=False,
        weights_only=True,
        output_loading_info=True,
        dtype="float32",
    )
    if model.config.is_encoder_decoder:
        raise ValueError("it has a decoder, and only encoders can be used")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if tokenizer.mask_token_id is None or report["missing_keys"]:
        raise ValueError("it has no trained head that predicts a masked word")
    if not tokenizer.is_fast:
        raise ValueError("its tokeniser does not say where in the text its pieces lie")
    return tokenizer, model


def _device(torch: Any, name: str | None) -> Any:
    if name in (None, "auto"):
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, NotImplementedError, ImportError) as error:
        reason = str(error).partition("\n")[0][:150]
        raise UsageError(
            f'cannot use the device "{name}" ({reason})', "try --device cpu"
        ) from error
    return torch.device(name)
