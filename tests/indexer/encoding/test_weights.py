import hashlib
import os
import subprocess
import sys
from subprocess import PIPE

import pytest

from indexer.encoding.weights import Published, find_weights
from indexer.errors import CollectionError
from tests.hub import KEPT_AT_ONCE, mock_hub
from tests.running import wait_until


def published(repository, data):
    return Published(repository, "a" * 40, "model.safetensors", len(data), hashlib.sha256(data).hexdigest())


SMALL, LARGE = published("maker/small", b"small"), published("maker/large", b"large")


@pytest.mark.parametrize(
    "place", ["model (1).safetensors", "large/model.safetensors", "maker/large/model.safetensors"]
)
def test_one_folder_serves_two_models_whose_files_share_a_name(place, tmp_path):
    (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / place).write_bytes(b"large")
    (tmp_path / "model.safetensors").write_bytes(b"small")
    assert [find_weights(tmp_path, it).read_bytes() for it in (SMALL, LARGE)] == [b"small", b"large"]


def test_a_file_with_other_bytes_is_refused_with_the_right_ones_address(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"smell")
    with pytest.raises(CollectionError, match=f"damaged.*maker/small/resolve/{'a' * 40}/model.safetensors"):
        find_weights(tmp_path, SMALL)


@pytest.fixture
def hub(tmp_path):
    with mock_hub(SMALL, tmp_path) as server:
        yield server


def start_download(hub):
    """In a process of its own, since the hub's client reads its settings on import."""
    code = f"from indexer.encoding.weights import *; print(find_weights(None, {hub.file!r}).read_text()[-5:])"
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    env = inherited | hub.environment | {"HF_TOKEN": "hf_made_up"}
    return subprocess.Popen([sys.executable, "-c", code], env=env, stdout=PIPE, stderr=PIPE, text=True)


def download(hub):
    out, errors = start_download(hub).communicate()
    return (out or errors).splitlines()[-1]


def test_a_download_is_pinned_sends_no_token_and_is_repeated_if_damaged(hub):
    hub.bodies = [b"smell", b"small"]
    assert download(hub) == "small"
    assert set(hub.requests) == {(f"/maker/small/resolve/{SMALL.revision}/model.safetensors", None)}


@pytest.mark.parametrize(
    ("status", "cause"), [(200, "wrong SHA-256"), (403, "(the hub answered with status 403)")]
)
def test_a_failed_download_names_its_cause(status, cause, hub):
    hub.status, hub.bodies = status, [b"smell"] * 2
    error = download(hub)
    assert cause in error and "--model-folder" in error


def test_a_dropped_connection_is_resumed_where_it_broke(hub):
    data = bytes(KEPT_AT_ONCE) + b"large"
    hub.file, hub.bodies = published("maker/large", data), [data[:-2], data]
    assert download(hub) == "large"
    assert hub.starts == [0, KEPT_AT_ONCE]


def test_a_download_that_was_killed_is_made_again_and_leaves_no_part(hub, tmp_path):
    with start_download(hub) as stalled:
        wait_until(lambda: hub.starts)
        stalled.kill()
    assert list(tmp_path.rglob("*.incomplete"))
    hub.bodies = [b"small"]
    assert download(hub) == "small"
    assert not list(tmp_path.rglob("*.incomplete"))
