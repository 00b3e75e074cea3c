"""`index --features` on an existing collection, with the real models."""

import json
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.library import picture
from tests.running import COMMAND, ask, environment, lookalike, lookalike_json, serving

pytestmark = pytest.mark.slow

TOKEN = "a-token-that-is-long-enough"


def test_a_server_answers_and_takes_uploads_through_a_killed_and_resumed_conversion(library):
    ids = library.fill("cats/a.jpg", "cats/b.jpg", "dogs/c.jpg", "dogs/d.jpg")
    index, query = ("index", "--collection", library.root, "--workers", "1"), library.put("../query.jpg", 12)
    old_indexes = [path.name for path in library.collection.derived.iterdir()]
    line = [*COMMAND, *map(str, index), "--features", "large", "--json"]
    assert lookalike_json(*index, "--features", "large", "--dry-run")["conversion"]["frames"] == 4

    with serving("--collection", library.root, "--token", TOKEN) as client:
        client.headers["Authorization"] = f"Bearer {TOKEN}"

        def upload(number):
            response = client.post("/api/images", files={"file": (f"{number}.jpg", picture(number))})
            assert response.is_success, response.text
            return response.json()["id"]

        def assert_answers():
            assert ask(client, "search", query)["results"][0]["id"] == ids["dogs/c.jpg"]

        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=environment()) as first:
            assert any("Converting to large features: 0 of 4" in it for it in first.stderr)
            first.send_signal(signal.SIGSTOP)
            work = client.get("/api/status").json()["work"]
            first.kill()
        assert (work["stage"], work["total"]) == ("Converting to large features", 4)
        assert "--features large finishes it" in lookalike(*index).stderr
        assert len(ask(client, "embed", query)["embedding"]) == 384

        uploaded = {}
        with subprocess.Popen(line, stdout=subprocess.PIPE, env=environment()) as second:
            while second.poll() is None:
                assert_answers()
                number = min(4 + len(uploaded), 9)
                uploaded[number] = upload(number)
            assert json.load(second.stdout)["conversion"]["from_thumbnails"] == 0

        assert client.get("/api/info").json()["features"] == "large"
        assert len(ask(client, "embed", query)["embedding"]) == 768
        assert_answers()
        uploaded[13] = upload(13)
        for number, image_id in uploaded.items():
            assert ask(client, "search", library.put("../other.jpg", number))["results"][0]["id"] == image_id
        assert "failed" not in client.log()
        if sys.platform == "linux":  # the old indexes' room on the disk is free only once they are unmapped
            mapped = Path(f"/proc/{client.process.pid}/maps").read_text()
            assert old_indexes and not [name for name in old_indexes if name in mapped]
    assert lookalike_json("check", "--collection", library.root)["problems"] == []


def test_a_sift_collection_of_format_1_is_converted_without_its_photos_and_back(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "indexer/catalogue/format_1/sift.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    collection = "--collection", tmp_path / "collection"
    images = lookalike_json("list", *collection)
    for features in "hybrid", "sift":
        done = lookalike("index", *collection, "--features", features, "--workers", 1, check=False)
        assert f"to {features} features. Thumbnails stand in for" in done.stdout, done.stderr
        assert lookalike_json("info", *collection)["features"] == features
    assert lookalike_json("list", *collection) == images
    assert lookalike_json("check", *collection)["problems"] == []
