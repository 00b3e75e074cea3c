"""Many files in one request."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from starlette.formparsers import MultiPartParser

from app.http.uploads import FILES_IN_MEMORY, spool_batches_to_disk
from tests.app.http.calls import body, detail, jpeg, search, upload
from tests.running import serving, wait_until

FILES = [
    ("file", ("é.jpg", jpeg("china", 5))),
    ("file", ("bad.jpg", b"text")),
    ("file", ("c.jpg", jpeg("coffee", 5))),
]


def lines(response):
    assert (response.status_code, response.headers["content-type"]) == (200, "application/x-ndjson"), (
        response.text
    )
    return [json.loads(line) for line in response.text.splitlines()]


@pytest.mark.parametrize("route", ["search", "classify", "geocode", "embed"])
def test_each_line_is_what_its_file_gets_alone(local, route):
    for line, (_, (name, content)) in zip(
        lines(local.post(f"/api/batch/{route}", files=FILES)), FILES, strict=True
    ):
        alone = local.post(f"/api/{route}", files=upload(content))
        expected = (
            alone.json()
            if alone.is_success
            else {"error": alone.json()["detail"], "status": alone.status_code}
        )
        assert line | {"took_ms": 0} == {"query": name, **expected, "took_ms": 0}


def test_what_would_fail_for_every_file_refuses_the_request(local, public):
    assert "colour" in detail(local.post("/api/batch/search?group_by=colour", files=FILES), 422)
    detail(public.post("/api/batch/search?tag=a", files=FILES), 401)
    assert lines(public.post("/api/batch/search", files=FILES))[0]["results"][0]["path"] is None


def test_a_single_search_passes_a_batch_which_stops_when_its_caller_goes(album_collection):
    def searches():
        counts = [it for it in server.get("/metrics").text.splitlines() if 'count{stage="search"}' in it]
        return float(counts[0].split()[-1]) if counts else 0

    with serving("--collection", album_collection, "--threads", 1) as server:
        with server.stream("POST", "/api/batch/search", files=FILES[:1] * 400) as batch:
            reading = batch.iter_lines()
            next(reading)
            assert search(server, jpeg("coffee", 5))[0]["label"] == "coffee"
            assert searches() < 200
        wait_until(lambda: "lookalike_admitted_requests 0" in server.get("/metrics").text)
        assert searches() < 300


def test_loading_can_be_repeated_and_deleting_names_what_it_missed(shop):
    descriptions = json.dumps([{"external_id": "a", "metadata": {"price": 3}}, {}, {"external_id": "c"}])
    for _ in range(2):
        first, bad, last = lines(
            shop.post("/api/batch/images", files=FILES, data={"descriptions": descriptions})
        )
    assert (first["metadata"], bad["status"], last["external_id"]) == ({"price": "3"}, 415, "c")
    assert "1 entries" in detail(
        shop.post("/api/batch/images", files=FILES, data={"descriptions": "[{}]"}), 422
    )
    unwanted = {"ids": [first["id"], 10**9], "external_ids": ["c", "z"]}
    assert body(shop.post("/api/batch/delete", json=unwanted)) == {"deleted": 2, "not_found": [10**9, "z"]}
    detail(shop.get("/api/external/a"), 404)


def test_a_merge_patch_changes_only_its_keys(shop):
    def patch(metadata, kind="application/merge-patch+json"):
        content = json.dumps({"metadata": metadata})
        return body(shop.patch("/api/external/mug", content=content, headers={"Content-Type": kind}))[
            "metadata"
        ]

    said = {"metadata": json.dumps({"sku": "M1", "price": 3, "sale": "yes"})}
    body(shop.put("/api/external/mug", files=upload(jpeg("coffee")), data=said), 201)
    assert patch({"price": 4}) == {"sku": "M1", "price": "4", "sale": "yes"}
    assert patch({"sale": None}) == {"sku": "M1", "price": "4"}
    assert patch({"sale": "no"}, "application/json") == {"sale": "no"}
    assert patch(None) == {}
    shop.delete("/api/external/mug")


def test_a_named_site_is_no_more_than_anonymous_even_on_this_machine(album_collection):
    with serving("--collection", album_collection, "--cors-origin", "https://Shop.example:443/") as server:
        for headers in {}, {"Sec-Fetch-Site": "same-origin"}:
            refused = server.get("/api/images", headers={"Origin": "https://shop.example"} | headers)
            assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (
                403,
                "https://shop.example",
            )
            assert "access-control-allow-credentials" not in refused.headers


def test_only_the_route_that_needs_the_token_takes_a_large_text_field(shop):
    large = {"descriptions": "[{}" + " " * 2_000_000 + "]"}
    assert "maximum size" in detail(shop.post("/api/batch/search", files=FILES[:1], data=large), 422)
    assert "error" not in lines(shop.post("/api/batch/images", files=FILES[:1], data=large))[0]


def test_all_but_a_batchs_first_files_wait_on_disk():
    async def parsed(request):
        async def stream():
            yield request.read()

        form = await MultiPartParser(request.headers, stream()).parse()
        in_memory = [it._in_memory for it in form.getlist("file")]
        await form.close()
        return in_memory

    spool_batches_to_disk()
    request = httpx.Request("POST", "/", files=[("file", bytes(1000))] * (FILES_IN_MEMORY + 2))
    with ThreadPoolExecutor(1) as thread:  # this one may have the browser's event loop
        assert thread.submit(asyncio.run, parsed(request)).result() == [True] * FILES_IN_MEMORY + [False] * 2
