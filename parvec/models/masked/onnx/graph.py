"""Writes a small ONNX graph whose every step treats each row by itself."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from scipy.special import erf

from parvec.models.arrays import Array

# Without VNNI, a processor adds two products in 16 bits, and 2 * 255 * 64 is the most that fits.
_LARGEST_WEIGHT = 64
_LARGEST_INPUT = 127
GELU_FLOOR = -0.17
_OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]


class Value(NamedTuple):
    """A matrix in the graph, and what it holds when the model reads a sample of text."""

    name: str
    sample: Array
    floor: float | None = None  # a bound on its entries, if one is known


class Graph:
    def __init__(self, quantised: bool) -> None:
        self._quantised = quantised
        self._inputs: list[Value] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, sample: Array) -> Value:
        self._inputs.append(Value(name, sample))
        return self._inputs[-1]

    def add(self, one: Value, other: Value) -> Value:
        return Value(self._node("Add", one.name, other.name), one.sample + other.sample)

    def copy(self, rows: Value) -> Value:
        return Value(self._node("Identity", rows.name), rows.sample)

    def gelu(self, rows: Value) -> Value:
        sample = rows.sample * (1 + erf(rows.sample * 0.5**0.5)) / 2
        return Value(self._node("Gelu", rows.name), sample, GELU_FLOOR)

    def norm(self, rows: Value, gain: Array, bias: Array, epsilon: float) -> Value:
        spread = np.sqrt(rows.sample.var(axis=1, keepdims=True) + epsilon)
        sample = (rows.sample - rows.sample.mean(axis=1, keepdims=True)) / spread * gain + bias
        name = self._node("LayerNormalization", rows.name, gain, bias, epsilon=epsilon)
        return Value(name, sample)

    def linear(self, rows: Value, weights: Array, bias: Array) -> Value:
        """`weights` has a row for each column of the result."""
        sample = rows.sample @ weights.T + bias
        if not self._quantised:
            return Value(self._node("Add", self.product(rows.name, weights), bias), sample)
        if rows.floor is None:
            # A few columns are many times the size of the rest, and would leave those only a bit
            # or two. So each is centred and scaled, and the weights make up for it.
            shift = rows.sample.mean(axis=0)
            scale = np.sqrt(_size(rows.sample - shift) / _size(weights))
            even = self._node("Mul", self._node("Sub", rows.name, shift), 1 / scale)
            product = self.product(even, weights * scale)
            bias = bias + weights @ shift
        else:
            lifted = self._node("Sub", rows.name, np.array(rows.floor, np.float32))
            steps, step = _in_steps(weights)
            product = self._integer_product(lifted, steps, step, signed=False)
            # The rounded weights would move the mean of the result, so the bias puts it back.
            mean = rows.sample.mean(axis=0)
            bias = bias + weights @ mean - steps @ (mean - rows.floor) * step
        return Value(self._node("Add", product, bias), sample)

    def product(self, rows: str, weights: Array) -> str:
        if self._quantised:
            return self._integer_product(rows, *_in_steps(weights), signed=True)
        return self._node("MatMul", rows, weights.T)

    def _integer_product(self, rows: str, steps: Array, step: Array, signed: bool) -> str:
        """Each row has a scale of its own, so that it does not depend on the others."""
        across, levels = np.array([1]), _LARGEST_INPUT if signed else 255
        sizes = self._node("Abs", rows) if signed else rows
        largest = self._node("ReduceMax", sizes, across, keepdims=0)
        scales = self._node("Mul", largest, np.array(1 / levels, np.float32))
        scales = self._node("Add", scales, np.array(1e-20, np.float32))
        zero = np.array(128 if signed else 0, np.uint8)
        zeros = self._node("Expand", zero, self._node("Shape", scales))
        small = self._node("QuantizeLinear", rows, scales, zeros, axis=0)
        arguments = small, steps.T, np.array(1, np.float32), step, zero
        product = self._node("MatMulIntegerToFloat", *arguments, domain="com.microsoft")
        return self._node("Mul", product, self._node("Unsqueeze", scales, across))

    def _node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        name = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def save(self, path: Path, *outputs: str) -> None:
        """The weights go in a second file, which the runtime maps instead of parsing it."""

        def declared(name: str, width: int | None = None) -> Any:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", width])

        inputs = [declared(value.name, value.sample.shape[1]) for value in self._inputs]
        graph = helper.make_graph(
            self._nodes, path.stem, inputs, [declared(name) for name in outputs], self._constants
        )
        model = helper.make_model(graph, opset_imports=_OPSETS, ir_version=10)
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")


def _size(matrix: Array) -> Array:
    """Of each column: its root mean square, and never nothing."""
    found: Array = np.sqrt(np.square(matrix).mean(axis=0)) + np.float32(1e-6)
    return found


def _in_steps(weights: Array) -> tuple[Array, Array]:
    """Whole numbers, and for each row what one of them is worth."""
    step = np.abs(weights).max(axis=1) / _LARGEST_WEIGHT + np.float32(1e-20)
    return np.rint(weights / step[:, None]).astype(np.int8), step
