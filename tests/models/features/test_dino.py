import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from indexer.catalogue.collection import Collection, ModelChoice
from indexer.encoding.model_files import load_dino
from indexer.encoding.weights import BACKBONES, find_weights
from models.arrays import unit
from tests.photos import photo


@pytest.fixture(scope="module")
def dino(blank_collection):
    return load_dino(Collection(blank_collection).model, threads=1)


def cubic_weights(size, original=37):
    """(size, original): bicubic resampling with a = −0.75 and the edges repeated."""
    weights = np.zeros((size, original))
    for row, centre in enumerate((np.arange(size) + 0.5) * original / size - 0.5):
        for tap in range(int(np.floor(centre)) - 1, int(np.floor(centre)) + 3):
            x = abs(centre - tap)
            weight = 1.25 * x**3 - 2.25 * x**2 + 1 if x <= 1 else -0.75 * (x**3 - 5 * x**2 + 8 * x - 4)
            weights[row, np.clip(tap, 0, original - 1)] += weight
    return weights


def plain_transformer(pixels, backbone):
    """The class token and the last block's values, by the definition and in floating point."""
    w = load_file(find_weights(None, BACKBONES[backbone]))
    width = len(w["layernorm.weight"])
    rows, columns = pixels.shape[0] // 14, pixels.shape[1] // 14

    def linear(x, name):
        return x @ w[name + ".weight"].T + w[name + ".bias"]

    def norm(x, name):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6) * w[
            name + ".weight"
        ] + w[name + ".bias"]

    cells = ((pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).reshape(rows, 14, columns, 14, 3)
    projection, table = "embeddings.patch_embeddings.projection", w["embeddings.position_embeddings"][0]
    x = (
        np.einsum("rycxk,dkyx->rcd", cells, w[projection + ".weight"], optimize=True)
        + w[projection + ".bias"]
    )
    x += np.einsum(
        "ra,cb,abd->rcd",
        cubic_weights(rows),
        cubic_weights(columns),
        table[1:].reshape(37, 37, -1),
        optimize=True,
    )
    x = np.vstack([w["embeddings.cls_token"][0] + table[0], x.reshape(-1, width)])
    for block in (f"encoder.layer.{number}." for number in range(12)):
        q, k, v = (
            linear(norm(x, block + "norm1"), f"{block}attention.attention.{it}")
            for it in ("query", "key", "value")
        )
        heads = [
            softmax(q[:, h] @ k[:, h].T / 8, axis=1) @ v[:, h]
            for h in np.split(np.arange(width), width // 64)
        ]
        x = x + w[block + "layer_scale1.lambda1"] * linear(np.hstack(heads), block + "attention.output.dense")
        hidden = linear(norm(x, block + "norm2"), block + "mlp.fc1")
        x = x + w[block + "layer_scale2.lambda1"] * linear(
            hidden * (1 + erf(hidden / 2**0.5)) / 2, block + "mlp.fc2"
        )
    return norm(x, "layernorm")[0], v[1:]


@pytest.mark.parametrize(
    ("features", "grid"), [("hybrid", (16, 9)), pytest.param("large", (20, 20), marks=pytest.mark.slow)]
)
def test_the_int8_graph_agrees_with_the_plain_transformer(features, grid, tmp_path):
    model = Collection.create(tmp_path, ModelChoice(features)).model
    pixels = np.asarray(photo("coffee").resize((14 * grid[0], 14 * grid[1])))
    token, values = plain_transformer(pixels, model.preset.backbone)
    vector, patches = load_dino(model, threads=1)(pixels)
    assert unit(vector[: len(token)]) @ unit(token) > 0.98
    assert (np.unpackbits(patches.codes, axis=2).reshape(values.shape) == (values > 0)).mean() > 0.93


@pytest.mark.parametrize(("size", "grid"), [((1, 1), (12, 12)), ((480, 360), (10, 14)), ((2, 480), (29, 5))])
def test_the_grid_follows_the_pictures_proportions_within_reason(dino, size, grid):
    features, patches = dino(np.asarray(photo("chelsea").resize(size)))
    assert patches.codes.shape[:2] == grid
    assert np.linalg.norm(features) == pytest.approx(1)
