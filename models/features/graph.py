"""The parts from which a transformer's int8 ONNX graph is assembled, without PyTorch."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from models.arrays import Floats

# Weights keep 7 bits, so that int8 sums cannot saturate, and two CPUs' vectors keep a cosine of 0.999.
LARGEST_WEIGHT = 63
# GELU never falls below this. So many of a byte's levels are kept for its negative values.
LOWEST_GELU, NEGATIVE_LEVELS = -0.17, 16
# The domain of onnxruntime's own, fused operators.
CONTRIB = "com.microsoft"
EPSILON = 1e-6
HEAD_WIDTH = 64

Shape = Sequence[int | str | None]


class Graph:
    """A method that adds nodes returns the name of their output. Tokens are (1, N, width)."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self.weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def input(self, name: str, element_type: int, shape: Shape) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element_type, shape))
        return name

    def output(self, name: str, source: str, shape: Shape) -> None:
        self._nodes.append(helper.make_node("Identity", [source], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def layer(self, *names: str) -> tuple[Floats, Floats]:
        """A layer's weight and bias, or those of several, stacked."""
        weight, bias = (
            np.concatenate([self.weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")
        )
        return weight, bias

    def norm(self, tokens: str, name: str) -> str:
        return self.node("LayerNormalization", tokens, *map(self.constant, self.layer(name)), epsilon=EPSILON)

    def folded_norm(self, tokens: str, name: str, weight: Floats, bias: Floats) -> tuple[str, Floats, Floats]:
        """The normalised tokens, and the weight and bias of the next layer, which finish the norm's work.

        The norm's gain is shared evenly with the weights: whichever took it all would round worse.
        """
        gain, shift = self.layer(name)
        share = np.sqrt(np.abs(gain)) + 1e-6
        normalised = self.node("LayerNormalization", tokens, self.constant(share), epsilon=EPSILON)
        return normalised, weight * (gain / share), bias + weight @ shift

    def float_linear(self, tokens: str, weight: Floats, bias: Floats) -> str:
        return self.node("Add", self.node("MatMul", tokens, self.constant(weight.T)), self.constant(bias))

    def int8_linear(self, tokens: str, weight: Floats, bias: Floats) -> str:
        """All the tokens are rounded on one scale."""
        inputs = tokens, *map(self.constant, quantise(weight)), "", self.constant(bias)
        return self.node("DynamicQuantizeMatMul", *inputs, domain=CONTRIB)

    def int8_thirds(self, tokens: str, weight: Floats, bias: Floats) -> list[str]:
        """The `thirds` of an `int8_linear`, without the copying."""
        rounded, step, zero = names = [f"{tokens}_{part}" for part in ("rounded", "step", "zero")]
        self._nodes.append(helper.make_node("DynamicQuantizeLinear", [tokens], names))
        thirds = []
        for own_weight, own_bias in zip(np.split(weight, 3), np.split(bias, 3), strict=True):
            whole, weight_steps = map(self.constant, quantise(own_weight))
            inputs = rounded, whole, step, weight_steps, zero, "", self.constant(own_bias)
            thirds.append(self.node("MatMulIntegerToFloat", *inputs, domain=CONTRIB))
        return thirds

    def tokenwise_linear(self, hidden: str, weight: Floats, bias: Floats) -> str:
        """For GELU's output: each token is rounded on a scale of its own."""
        peaks = self.node("ReduceMax", hidden, self.constant([0, 2]), keepdims=0)
        steps = self.node("Div", peaks, self.constant(255.0 - NEGATIVE_LEVELS))
        steps = self.node("Max", steps, self.constant(-LOWEST_GELU / NEGATIVE_LEVELS))
        zero = self.constant(np.uint8(NEGATIVE_LEVELS))
        zeros = self.node("Expand", zero, self.node("Shape", steps))
        rounded = self.node("QuantizeLinear", hidden, steps, zeros, axis=1)
        whole, weight_steps = map(self.constant, quantise(weight))
        inputs = rounded, whole, self.constant(1.0), weight_steps, zero
        product = self.node("MatMulIntegerToFloat", *inputs, domain=CONTRIB)
        return self.node("Add", self.node("Mul", product, self.reshape(steps, -1, 1)), self.constant(bias))

    def reshape(self, tensor: str, *shape: int) -> str:
        return self.node("Reshape", tensor, self.constant(shape))

    def thirds(self, joined: str) -> list[str]:
        """The queries, keys and values that one layer gave side by side."""
        names = [f"{joined}_{part}" for part in "qkv"]
        self._nodes.append(helper.make_node("Split", [joined], names, axis=2, num_outputs=3))
        return names

    def attention(self, queries: str, keys: str, values: str, heads: int) -> str:
        """The products read each head where it lies. `MultiHeadAttention` would copy them apart, and is slower."""
        queries, keys, values = (self.reshape(it, -1, heads, HEAD_WIDTH) for it in (queries, keys, values))
        by_head = partial(self.node, "FusedMatMul", domain=CONTRIB, transBatchB=1)
        shares = self.node("Softmax", by_head(queries, keys, transBatchA=1, transB=1, alpha=HEAD_WIDTH**-0.5))
        mixed = self.node("Transpose", by_head(shares, values), perm=[1, 0, 2])
        return self.reshape(mixed, 1, -1, heads * HEAD_WIDTH)

    def gelu(self, tokens: str) -> str:
        return self.node("FastGelu", tokens, domain=CONTRIB)

    def slice(self, tokens: str, start: int, stop: int = np.iinfo(np.int32).max) -> str:
        return self.node("Slice", tokens, self.constant([start]), self.constant([stop]), self.constant([1]))

    def serialise(self, name: str) -> bytes:
        graph = helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString())


def quantise(weight: Floats, largest: int = LARGEST_WEIGHT) -> tuple[NDArray[np.int8], Floats]:
    """An (outputs, inputs) weight as (inputs, outputs) whole numbers, and each output's step."""
    steps = np.abs(weight).max(axis=1) / largest + 1e-12
    return np.round(weight.T / steps).astype(np.int8), steps
