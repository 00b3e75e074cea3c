"""The client, against a real server."""

import io
import shutil
import threading
from datetime import date

import numpy as np
import pytest
from PIL import ExifTags, Image

from lookalike_client import Client, LookalikeError, batching
from lookalike_client import client as module
from tests.app.http.calls import TOKEN, encoded, jpeg
from tests.photos import save, view
from tests.running import serving, wait_until


@pytest.fixture(scope="module")
def server(album, tmp_path_factory):
    root = shutil.copytree(album.collection, tmp_path_factory.mktemp("client") / "collection")
    flags = "--token", TOKEN, "--root-path", "/visual", "--threads", 1, "--max-waiting", 0
    with serving("--collection", root, *flags) as server:
        yield server


@pytest.fixture
def client(server):
    with Client(str(server.base_url), TOKEN) as client:
        yield client


def test_a_picture_may_come_in_any_form(client, tmp_path):
    picture, exif = view("china", 5), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    on_its_side = Image.open(io.BytesIO(encoded(picture.rotate(90, expand=True), exif=exif)))
    file, pixels = save(picture, tmp_path / "a.png"), np.asarray(picture)
    forms = [file, str(file), file.read_bytes(), io.BytesIO(file.read_bytes()), picture, pixels, pixels / 255]
    vectors = client.embed([*forms, on_its_side, picture.convert("CMYK")])
    assert vectors.shape == (9, 384)
    assert (vectors @ vectors[0]).min() > 0.95
    assert client.search(pixels, k=1)[0].label == "china"
    with pytest.raises(ValueError, match="shape"):
        client.search(pixels.transpose(2, 0, 1))


def test_it_pages_and_batches_by_itself_and_a_bad_picture_stops_nothing(client, monkeypatch):
    whole = client.search(jpeg("china", 5), k=18)
    monkeypatch.setattr(module, "PAGE", 4)
    monkeypatch.setattr(batching, "MOST_FILES", 2)
    assert client.search(jpeg("china", 5), k=30) == whole
    assert [it.id for it in client.images()] == sorted(it.id for it in whole)
    answers = list(client.classify_each([jpeg("china", 5), "absent.jpg", b"text", jpeg("coffee", 5)]))
    assert [getattr(it, "status", None) for it in answers] == [None, None, 415, None]
    assert isinstance(answers[1], LookalikeError)
    assert [it.predictions[0].label for it in answers[::3]] == ["china", "coffee"]


def test_an_image_is_added_found_changed_and_deleted(client):
    added = client.add(
        jpeg("flower"), external_id="../a b", taken_at=date(2020, 5, 1), metadata={"sku": "F", "price": 3}
    )
    assert client.update("../a b", label="<b>", metadata={"price": 4}).metadata == {"sku": "F", "price": "4"}
    found = client.search(
        jpeg("flower", 1), where={"sku": "F"}, filter={"price": {"$gt": 3}}, taken_after=date(2020, 1, 1)
    )
    assert [it.id for it in found] == [added.id]
    assert "data:image/jpeg;base64,/9j/" in found._repr_html_()
    assert "<b>" not in found._repr_html_()
    assert client.delete(added.id, "nobody", trash=True).not_found == ["nobody"]
    assert client.delete(client.restore(added.id).external_id).deleted == 1
    with pytest.raises(LookalikeError, match="no image") as refusal:
        client.image(added.id)
    assert refusal.value.status == 404


def test_it_waits_for_a_busy_server(client, server):
    refused = threading.Event()

    def slowly():
        yield b"{"
        refused.wait(60)
        yield b"}"

    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    hog = threading.Thread(target=lambda: server.patch("/api/images/1", content=slowly(), headers=headers))
    hog.start()
    wait_until(lambda: "lookalike_admitted_requests 1" in server.get("/metrics", headers=headers).text)
    client._connection.http.event_hooks["response"].append(lambda it: it.status_code == 503 and refused.set())
    assert client.geocode(jpeg("china", 5)).estimate.place.endswith("China")
    assert refused.is_set()
    hog.join()


def test_a_pass_is_switched_and_its_progress_read(client):
    text = client.turn("text", False)
    assert (text.on, text.done) == (False, 0) and text in client.status().passes
