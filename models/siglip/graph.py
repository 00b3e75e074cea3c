"""SigLIP 2's two towers as int8 ONNX graphs, assembled from the published weights without PyTorch.

Rounding every layer's input on one scale, as suits DINOv2-S, breaks this model: a few channels of a few tokens
are hundreds of times the rest. Two measures mend that, and neither needs example pictures. A norm's output is
rotated, which spreads a large channel over many. An MLP's hidden layer is rounded token by token.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from scipy.linalg import hadamard

from models.arrays import Floats
from models.features.graph import Graph, quantise
from models.siglip.towers import PATCH, PATCHES, TOKEN_ROW, TOKENS, WIDTH

BLOCKS = 12
HEADS = 12
# Channels are rotated in groups of this many. Larger groups spread an outlier further, and take longer.
ROTATED_TOGETHER = 64

_ROTATION = (hadamard(ROTATED_TOGETHER) / ROTATED_TOGETHER**0.5).astype(np.float32)


def build_picture_graph(weights: Mapping[str, Floats]) -> bytes:
    """The serialised graph. It takes `patches`, (1, 196, 768) bytes, and gives a (1, 1, 768) `vector`."""
    graph = _Tower(weights)
    tokens = graph.embed_patches()
    for number in range(BLOCKS):
        # Every later block magnifies the first one's rounding, which would be over half of all the error.
        tokens = graph.block(tokens, f"vision_model.encoder.layers.{number}.", precise=number == 0)
    pooled = graph.pool(graph.norm(tokens, "vision_model.post_layernorm"), "vision_model.head.")
    vector = graph.feed_forward(pooled, "vision_model.head.layernorm", "vision_model.head.mlp.")
    graph.output("vector", vector, [1, 1, WIDTH])
    return graph.serialise("siglip2-pictures")


def build_sentence_graph(weights: Mapping[str, Floats]) -> bytes:
    """The same for `tokens`, which are (1, 64, 768) rows of the token table."""
    graph = _Tower(weights)
    positions = graph.constant(weights["text_model.embeddings.position_embedding.weight"])
    tokens = graph.node("Add", graph.input("tokens", TensorProto.FLOAT, [1, TOKENS, WIDTH]), positions)
    for number in range(BLOCKS):
        tokens = graph.block(tokens, f"text_model.encoder.layers.{number}.", last_only=number == BLOCKS - 1)
    last = graph.norm(tokens, "text_model.final_layer_norm")
    graph.output("vector", graph.float_linear(last, *graph.layer("text_model.head")), [1, 1, WIDTH])
    return graph.serialise("siglip2-sentences")


def token_rows(embeddings: Floats) -> NDArray[np.void]:
    """(N, 768) token embeddings as rows of the token table. No sum is taken of them, so they keep 8 bits."""
    levels, steps = quantise(embeddings, largest=127)
    rows = np.empty(len(steps), TOKEN_ROW)
    rows["levels"], rows["step"] = levels.T, steps
    return rows


class _Tower(Graph):
    def embed_patches(self) -> str:
        """Scaling the pixels to ±1 is folded into the patch projection, and the positions into its bias."""
        kernel, bias = self.layer("vision_model.embeddings.patch_embedding")
        weight = kernel.transpose(0, 2, 3, 1).reshape(WIDTH, -1)
        bias = bias - weight.sum(axis=1) + self.weights["vision_model.embeddings.position_embedding.weight"]
        patches = self.input("patches", TensorProto.UINT8, [1, PATCHES, PATCH * PATCH * 3])
        return self.float_linear(self.node("Cast", patches, to=TensorProto.FLOAT), weight / 127.5, bias)

    def block(self, tokens: str, name: str, precise: bool = False, last_only: bool = False) -> str:
        """A `precise` block keeps all but its last layer in float. `last_only` updates one token."""
        layers = [f"{name}self_attn.{part}_proj" for part in "qkv"]
        joined = self._normalised_linear(tokens, name + "layer_norm1", layers, precise)
        queries, keys, values = self.thirds(joined)
        if last_only:
            tokens, queries = self.slice(tokens, -1), self.slice(queries, -1)
        mixed = self.attention(queries, keys, values, HEADS)
        linear = self.float_linear if precise else self.int8_linear
        tokens = self.node("Add", tokens, linear(mixed, *self.layer(name + "self_attn.out_proj")))
        return self.feed_forward(tokens, name + "layer_norm2", name + "mlp.", precise)

    def feed_forward(self, tokens: str, norm: str, mlp: str, precise: bool = False) -> str:
        hidden = self.gelu(self._normalised_linear(tokens, norm, [mlp + "fc1"], precise))
        return self.node("Add", tokens, self.tokenwise_linear(hidden, *self.layer(mlp + "fc2")))

    def pool(self, tokens: str, head: str) -> str:
        """Attention by one learnt query. It is folded into the keys' weights, and values follow the pooling."""
        query, key, value = self.weights[head + "attention.in_proj_weight"].reshape(3, HEADS, -1, WIDTH)
        query_bias, _, value_bias = self.weights[head + "attention.in_proj_bias"].reshape(3, HEADS, -1)
        probe = query @ self.weights[head + "probe"].ravel() + query_bias
        sought = np.einsum("hc,hcw->wh", probe, key) / (WIDTH / HEADS) ** 0.5
        shares = self.node("Softmax", self.node("MatMul", tokens, self.constant(sought)), axis=1)
        means = self.node("MatMul", self.node("Transpose", shares, perm=[0, 2, 1]), tokens)
        values = self.node(
            "MatMul", self.reshape(means, HEADS, 1, WIDTH), self.constant(value.swapaxes(1, 2))
        )
        weight, bias = self.layer(head + "attention.out_proj")
        return self.float_linear(
            self.reshape(values, 1, 1, WIDTH), weight, bias + weight @ value_bias.ravel()
        )

    def _normalised_linear(self, tokens: str, norm: str, layers: list[str], precise: bool) -> str:
        tokens, weight, bias = self.folded_norm(tokens, norm, *self.layer(*layers))
        if precise:
            return self.float_linear(tokens, weight, bias)
        rotated = self.node("MatMul", self.reshape(tokens, -1, ROTATED_TOGETHER), self.constant(_ROTATION))
        weight = (weight.reshape(-1, ROTATED_TOGETHER) @ _ROTATION).reshape(weight.shape)
        return self.int8_linear(self.reshape(rotated, 1, -1, WIDTH), weight, bias)
