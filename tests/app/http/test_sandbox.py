"""No file can stall the server."""

import io
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from tempfile import SpooledTemporaryFile

import httpx
import psutil
import pytest
from PIL import Image

from app.http import sandbox
from app.http.sandbox import Sandbox
from indexer.media import Damaged, TooLarge, read_media
from indexer.media.jpeg import MOST_SCANS
from tests import poison
from tests.app.http.calls import detail, encoded, jpeg, search, upload
from tests.photos import photo
from tests.running import serving, wait_until


@cache
def with_scans(count, side=5600):
    """A progressive JPEG whose last scan is repeated."""
    whole = encoded(Image.new("L", (side, side)), progressive=True)
    return whole[:-2] + whole[whole.rindex(b"\xff\xda") : -2] * count + whole[-2:]


def test_thousands_of_scans_are_refused_before_they_are_decoded(local):
    assert "scans" in detail(local.post("/api/search", files=upload(with_scans(5000))), 413)


def test_searches_pass_a_slow_file_whose_decoder_ends_when_its_caller_goes(album_collection):
    def decoders():
        return {
            it.pid
            for it in psutil.Process(server.process.pid).children()
            if "spawn_main" in str(it.cmdline())
        }

    with serving("--collection", album_collection, "--threads", 1) as server, ThreadPoolExecutor() as pool:
        search(server, jpeg("china"))
        slow = partial(httpx.post, f"{server.base_url}/api/search", files=upload(with_scans(MOST_SCANS - 20)))
        waiting = pool.submit(slow, timeout=120)
        wait_until(lambda: "lookalike_admitted_requests 1" in server.get("/metrics").text)
        assert search(server, jpeg("china"))[0]["label"] == "china"
        assert not waiting.done()
        waiting.result()

        before = wait_until(decoders)
        with pytest.raises(httpx.ReadTimeout):
            slow(timeout=0.3)
        wait_until(lambda: before - decoders())
        assert search(server, jpeg("china"))[0]["label"] == "china"


@pytest.mark.parametrize(
    ("read", "fault"),
    [
        (poison.hang, TooLarge),
        (poison.crash, Damaged),
        pytest.param(
            poison.be_killed,
            MemoryError,
            marks=pytest.mark.skipif(sys.platform == "win32", reason="no signals"),
        ),
        pytest.param(
            poison.hoard, MemoryError, marks=pytest.mark.skipif(sys.platform != "linux", reason="no limit")
        ),
    ],
)
def test_a_decoder_that_hangs_crashes_or_hoards_memory_costs_one_request(read, fault, tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "TIMEOUT_S", 0.5 if fault is TooLarge else 60)
    (tmp_path / "photo").write_bytes(jpeg("china"))
    box = Sandbox(1)
    with box.turns, (tmp_path / "photo").open("rb") as file:
        with pytest.raises(fault):
            box.decode(read, file, 1000, threading.Event())
        monkeypatch.undo()
        assert (
            box.decode(partial(read_media, side=64), file, 10**6, threading.Event()).pictures[0].width == 640
        )
        assert file.read() == jpeg("china")


def test_a_sound_picture_that_finds_no_memory_is_not_called_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "BASE_BYTES", 250_000_000)
    (tmp_path / "photo").write_bytes(with_scans(1, side=14_000))
    box = Sandbox(1)
    with box.turns, (tmp_path / "photo").open("rb") as file, pytest.raises(MemoryError):
        box.decode(partial(read_media, side=64), file, 0, threading.Event())


def test_an_upload_decodes_alike_from_memory_and_from_a_file(monkeypatch):
    box, read = Sandbox(1), partial(read_media, side=64)
    # libtiff reads by descriptor where there is one.
    tiff = encoded(photo("china").resize((90, 60)), "TIFF", compression="tiff_lzw")
    for most_bytes in len(tiff), len(tiff) - 1:
        monkeypatch.setattr(sandbox, "SMALL_UPLOAD_BYTES", most_bytes)
        with box.turns, SpooledTemporaryFile(10**6) as file:
            file.write(tiff)
            file.seek(3)
            [picture] = box.decode(read, file, 10**6, threading.Event()).pictures
            assert (picture.pixels == read(io.BytesIO(tiff)).pictures[0].pixels).all()
            assert file.read() == tiff[3:]
