"""DINOv2-S as an int8 ONNX graph, assembled from its published weights without PyTorch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from models.arrays import Floats

BLOCKS = 12
HEADS = 6
WIDTH = 384
# The mean patch entering these blocks describes a scene better than the class token alone does.
SCENE_BLOCKS = (9, 11)
# Weights keep 7 bits, so that int8 sums cannot saturate and every CPU gives the same vectors.
LARGEST_WEIGHT = 63

_PIXEL_MEAN = np.array([0.485, 0.456, 0.406])
_PIXEL_DEVIATION = np.array([0.229, 0.224, 0.225])
_CONTRIB = "com.microsoft"


def build_graph(weights: Mapping[str, Floats]) -> bytes:
    """The serialised graph.

    It takes `patches` (1, N, 588) bytes and their `positions` (N, 384). It gives `summary` (1, 3, 384), which
    is the class token and the two mean patches, and `values` (1, N, 384), the last block's attention values.
    """
    graph = _Graph(weights)
    tokens = graph.embed()
    means = []
    for block in range(BLOCKS):
        if block in SCENE_BLOCKS:
            means.append(graph.node("ReduceMean", graph.patches_of(tokens), graph.constant([1])))
        tokens, values = graph.attend(tokens, f"encoder.layer.{block}.", class_only=block == BLOCKS - 1)
        tokens = graph.feed_forward(tokens, f"encoder.layer.{block}.")
    final = [graph.constant(weights[f"layernorm.{part}"]) for part in ("weight", "bias")]
    class_token = graph.node("LayerNormalization", tokens, *final, epsilon=1e-6)
    return graph.serialise(graph.node("Concat", class_token, *means, axis=1), graph.patches_of(values))


def position_table(weights: Mapping[str, Floats]) -> Floats:
    """The (37, 37, 384) position embeddings, to be resized to each picture's grid."""
    return weights["embeddings.position_embeddings"][0, 1:].reshape(37, 37, WIDTH)


class _Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def embed(self) -> str:
        """Pixel normalisation is folded into the patch projection."""
        kernel, bias = self._layer("embeddings.patch_embeddings.projection")
        kernel = kernel.transpose(2, 3, 1, 0) / _PIXEL_DEVIATION[:, None]
        bias = bias - (kernel * _PIXEL_MEAN[:, None]).sum(axis=(0, 1, 2))
        pixels = self.node("Cast", "patches", to=TensorProto.FLOAT)
        projected = self.node("MatMul", pixels, self.constant(kernel.reshape(-1, WIDTH) / 255))
        patches = self.node("Add", self.node("Add", projected, self.constant(bias)), "positions")
        first = self._weights["embeddings.cls_token"] + self._weights["embeddings.position_embeddings"][:, :1]
        return self.node("Concat", self.constant(first), patches, axis=1)

    def attend(self, tokens: str, block: str, class_only: bool) -> tuple[str, str]:
        """The tokens after attention, and the values. The last block need update only the class token."""
        parts = [self._layer(f"{block}attention.attention.{part}") for part in ("query", "key", "value")]
        weight, bias = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        joined = self._normalised_linear(tokens, block + "norm1", weight, bias)
        queries, keys, values = names = [f"{joined}_{part}" for part in "qkv"]
        self._nodes.append(helper.make_node("Split", [joined], names, axis=2, num_outputs=3))
        if class_only:
            tokens, queries = self._slice(tokens, 0, 1), self._slice(queries, 0, 1)
        mixed = self.node("MultiHeadAttention", queries, keys, values, domain=_CONTRIB, num_heads=HEADS)
        return self._residual(tokens, mixed, block + "attention.output.dense", block + "layer_scale1"), values

    def feed_forward(self, tokens: str, block: str) -> str:
        hidden = self._normalised_linear(tokens, block + "norm2", *self._layer(block + "mlp.fc1"))
        activated = self.node("FastGelu", hidden, domain=_CONTRIB)
        return self._residual(tokens, activated, block + "mlp.fc2", block + "layer_scale2")

    def patches_of(self, tokens: str) -> str:
        return self._slice(tokens, 1, np.iinfo(np.int32).max)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def serialise(self, summary: str, values: str) -> bytes:
        outputs = {"summary": summary, "values": values}
        self._nodes += [helper.make_node("Identity", [source], [name]) for name, source in outputs.items()]
        inputs = [
            helper.make_tensor_value_info("patches", TensorProto.UINT8, [1, "patches", 588]),
            helper.make_tensor_value_info("positions", TensorProto.FLOAT, ["patches", WIDTH]),
        ]
        results = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, WIDTH]) for name in outputs
        ]
        graph = helper.make_graph(self._nodes, "dinov2-small", inputs, results, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString())

    def _normalised_linear(self, tokens: str, norm: str, weight: Floats, bias: Floats) -> str:
        """The norm's gain is shared evenly with the weights: whichever took it all would round worse."""
        gain, shift = self._layer(norm)
        share = np.sqrt(np.abs(gain)) + 1e-6
        normalised = self.node("LayerNormalization", tokens, self.constant(share), epsilon=1e-6)
        return self._linear(normalised, weight * (gain / share), bias + weight @ shift)

    def _residual(self, tokens: str, branch: str, layer: str, layer_scale: str) -> str:
        weight, bias = self._layer(layer)
        scale = self._weights[layer_scale + ".lambda1"]
        return self.node("Add", tokens, self._linear(branch, weight * scale[:, None], bias * scale))

    def _linear(self, tokens: str, weight: Floats, bias: Floats) -> str:
        steps = np.abs(weight).max(axis=1) / LARGEST_WEIGHT + 1e-12
        rounded = self.constant(np.round(weight.T / steps).astype(np.int8))
        inputs = tokens, rounded, self.constant(steps), "", self.constant(bias)
        return self.node("DynamicQuantizeMatMul", *inputs, domain=_CONTRIB)

    def _slice(self, tokens: str, start: int, stop: int) -> str:
        return self.node("Slice", tokens, self.constant([start]), self.constant([stop]), self.constant([1]))

    def _layer(self, name: str) -> tuple[Floats, Floats]:
        return self._weights[name + ".weight"], self._weights[name + ".bias"]
