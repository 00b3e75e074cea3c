import http.client
import json
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress

import psutil
import pytest
import pyvips
from PIL import Image

from tests.app.http.calls import bearer, detail, encoded, jpeg, search, upload
from tests.running import lookalike, wait_until


@contextmanager
def unfinished(client, path, length):
    """An upload whose headers have been sent, and none of its body."""
    with closing(http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=20)) as connection:
        headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": length}
        connection.request("POST", path, headers=headers)
        yield connection


def admitted(client, count):
    return f"lookalike_admitted_requests {count}.0" in client.get("/metrics", headers=bearer()).text


@pytest.mark.parametrize(
    ("path", "status", "cause"), [("/api/images", 401, "token"), ("/api/search", 413, "limit of 1 MB")]
)
def test_a_refusal_does_not_wait_for_the_body(public, path, status, cause):
    with unfinished(public, path, 10**10) as connection:
        response = connection.getresponse()
        assert response.status == status and cause in json.load(response)["detail"]


def test_a_body_of_no_stated_length_meets_the_same_limit(public):
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    response = public.post("/api/search", content=iter([start, bytes(1_100_000)]), headers=headers)
    assert "limit of 1 MB" in detail(response, 413)


def test_a_full_queue_turns_questions_away_but_not_thumbnails(public):
    with unfinished(public, "/api/search", 100), unfinished(public, "/api/search", 100):
        wait_until(lambda: admitted(public, 2))
        refused = public.post("/api/search", files=upload(jpeg("china")))
        assert "waiting" in detail(refused, 503) and int(refused.headers["retry-after"]) > 0
        assert public.get("/api/images/1/thumbnail").is_success
    wait_until(lambda: admitted(public, 0))
    assert search(public, jpeg("china"))


def test_a_small_file_of_too_many_pixels_is_refused_before_it_is_decoded(public):
    response = public.post("/api/search", files=upload(encoded(Image.new("1", (9000, 9000)), "PNG")))
    assert "81 megapixels" in detail(response, 413)


def test_large_pictures_take_turns(local):
    # Interlaced, since any other PNG is reduced row by row.
    scan = upload(pyvips.Image.black(7000, 7000, bands=4).pngsave_buffer(interlace=True, compression=1))

    def decoding_it():
        """One takes 200 MB."""
        with suppress(psutil.NoSuchProcess):
            return sum(
                it.memory_info().rss > 180_000_000 for it in psutil.Process(local.process.pid).children()
            )
        return 0

    with ThreadPoolExecutor(4) as pool:
        answers, at_once = [pool.submit(local.post, "/api/preview", files=scan) for _ in range(4)], set()
        while wait(answers, timeout=0.01).not_done:
            at_once.add(decoding_it())
    assert ([it.result().status_code for it in answers], max(at_once)) == ([200] * 4, 1)


@pytest.mark.parametrize(
    ("flags", "variables", "cause"),
    [
        (["--token", "short"], {}, "--token (LOOKALIKE_TOKEN) is not valid: it needs at least 8"),
        ([], {"LOOKALIKE_MAX_WAITING": "many"}, "--max-waiting (LOOKALIKE_MAX_WAITING) is not valid"),
        (["--tile-url", "https://a.example;script-src/{z}/{x}/{y}"], {}, "--tile-url"),
        (["--token", "one-and-the-same"], {"LOOKALIKE_READ_TOKEN": "one-and-the-same"}, "must differ"),
    ],
)
def test_a_bad_setting_is_refused_at_the_start(tmp_path, flags, variables, cause):
    done = lookalike("serve", "--collection", tmp_path / "new", *flags, check=False, env=variables)
    assert done.returncode == 1 and cause in done.stderr and not (tmp_path / "new").exists()


def test_a_port_in_use_is_reported_before_any_indexing(local, album, tmp_path):
    done = lookalike(
        "serve", album.folder, "--collection", tmp_path / "new", "--port", local.base_url.port, check=False
    )
    assert "Choose another --port" in done.stderr and not (tmp_path / "new").exists()
