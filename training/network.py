"""A masked model whose upper layers learn low-rank changes (LoRA).

Its own matrices never change, so they run with 8-bit weights on ONNX Runtime, forwards and
backwards. That is twice as quick on a processor, and is how parvec will run them.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from parvec.models.masked.adapter import FIRST_LAYER, LAST_LAYER
from parvec.models.masked.engine import Engine, Passage
from parvec.models.masked.onnx.conversion import Weights
from parvec.models.masked.onnx.family import Names, Shape, read_config
from parvec.models.masked.onnx.graph import GELU_FLOOR, Graph, Value
from parvec.models.masked.onnx.runtime import session
from training.batches import Batch

_RANK, _GAIN = 16, 2
_NAMES = Names()

Product = Callable[[Tensor], Tensor]


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context, rows: Tensor, forwards: Product, backwards: Product) -> Tensor:
        context.backwards = backwards
        return forwards(rows)

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.backwards(gradient), None, None


def _quantised(sample: Value, weights: np.ndarray, bias: np.ndarray | None = None) -> Product:
    graph = Graph(quantised=True)
    graph.input(sample.name, sample.sample)
    result = (
        graph.product(sample.name, weights)
        if bias is None
        else graph.linear(sample, weights, bias).name
    )
    with tempfile.TemporaryDirectory() as folder:
        graph.save(Path(folder, "product.onnx"), result)
        runtime = session(Path(folder, "product.onnx"))
    return lambda rows: torch.from_numpy(
        runtime.run(None, {sample.name: rows.detach().contiguous().numpy()})[0]
    )


class Linear(nn.Module):
    """Some matrices of the model that read the same rows, and share the `down` of their change."""

    def __init__(self, weights: Weights, parts: list[str], floor: float | None = None) -> None:
        super().__init__()
        self.parts, self._floor = parts, floor
        self._weights, self._bias = map(np.concatenate, zip(*map(weights.of, parts), strict=True))
        outputs, inputs = self._weights.shape
        self.down = nn.Parameter(torch.empty(_RANK, inputs).uniform_(-1, 1) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, _RANK))
        self._products: tuple[Product, Product] | None = None

    def forward(self, rows: Tensor) -> Tensor:
        if self._products is None:  # the first rows show which columns are large
            sample = Value("rows", rows.detach().numpy(), self._floor)
            self._products = (
                _quantised(sample, self._weights, self._bias),
                _quantised(Value("rows", self._bias[None]), self._weights.T.copy()),
            )
        frozen = _Frozen.apply(rows, *self._products)
        return torch.addmm(frozen, rows @ self.down.T, self.up.T, alpha=_GAIN)

    def changes(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        ups = np.split(_GAIN * self.up.detach().numpy(), len(self.parts))
        down = self.down.detach().numpy()
        return {part: (up, down) for part, up in zip(self.parts, ups, strict=True)}


class _Layer(nn.Module):
    def __init__(self, weights: Weights, shape: Shape, number: int) -> None:
        super().__init__()
        prefix, self._shape = _NAMES.layer.format(number - 1), shape
        self.attention = Linear(weights, [prefix + part for part in _NAMES.attention])
        self.attention.requires_grad_(number > FIRST_LAYER)
        self.mixing = Linear(weights, [prefix + _NAMES.mixing])
        self.widening = Linear(weights, [prefix + _NAMES.widening])
        self.narrowing = Linear(weights, [prefix + _NAMES.narrowing], GELU_FLOOR)
        self._norms = [
            [torch.tensor(array) for array in weights.of(prefix + part)]
            for part in (_NAMES.first_norm, _NAMES.second_norm)
        ]

    def forward(self, states: Tensor, is_token: Tensor, wanted: Tensor | slice) -> Tensor:
        """`states` has the batch's tokens end to end, and `is_token` their places when padded."""
        own = self.attention(states)
        padded = own.new_zeros(*is_token.shape, own.shape[1]).index_put((is_token,), own)
        queries, keys, values = padded.view(*is_token.shape, 3, self._shape.heads, -1).unbind(2)
        mixed = functional.scaled_dot_product_attention(
            *(part.transpose(1, 2) for part in (queries, keys, values)), is_token[:, None, None]
        )
        mixed = mixed.transpose(1, 2)[is_token].flatten(1)
        states = self._norm(states[wanted] + self.mixing(mixed[wanted]), 0)
        return self._norm(states + self.narrowing(functional.gelu(self.widening(states))), 1)

    def _norm(self, rows: Tensor, which: int) -> Tensor:
        return functional.layer_norm(rows, rows.shape[1:], *self._norms[which], self._shape.epsilon)


class Network(nn.Module):
    def __init__(self, folder: Path, engine: Engine) -> None:
        super().__init__()
        weights, shape = Weights(folder), Shape.of(read_config(folder))
        self._engine = engine
        numbers = range(FIRST_LAYER, LAST_LAYER + 1)
        self.layers = nn.ModuleList(_Layer(weights, shape, number) for number in numbers)

    def forward(self, batch: Batch) -> Tensor:
        """For each word of each example, the mean state of its subword tokens."""
        readings = self._engine.read([Passage(e.tokens) for e in batch], [FIRST_LAYER - 1])
        states = torch.from_numpy(np.concatenate([reading.states[0] for reading in readings]))
        lengths = torch.tensor([len(example.tokens) for example in batch])
        is_token = torch.arange(int(lengths.max())) < lengths[:, None]
        starts = (lengths.cumsum(0) - lengths).tolist()
        spans = [
            range(start + word.start, start + word.end)
            for example, start in zip(batch, starts, strict=True)
            for word in example.words
        ]
        for layer in self.layers[:-1]:
            states = layer(states, is_token, slice(None))
        states = self.layers[-1](states, is_token, torch.tensor([i for s in spans for i in s]))
        sizes = torch.tensor([len(span) for span in spans])
        owners = torch.repeat_interleave(sizes)
        return (
            states.new_zeros(len(spans), states.shape[1]).index_add(0, owners, states)
            / sizes[:, None]
        )

    def changes(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        learning = (m for m in self.modules() if isinstance(m, Linear) and m.up.requires_grad)
        return {part: pair for linear in learning for part, pair in linear.changes().items()}
