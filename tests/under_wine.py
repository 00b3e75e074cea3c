"""A user's day on Windows, step by step. Only `.ci/check-windows` runs it, with the wheel's own lookalike.exe."""

import json
import os
import shutil
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from indexer.encoding.weights import DINO_SMALL, SIGLIP_TOKENIZER, SIGLIP_WEIGHTS, find_weights
from tests.app.http.calls import TOKEN, bearer, body, image_at, jpeg, search, upload
from tests.app.page.conftest import browser, launched, visit  # noqa: F401
from tests.app.page.looking import PALACE, expect_best
from tests.photos import photo, save, view
from tests.running import lookalike, lookalike_json, serving, wait_until

PHOTOS = Path("Été 写真 [2019]")
CAT = "猫/chelsea.jpg"
MODELS = "--model-folder", "models"


@pytest.fixture(scope="module", autouse=True)
def at_home():
    r"""In an empty folder of the Windows user's. \\nas\backups is its `share`, and D: the directory that it gives."""
    wine = Path(os.environ["WINEPREFIX"])
    home = wine / "drive_c" / "users" / os.environ["USER"]
    for made in ("day", "AppData/Local/lookalike/collection", "AppData/Local/lookalike/demo"):
        shutil.rmtree(home / made, ignore_errors=True)
    (home / "day" / "models").mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir="/dev/shm") as drive:
        patch.chdir(home / "day")
        for weights in DINO_SMALL, SIGLIP_WEIGHTS, SIGLIP_TOKENIZER:
            Path("models", f"{weights.size}-{weights.name}").symlink_to(find_weights(None, weights))
        Path("share").mkdir()
        for name, place in {"d:": drive, "unc/nas/backups": Path("share").absolute()}.items():
            link = wine / "dosdevices" / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(place)
        yield Path(drive)


def paths(listed):
    return sorted(image["path"] for image in listed)


def test_the_demo_and_its_page(visit):  # noqa: F811
    with serving(*MODELS, command="demo") as demo:
        page = visit(demo, PALACE)
        expect_best(page, "palace")
        expect(page.locator(".place")).to_have_text("Beijing, China")
        assert "Traceback" not in demo.log()


def test_index_leaves_out_a_pattern_that_the_current_folder_matches_too():
    save(photo("chelsea"), PHOTOS / CAT)
    for name in "astronaut", "coffee":
        save(photo(name), PHOTOS / "déjà vu" / f"{name}.jpg")
    for file in PHOTOS / "left out.png", Path("here.png"):
        save(photo("coins"), file)
    lookalike("index", PHOTOS, "--exclude", "*.png", "--text", *MODELS)
    assert paths(lookalike_json("list")["images"]) == ["déjà vu/astronaut.jpg", "déjà vu/coffee.jpg", CAT]


def test_a_server_outlasts_600_connections_and_the_deletion_of_what_it_is_sending():
    long_file = jpeg("camera") + bytes(30_000_000)
    with serving("--token", TOKEN) as server:
        server.headers.update(bearer())
        with ExitStack() as crowd:
            for _ in range(600):
                last = crowd.enter_context(socket.create_connection(("127.0.0.1", server.base_url.port), 60))
            assert last.recv(1) == b""

        first = body(server.post("/api/images", files=upload(long_file)), 201)
        with server.stream("GET", f"/api/images/{first['id']}/file") as download:
            second = body(server.post("/api/images", params={"label": "b"}, files=upload(long_file)), 201)
            for image in first, second:
                server.delete(f"/api/images/{image['id']}").raise_for_status()
            assert download.read() == long_file


def test_search_by_pictures_and_by_text():
    for name in "chelsea", "coffee":
        save(view(name, 1), Path(f"問 {name}.jpg"))
    answers = map(json.loads, lookalike("search", "*.jpg", "--json").stdout.splitlines())
    assert [it["results"][0]["path"] for it in answers] == [CAT, "déjà vu/coffee.jpg"]
    assert "猫" in lookalike("search", "--text", "a cat", "-k", 1).stdout


def test_a_running_server_takes_an_update_and_an_upload():
    with serving("--token", TOKEN) as server:
        server.headers.update(bearer())
        assert search(server, jpeg("chelsea", 1))[0]["path"] == CAT
        assert (
            server.get(f"/api/images/{image_at(server, CAT)['id']}/file").content
            == (PHOTOS / CAT).read_bytes()
        )

        save(photo("rocket"), PHOTOS / "rocket.jpg")
        (PHOTOS / "déjà vu" / "astronaut.jpg").rename(PHOTOS / "astronaut.jpg")
        lookalike("index")
        assert search(server, jpeg("rocket", 1))[0]["path"] == "rocket.jpg"
        assert search(server, jpeg("astronaut", 1))[0]["path"] == "astronaut.jpg"
        assert (
            body(server.get("/api/search", params={"text": "a rocket"}))["results"][0]["path"] == "rocket.jpg"
        )

        added = body(server.post("/api/images", files=upload(jpeg("china"), "頤和園.jpg")), 201)
        assert search(server, jpeg("china", 1))[0]["id"] == added["id"]
        wait_until(lambda: body(server.get("/api/status"))["text"]["done"] == 5, 240)
        found = body(server.get("/api/search", params={"text": "a pagoda"}))["results"]
        assert found[0]["id"] == added["id"]
        assert "Traceback" not in server.log() and "will be tried again" not in server.log()


def test_a_read_only_copy_moves_to_another_drive_and_back(at_home):
    copy = Path(shutil.copyfile(PHOTOS / CAT, PHOTOS / "猫" / "chelsea - Copy.jpg"))
    copy.chmod(0o444)
    lookalike("index")
    lookalike("duplicates", "--move-to", "D:\\予備")
    assert not copy.exists()
    assert (at_home / "予備" / "猫" / copy.name).read_bytes() == (PHOTOS / CAT).read_bytes()
    lookalike("duplicates", "--put-back", "D:\\予備")
    assert copy.exists()


def test_a_backup_on_a_network_share_is_renewed_and_restored():
    backup, before = "\\\\nas\\backups\\写真", lookalike_json("list")["images"]
    for _ in "whole", "only what is new":
        lookalike("backup", backup)
    assert Path("share", "写真", "lookalike.sqlite").exists()
    lookalike("restore", backup)
    assert paths(lookalike_json("list")["images"]) == paths(before)
    assert lookalike_json("check")["problems"] == []
