"""DINOv2 as an int8 ONNX graph, assembled from its published weights without PyTorch."""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto

from models.arrays import Floats
from models.features.graph import HEAD_WIDTH, Graph

# The mean patch entering these blocks describes a scene better than the class token alone does.
SCENE_BLOCKS = (9, 11)
# In DINOv2-B's MLPs a few tokens dwarf the rest. Rounded on one scale, its cosine with float falls from 0.99 to 0.2.
OUTLIERS_FROM_WIDTH = 768

_PIXEL_MEAN = np.array([0.485, 0.456, 0.406])
_PIXEL_DEVIATION = np.array([0.229, 0.224, 0.225])


def build_graph(weights: Mapping[str, Floats]) -> bytes:
    """The serialised graph.

    It takes `patches` (1, N, 588) bytes and their `positions` (N, width). It gives `summary` (1, 3, width), which
    is the class token and the two mean patches, and `values` (1, N, width), the last block's attention values.
    """
    graph = _DinoGraph(weights)
    tokens = graph.embed()
    means = []
    for block in range(graph.blocks):
        if block in SCENE_BLOCKS:
            means.append(graph.node("ReduceMean", graph.patches_of(tokens), graph.constant([1])))
        tokens, values = graph.attend(tokens, f"encoder.layer.{block}.", class_only=block == graph.blocks - 1)
        tokens = graph.feed_forward(tokens, f"encoder.layer.{block}.")
    summary = graph.node("Concat", graph.norm(tokens, "layernorm"), *means, axis=1)
    for name, source in {"summary": summary, "values": graph.patches_of(values)}.items():
        graph.output(name, source, [1, None, graph.width])
    return graph.serialise("dinov2")


def position_table(weights: Mapping[str, Floats]) -> Floats:
    """The (37, 37, width) position embeddings, to be resized to each picture's grid."""
    return weights["embeddings.position_embeddings"][0, 1:].reshape(37, 37, -1)


class _DinoGraph(Graph):
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        super().__init__(weights)
        self.width = len(weights["layernorm.weight"])
        self.blocks = sum(name.endswith(".norm1.weight") for name in weights)

    def embed(self) -> str:
        """Pixel normalisation is folded into the patch projection."""
        kernel, bias = self.layer("embeddings.patch_embeddings.projection")
        kernel = kernel.transpose(2, 3, 1, 0) / _PIXEL_DEVIATION[:, None]
        bias = bias - (kernel * _PIXEL_MEAN[:, None]).sum(axis=(0, 1, 2))
        cells = self.input("patches", TensorProto.UINT8, [1, "patches", 588])
        positions = self.input("positions", TensorProto.FLOAT, ["patches", self.width])
        pixels = self.node("Cast", cells, to=TensorProto.FLOAT)
        patches = self.node(
            "Add", self.float_linear(pixels, kernel.reshape(-1, self.width).T / 255, bias), positions
        )
        first = self.weights["embeddings.cls_token"] + self.weights["embeddings.position_embeddings"][:, :1]
        return self.node("Concat", self.constant(first), patches, axis=1)

    def attend(self, tokens: str, block: str, class_only: bool) -> tuple[str, str]:
        """The tokens after attention, and the values. The last block need update only the class token."""
        layers = [f"{block}attention.attention.{part}" for part in ("query", "key", "value")]
        queries, keys, values = self.int8_thirds(
            *self.folded_norm(tokens, block + "norm1", *self.layer(*layers))
        )
        if class_only:
            tokens, queries = self.slice(tokens, 0, 1), self.slice(queries, 0, 1)
        mixed = self.attention(queries, keys, values, self.width // HEAD_WIDTH)
        output = self._scaled_layer(block + "attention.output.dense", block + "layer_scale1")
        return self.node("Add", tokens, self.int8_linear(mixed, *output)), values

    def feed_forward(self, tokens: str, block: str) -> str:
        normalised = self.folded_norm(tokens, block + "norm2", *self.layer(block + "mlp.fc1"))
        hidden = self.gelu(self.int8_linear(*normalised))
        linear = self.tokenwise_linear if self.width >= OUTLIERS_FROM_WIDTH else self.int8_linear
        output = self._scaled_layer(block + "mlp.fc2", block + "layer_scale2")
        return self.node("Add", tokens, linear(hidden, *output))

    def patches_of(self, tokens: str) -> str:
        return self.slice(tokens, 1)

    def _scaled_layer(self, layer: str, layer_scale: str) -> tuple[Floats, Floats]:
        weight, bias = self.layer(layer)
        scale = self.weights[layer_scale + ".lambda1"]
        return weight * scale[:, None], bias * scale
