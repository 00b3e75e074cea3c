import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.special import softmax
from sentencepiece import SentencePieceProcessor

from indexer.encoding.tensors import open_tensors
from indexer.encoding.weights import SIGLIP_TOKENIZER, SIGLIP_WEIGHTS, find_weights
from models.arrays import unit
from models.siglip.windows import STORED
from tests.photos import photo
from tests.text_model import text_model, vector_of

pytestmark = pytest.mark.slow


class PlainSiglip:
    """Both towers by their definition, in floating point."""

    def __init__(self, weights):
        self.w = weights

    def picture(self, picture, window=(0, 0, 14, 14)):
        cells = np.asarray(picture.resize((224, 224), Image.Resampling.BILINEAR), np.float32) / 127.5 - 1
        cells = cells.reshape(14, 16, 14, 16, 3).transpose(0, 2, 4, 1, 3).reshape(196, -1)
        x = self.encode(self.linear(cells, "vision_model.embeddings.patch_embedding"), "vision_model")
        x, head = self.norm(x, "vision_model.post_layernorm"), "vision_model.head."
        left, top, right, bottom = window
        x = x.reshape(14, 14, -1)[top:bottom, left:right].reshape(-1, 768)
        weights, biases = (np.split(self.w[f"{head}attention.in_proj_{it}"], 3) for it in ("weight", "bias"))
        inputs = zip([self.w[head + "probe"][0], x, x], weights, biases, strict=True)
        x = self.linear(attention(*(it @ w.T + b for it, w, b in inputs)), head + "attention.out_proj")
        return unit(x + self.mlp(self.norm(x, head + "layernorm"), head + "mlp"))[0]

    def sentence(self, text):
        ids = SentencePieceProcessor(str(find_weights(None, SIGLIP_TOKENIZER))).encode(text)
        table = self.w["text_model.embeddings.token_embedding.weight"]
        x = self.encode(table[[*ids, 1] + [0] * (63 - len(ids))], "text_model")
        return unit(self.linear(self.norm(x, "text_model.final_layer_norm"), "text_model.head"))[-1]

    def encode(self, x, tower):
        x = x + self.w[tower + ".embeddings.position_embedding.weight"]
        for block in (f"{tower}.encoder.layers.{number}." for number in range(12)):
            normal = self.norm(x, block + "layer_norm1")
            mixed = attention(*(self.linear(normal, f"{block}self_attn.{it}_proj") for it in "qkv"))
            x = x + self.linear(mixed, block + "self_attn.out_proj")
            x = x + self.mlp(self.norm(x, block + "layer_norm2"), block + "mlp")
        return x

    def mlp(self, x, name):
        x = self.linear(x, name + ".fc1")
        return self.linear(x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x * x * x))) / 2, name + ".fc2")

    def linear(self, x, name):
        return x @ self.w[name + ".weight"].reshape(-1, x.shape[1]).T + self.w[name + ".bias"]

    def norm(self, x, name):
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return standard * self.w[name + ".weight"] + self.w[name + ".bias"]


def attention(q, k, v):
    return np.hstack(
        [softmax(q[:, h] @ k[:, h].T / 8, axis=1) @ v[:, h] for h in np.split(np.arange(768), 12)]
    )


@pytest.fixture(scope="module")
def plain():
    with open_tensors(find_weights(None, SIGLIP_WEIGHTS)) as weights:
        yield PlainSiglip(weights)


@pytest.mark.parametrize("name", ["coffee", "china", "page"])
def test_the_int8_picture_tower_agrees_with_the_plain_one(name, plain):
    assert vector_of(name) @ plain.picture(photo(name)) > 0.99


def test_a_window_is_pooled_from_its_own_tokens_alone(plain):
    windows = np.vstack([STORED, [9, 1, 14, 4]])
    vectors = text_model().tokens(np.asarray(photo("coffee"))).pool(windows)
    cosines = vectors @ plain.picture(photo("coffee"), windows[-1])
    assert cosines[-1] > 0.98 > cosines[:-1].max()


def test_the_int8_sentence_tower_agrees_with_the_plain_one(plain):
    text = "a cat asleep on a sofa, 猫"
    assert text_model().sentence(text) @ plain.sentence(text) > 0.995


@pytest.mark.parametrize("size", [(1, 1), (480, 2), (3, 480)])
def test_a_picture_of_any_shape_has_a_vector(size):
    assert np.linalg.norm(text_model().picture(np.asarray(photo("chelsea").resize(size)))) == pytest.approx(1)


def test_case_spacing_and_how_accents_are_stored_make_no_difference():
    plain, untidy = text_model().sentences(["un café noir", "  Un CAFE\u0301\n\tnoir "])
    assert np.array_equal(plain, untidy)


@pytest.mark.parametrize("unit_of_text", ["a cat ", "猫"])
def test_a_long_sentence_is_read_as_far_as_the_model_reads(unit_of_text):
    long, endless, other = text_model().sentences([unit_of_text * 200, unit_of_text * 10**6, unit_of_text])
    assert np.array_equal(long, endless)
    assert not np.array_equal(long, other)


def test_the_name_of_a_special_token_is_only_text():
    padded, bare = text_model().sentences(["a cat<eos><pad>", "a cat"])
    assert padded @ bare < 0.99


@settings(max_examples=15)
@given(st.text(st.characters() | st.just("\udcff")))
def test_any_text_has_a_vector(text):
    assert np.linalg.norm(text_model().sentence(text)) == pytest.approx(1)
