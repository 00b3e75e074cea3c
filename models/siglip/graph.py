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
from models.features.graph import HEAD_WIDTH, Graph, quantise
from models.siglip.towers import PATCH, PATCHES, TOKEN_ROW, TOKENS
from models.siglip.windows import WIDTH

BLOCKS = 12
HEADS = 12
# Channels are rotated in groups of this many. Larger groups spread an outlier further, and take longer.
ROTATED_TOGETHER = 64

_HEAD = "vision_model.head."
_LOGITS, _VALUES = [HEADS, 1, PATCHES], [HEADS, PATCHES, HEAD_WIDTH]
_ROTATION = (hadamard(ROTATED_TOGETHER) / ROTATED_TOGETHER**0.5).astype(np.float32)


def build_picture_graph(weights: Mapping[str, Floats]) -> bytes:
    """The serialised tower. It takes `patches`, (1, 196, 768) bytes, and gives the head's `logits` and `values`."""
    graph = _Tower(weights)
    tokens = graph.embed_patches()
    for number in range(BLOCKS):
        # Every later block magnifies the first one's rounding, which would be over half of all the error.
        tokens = graph.block(tokens, f"vision_model.encoder.layers.{number}.", precise=number == 0)
    logits, values = graph.logits_and_values(graph.norm(tokens, "vision_model.post_layernorm"))
    graph.output("logits", logits, _LOGITS)
    graph.output("values", values, _VALUES)
    return graph.serialise("siglip2-pictures")


def build_head_graph(weights: Mapping[str, Floats]) -> bytes:
    """The serialised pooling head. It adds each of (W, 196) `masks` to the logits, and gives (1, W, 768) `vectors`."""
    graph = _Tower(weights)
    logits = graph.input("logits", TensorProto.FLOAT, _LOGITS)
    values = graph.input("values", TensorProto.FLOAT, _VALUES)
    masks = graph.input("masks", TensorProto.FLOAT, ["windows", PATCHES])
    shares = graph.node("Softmax", graph.node("Add", logits, masks))
    mixed = graph.node("Transpose", graph.node("MatMul", shares, values), perm=[1, 0, 2])
    pooled = graph.float_linear(
        graph.reshape(mixed, 1, -1, WIDTH), *graph.layer(_HEAD + "attention.out_proj")
    )
    graph.output(
        "vectors", graph.feed_forward(pooled, _HEAD + "layernorm", _HEAD + "mlp."), [1, "windows", WIDTH]
    )
    return graph.serialise("siglip2-head")


def build_sentence_graph(weights: Mapping[str, Floats]) -> bytes:
    """The serialised tower. It takes `tokens`, (1, 64, 768) rows of the token table, and gives a `vector`."""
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

    def logits_and_values(self, tokens: str) -> tuple[str, str]:
        """What the head's attention needs of each token. Its one learnt query is folded into the keys' weights."""
        query, key, value = self.weights[_HEAD + "attention.in_proj_weight"].reshape(3, HEADS, -1, WIDTH)
        query_bias, _, value_bias = self.weights[_HEAD + "attention.in_proj_bias"].reshape(3, HEADS, -1)
        probe = query @ self.weights[_HEAD + "probe"].ravel() + query_bias
        folded = np.einsum("hc,hcw->wh", probe, key) / HEAD_WIDTH**0.5
        logits = self.node("Transpose", self.node("MatMul", tokens, self.constant(folded)), perm=[2, 0, 1])
        values = self.float_linear(tokens, value.reshape(WIDTH, WIDTH), value_bias.ravel())
        return logits, self.node("Transpose", self.reshape(values, -1, HEADS, HEAD_WIDTH), perm=[1, 0, 2])

    def _normalised_linear(self, tokens: str, norm: str, layers: list[str], precise: bool) -> str:
        tokens, weight, bias = self.folded_norm(tokens, norm, *self.layer(*layers))
        if precise:
            return self.float_linear(tokens, weight, bias)
        rotated = self.node("MatMul", self.reshape(tokens, -1, ROTATED_TOGETHER), self.constant(_ROTATION))
        weight = (weight.reshape(-1, ROTATED_TOGETHER) @ _ROTATION).reshape(weight.shape)
        return self.int8_linear(self.reshape(rotated, 1, -1, WIDTH), weight, bias)
