import itertools
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
from PIL import Image

from app.upkeep.scheduler import LONGEST_TAIL, LONGEST_WAIT_S, QUIET_S, Backlog, Scheduler
from indexer.catalogue import edits
from indexer.catalogue.collection import Collection
from indexer.description import Description
from tests.app.http.calls import TOKEN, bearer, body, detail, encoded, jpeg, search, upload
from tests.running import serving, wait_until

SWATCH = encoded(Image.new("RGB", (8, 8)))


def write_until_killed(client, keys, acknowledged):
    """Each key is put and relabelled, and every other one deleted. One whose answer was lost is left out."""
    with suppress(httpx.TransportError):
        for key in keys:
            url = f"/api/external/{key}"
            body(client.put(url, files=upload(SWATCH + b"%d" % key)), 201)
            body(client.patch(url, json={"label": f"label {key}"}))
            if key % 2:
                client.delete(url).raise_for_status()
            acknowledged.append(key)


def test_a_killed_server_keeps_every_write_that_it_acknowledged(album_collection):
    keys, acknowledged, chance = itertools.count(), [], random.Random(0)
    for _ in range(3):
        with (
            serving("--collection", album_collection, "--token", TOKEN) as client,
            ThreadPoolExecutor(3) as pool,
        ):
            client.headers.update(bearer())
            enough = len(acknowledged) + 3
            writers = [pool.submit(write_until_killed, client, keys, acknowledged) for _ in range(3)]
            try:
                wait_until(lambda enough=enough: len(acknowledged) >= enough)
                time.sleep(chance.uniform(0, 0.1))
            finally:
                client.process.kill()
            assert [writer.exception() for writer in writers] == [None] * 3

    draft, orphan = (
        album_collection / "originals" / ".draft-0",
        album_collection / "originals" / "00" / ("0" * 64),
    )
    for file in draft, orphan:
        file.parent.mkdir(exist_ok=True)
        file.touch()
        os.utime(file, (0, 0))
    with serving("--collection", album_collection) as client:
        found = {it["external_id"]: it for it in search(client, SWATCH, k=500)}
        for key in acknowledged:
            assert (str(key) in found) == (key % 2 == 0)
            if image := found.get(str(key)):
                assert image["label"] == f"label {key}"
                assert client.get(f"/api/images/{image['id']}/file").content == SWATCH + b"%d" % key
        wait_until(lambda: not draft.exists())
    assert orphan.exists()  # it may be the only copy of an upload that a restored catalogue does not know


def test_no_child_outlives_a_killed_server(album_collection):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    with (
        Collection(album_collection).lock("publish"),  # on which the rebuild will wait for ever
        serving("--collection", album_collection, "--token", TOKEN) as client,
    ):
        body(client.patch("/api/images/1", json={"label": "new"}, headers=bearer()))
        server = psutil.Process(client.process.pid)
        wait_until(lambda: any("--multiprocessing-fork" in child.cmdline() for child in server.children()))
        children = server.children()
        server.kill()
        wait_until(lambda: not any(map(is_alive, children)), 20)


def test_a_full_disk_refuses_writes_loses_nothing_and_goes_on_answering(album, small_disk):
    root = shutil.copytree(album.collection, small_disk / "collection")
    with serving("--collection", root, "--token", TOKEN) as client:
        client.headers.update(bearer())
        before = body(client.get("/api/images"))
        for spare in 0, len(jpeg("flower")) + 8192:  # no room for the original; then none for its encoding
            with suppress(OSError):
                (small_disk / "ballast").write_bytes(bytes(64 << 20))
            os.truncate(small_disk / "ballast", (small_disk / "ballast").stat().st_size - spare)
            refused = client.put("/api/external/new", files=upload(jpeg("flower")))
            assert "full" in detail(refused, 503) and "retry-after" in refused.headers
            assert body(client.get("/api/images")) == before
            assert search(client, jpeg("china", 5))[0]["label"] == "china"
            assert not [file for file in (root / "originals").rglob("*") if file.is_file()]
        (small_disk / "ballast").unlink()
        body(client.put("/api/external/new", files=upload(jpeg("flower"))), 201)
        assert search(client, jpeg("flower", 1))[0]["external_id"] == "new"


def test_a_rebuild_waits_for_a_pause_but_is_not_starved():
    def first_due(behind_at):
        backlog = Backlog()
        moments = (tick / 2 for tick in range(200))
        return next((now for now in moments if backlog.is_due(behind_at(now), now)), None)

    assert first_due(lambda now: {}) is None
    assert first_due(lambda now: {"calibration": {"location_edits": min(now, 4) + 1}}) == 4 + QUIET_S
    assert first_due(lambda now: {"classes": {"label_edits": now + 1}}) == LONGEST_WAIT_S
    assert first_due(lambda now: {"segments": {"frame_edits": now * LONGEST_TAIL / 2}}) == 2


def test_a_rebuild_that_fails_is_logged_and_put_off(album_collection, caplog):
    collection = Collection(album_collection)
    shutil.rmtree(collection.derived)
    collection.derived.touch()  # so that nothing can be written there
    edits.correct(collection, 1, Description("new"), ("label",))
    with Scheduler(collection):
        wait_until(lambda: "Updating the indexes failed, and will be tried again" in caplog.text)
