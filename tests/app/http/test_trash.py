"""Deleting can be undone."""

import pytest

from tests.app.http.calls import TOKEN, bearer, body, detail, image_at, jpeg, search, upload
from tests.running import lookalike_json, serving


@pytest.fixture(scope="module")
def server(copy_of_album):
    root = copy_of_album()
    with serving("--collection", root, "--token", TOKEN) as client:
        client.headers.update(bearer())
        client.root = root
        yield client


def trashed(server):
    return {it["id"]: it for it in body(server.get("/api/trash"))["images"]}


def test_a_folders_image_comes_back_with_its_corrections(server):
    address = f"/api/images/{image_at(server, 'coffee/0')['id']}"
    before = body(server.patch(address, json={"label": "espresso", "tags": ["morning"]}))
    server.delete(address).raise_for_status()
    assert before["id"] not in [it["id"] for it in search(server, jpeg("coffee"))]
    listed = trashed(server)[before["id"]]
    assert (listed["path"], listed["label"], listed["expires_at"]) == ("coffee/0.jpg", "espresso", None)
    assert server.get(listed["thumbnail_url"]).headers["content-type"] == "image/jpeg"
    assert lookalike_json("index", "--collection", server.root)["added"] == 0

    assert body(server.post(f"{address}/restore")) == before
    assert search(server, jpeg("coffee"), tag="morning")[0]["id"] == before["id"]
    assert "trash" in detail(server.post(f"{address}/restore"), 404)


def test_an_upload_is_erased_at_once_unless_it_goes_to_the_trash(server):
    added = body(server.put("/api/external/dahlia", files=upload(jpeg("flower"))), 201)
    address, kept = f"/api/images/{added['id']}", lambda: list(server.root.glob("originals/*/*"))
    server.delete(address, params={"trash": True}).raise_for_status()
    assert trashed(server)[added["id"]]["expires_at"]
    detail(server.get(f"{address}/file"), 404)

    body(server.put("/api/external/dahlia", files=upload(jpeg("flower"))), 201)
    assert "external_id" in detail(server.post(f"{address}/restore"), 409)
    server.delete("/api/external/dahlia").raise_for_status()
    assert lookalike_json("trash", "--restore", added["id"], "--collection", server.root)["total"] == 0
    assert server.get(f"{address}/file").content == jpeg("flower")

    for parameters in {"trash": True}, {}:
        assert kept()
        server.delete(address, params=parameters).raise_for_status()
    assert (kept(), trashed(server)) == ([], {})
