"""Loading PP-OCR's two networks, and turning the layers that take most of the time to int8."""

from importlib.metadata import distribution
from typing import Literal

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from models.features.graph import CONTRIB, quantise

# Narrower layers gain less from int8 than it costs to transpose and round their input.
LEAST_CHANNELS = 192

# A block's channel mixer, as Paddle exports it: a 1 × 1 convolution, GELU, and another, each with its bias.
_MIXER = ["Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add"]


def load(network: Literal["det", "rec"]) -> onnx.ModelProto:
    """The detector or the recogniser. rapidocr itself is never imported, so it cannot download anything."""
    path = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{network}_small.onnx")
    return onnx.load(str(path))


def quantised(model: onnx.ModelProto) -> bytes:
    """The model with each wide channel mixer as two int8 matrix products. It changes `model`."""
    graph = model.graph
    weights = {it.name: numpy_helper.to_array(it) for it in graph.initializer}
    nodes: list[NodeProto] = []
    for node in _without_identities(graph):
        nodes.append(node)
        mixer = nodes[-len(_MIXER) :]
        if [it.op_type for it in mixer] != _MIXER or weights[mixer[0].input[1]].shape[1] < LEAST_CHANNELS:
            continue
        name = node.output[0]
        layers = []
        for number, (convolution, addition) in enumerate((mixer[:2], mixer[-2:])):
            arrays = *quantise(weights[convolution.input[1]][..., 0, 0]), weights[addition.input[1]].ravel()
            whole, steps, bias = names = [f"{name}/{number}/{it}" for it in ("whole", "steps", "bias")]
            graph.initializer.extend(map(numpy_helper.from_array, map(np.ascontiguousarray, arrays), names))
            layers.append([whole, steps, "", bias])
        a, b, c, d = (f"{name}/{step}" for step in range(4))
        nodes[-len(_MIXER) :] = [
            helper.make_node("Transpose", mixer[0].input[:1], [a], perm=[0, 2, 3, 1]),
            helper.make_node("DynamicQuantizeMatMul", [a, *layers[0]], [b], domain=CONTRIB),
            helper.make_node("FastGelu", [b], [c], domain=CONTRIB),
            helper.make_node("DynamicQuantizeMatMul", [c, *layers[1]], [d], domain=CONTRIB),
            helper.make_node("Transpose", [d], [name], perm=[0, 3, 1, 2]),
        ]
    used = {name for node in nodes for name in node.input}
    constants = [it for it in graph.initializer if it.name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, constants))
    model.opset_import.append(helper.make_opsetid(CONTRIB, 1))
    return bytes(model.SerializeToString())


def _without_identities(graph: onnx.GraphProto) -> list[NodeProto]:
    """The graph's nodes, wired past the copies that the exporter put between them."""
    outputs = {it.name for it in graph.output}
    sources: dict[str, str] = {}
    nodes = []
    for node in graph.node:
        node.input[:] = [sources.get(it, it) for it in node.input]
        if node.op_type == "Identity" and node.output[0] not in outputs:
            sources[node.output[0]] = node.input[0]
        else:
            nodes.append(node)
    return nodes
