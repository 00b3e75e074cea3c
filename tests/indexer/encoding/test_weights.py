import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from indexer.encoding.weights import Published, find_weights
from indexer.errors import CollectionError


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


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        self.send_response(self.server.status)
        for name, value in {
            "X-Repo-Commit": SMALL.revision,
            "ETag": SMALL.sha256,
            "Content-Length": 5,
        }.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.bodies.pop(0))


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status = [], 200
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def download(hub, home):
    """In a process of its own, since the hub's client reads its settings on import."""
    code = f"from indexer.encoding.weights import *; print(find_weights(None, {SMALL!r}).read_text())"
    settings = {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(home),
        "HF_TOKEN": "hf_made_up",
    }
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    done = subprocess.run(
        [sys.executable, "-c", code], env=inherited | settings, capture_output=True, text=True
    )
    return (done.stdout or done.stderr).splitlines()[-1]


def test_a_download_is_pinned_sends_no_token_and_is_repeated_if_damaged(hub, tmp_path):
    hub.bodies = [b"smell", b"small"]
    assert download(hub, tmp_path) == "small"
    assert set(hub.requests) == {(f"/maker/small/resolve/{SMALL.revision}/model.safetensors", None)}


@pytest.mark.parametrize(("status", "cause"), [(200, "wrong SHA-256"), (403, "403")])
def test_a_failed_download_names_its_cause(status, cause, hub, tmp_path):
    hub.status, hub.bodies = status, [b"smell"] * 2
    error = download(hub, tmp_path)
    assert cause in error and "--model-folder" in error
