"""Commands that name no collection work on one, and a served folder is shown alone."""

import json
import shutil
from types import SimpleNamespace

import pytest

from indexer.catalogue.collection import Collection
from tests.app.http.calls import body, detail
from tests.running import lookalike, serving, wait_until


@pytest.fixture
def user(album, tmp_path):
    """Two folders, and an empty data directory."""
    env = {"XDG_DATA_HOME": str(tmp_path / "data")}
    folders = {name: shutil.copytree(album.folder / name, tmp_path / name) for name in ("china", "coffee")}
    return SimpleNamespace(
        **folders,
        run=lambda *words: json.loads(lookalike(*words, "--json", env=env).stdout),
        serve=lambda *words, **more: serving(*words, env=env, **more),
        collections=lambda: len(list((tmp_path / "data").rglob("lookalike.sqlite"))),
    )


def shown(client):
    return {it["folder"] for it in body(client.get("/api/images"))["images"]}


def test_after_serving_a_folder_the_other_commands_find_its_collection(user):
    with user.serve(user.china):
        assert user.run("duplicates")["frames"] == 3
    summary = user.run("index", user.china)
    assert (summary["unchanged"], summary["encoded"], user.collections()) == (3, 0, 1)
    with user.serve() as client:
        assert shown(client) == {str(user.china)}


def test_an_indexed_folder_is_served_from_its_collection_which_no_other_joins_meanwhile(user):
    user.run("index", user.china)
    with user.serve(user.china) as client:
        assert user.collections() == 1
        assert user.run("index", user.coffee)["added"] == 3
        assert shown(client) == {str(user.china)}
    assert user.run("info", "--collection", user.coffee)["folders"] == [str(user.coffee)]


def test_one_of_several_indexed_folders_is_served_alone_without_encoding(user):
    user.run("index", user.china, user.coffee)
    with user.serve(user.coffee) as client:
        assert shown(client) == {str(user.coffee)}
        assert "3 added, 0 changed, 0 moved, 0 removed, 0 unchanged; 0 encoded" in client.log()
    assert user.run("check", "--collection", user.coffee)["problems"] == []
    assert user.run("info")["images"] == 6


def test_the_page_is_served_before_the_folder_is_indexed_with_the_options_of_index(
    user, blank_collection, tmp_path
):
    root = shutil.copytree(blank_collection, tmp_path / "collection")
    (user.china / "broken.jpg").write_bytes(b"")
    (user.china / "manifest.csv").write_text("path,label\nabsent.jpg,x\n")
    held = Collection(root).lock("index")
    held.__enter__()
    with user.serve(
        user.china, "--collection", root, "--exclude", "0.jpg", "--workers", 1, ready=False
    ) as client:
        assert "<title>" in client.get("/").text
        assert "still being indexed" in detail(client.get("/readyz"), 503)
        assert not body(client.get("/api/status"))["ready"]
        held.__exit__(None, None, None)
        wait_until(lambda: client.get("/readyz").is_success)
        assert body(client.get("/api/info"))["images"] == 2
        status = body(client.get("/api/status"))
        assert [it["path"] for it in status["failed"]] == [str(user.china / "broken.jpg")]
        assert "absent.jpg" in status["manifest_faults"][0]["reason"]

        for file in user.china.glob("?.jpg"):
            file.unlink()
        assert wait_until(lambda: body(client.get("/api/status"))["held_removals"]) == {str(user.china): 2}
