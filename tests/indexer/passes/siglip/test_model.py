from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from indexer.encoding.weights import SIGLIP_TOKENIZER, find_weights
from indexer.errors import CollectionError, Unavailable
from indexer.passes.siglip import model as module
from indexer.passes.siglip.model import CONVERTED_BYTES, TextModel, cache_directory, is_converted
from tests.text_model import text_model

pytestmark = pytest.mark.slow


@pytest.fixture
def model():
    return text_model()


@pytest.fixture
def empty_cache(model, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return cache_directory()


def test_two_at_once_convert_a_named_folder_once_over_what_a_crash_left(model, empty_cache):
    assert not is_converted()
    for remains in (".draft-1", "towers"):
        (empty_cache / remains).mkdir(parents=True)
        (empty_cache / remains / "pictures.onnx").write_bytes(b"half")
    folder, stages = find_weights(None, SIGLIP_TOKENIZER).parent, []
    with ThreadPoolExecutor() as pool:
        models = list(pool.map(lambda _: TextModel(folder, progress=stages.append), range(2)))
    assert stages == ["Getting the text model", "Converting the text model"]
    assert is_converted()
    assert np.array_equal(models[1].sentence("a cat"), model.sentence("a cat"))
    kept = sum(file.stat().st_size for file in empty_cache.glob("*/*"))
    assert kept == pytest.approx(CONVERTED_BYTES, rel=0.05)
    assert not (empty_cache / ".draft-1").exists()


def test_a_folder_without_the_weights_is_named_and_nothing_is_kept(empty_cache, tmp_path):
    with pytest.raises(CollectionError, match=r"holds no model\.safetensors of google/siglip2"):
        TextModel(tmp_path)
    assert not is_converted()


def test_a_cache_that_cannot_be_written_is_named(empty_cache):
    empty_cache.parent.write_text("a file in the way")
    with pytest.raises(Unavailable, match=r"could not be kept in .*cache"):
        TextModel()


def test_a_list_is_encoded_once_and_again_only_if_its_file_is_damaged(model, empty_cache, monkeypatch):
    texts = ["a cat", "a dog"]
    expected = model.sentences(texts)
    assert np.array_equal(model.remembered(texts), expected)
    (file,) = empty_cache.glob("*/vectors.npy")
    file.write_bytes(file.read_bytes()[:-4] + bytes(4))
    assert np.array_equal(model.remembered(texts), expected)
    assert np.array_equal(model.remembered(texts[::-1]), expected[::-1])
    monkeypatch.setattr(model, "sentences", pytest.fail)
    assert np.array_equal(model.remembered(texts), expected)
