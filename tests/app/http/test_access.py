import re

import pytest
from starlette.requests import Request

from app.http.access import Access, Gate
from app.http.settings import ServerSettings
from tests.app.http.calls import (
    READ_TOKEN,
    TOKEN,
    bearer,
    body,
    detail,
    image_at,
    jpeg,
    printed_token,
    search,
    upload,
)
from tests.library import picture
from tests.running import serving

NO_TOKEN = {"Authorization": ""}


def operations(client):
    """Each documented method and path, with 1 for its id or key."""
    paths = body(client.get("/openapi.json"))["paths"]
    return [(method, re.sub(r"\{.*?\}", "1", path)) for path, methods in paths.items() for method in methods]


def access(client, headers=None):
    return body(client.get("/api/page", headers=headers))["access"]


def test_with_a_token_configured_every_route_with_data_needs_it(shop):
    for headers in NO_TOKEN, bearer("not-the-token"), {"Authorization": "Bearer é".encode()}:
        answered = [it for it in operations(shop) if shop.request(*it, headers=headers).status_code != 401]
        assert answered == [
            ("get", "/api/page"),
            ("delete", "/api/session"),
            ("get", "/healthz"),
            ("get", "/readyz"),
        ]
    assert TOKEN not in shop.log()


def test_this_machine_may_read_but_writes_only_with_the_printed_token(local):
    assert access(local) == "read"
    assert "needs a token" in detail(local.delete("/api/images/999"), 401)
    assert local.delete("/api/images/999", headers=bearer(printed_token(local))).status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example:8000"}, 401),
        ({"Host": "127.0.0.1.rebound.example"}, 401),
        ({"X-Forwarded-For": "192.0.2.1"}, 401),
        ({"Forwarded": "for=192.0.2.1"}, 401),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9", "Sec-Fetch-Site": "same-origin"}, 200),
    ],
)
def test_other_sites_and_proxied_callers_need_the_token(local, headers, status):
    assert local.get("/api/images/1/thumbnail", headers=headers).status_code == status
    assert local.get("/api/images/1/thumbnail", headers=headers | bearer(printed_token(local))).is_success
    assert local.get("/", headers=headers).is_success


@pytest.mark.parametrize(
    ("address", "version", "expected"),
    [("127.0.0.1", "1.1", Access.READ), ("0.0.0.0", "1.1", Access.NONE), ("::1", "1.0", Access.NONE)],
)
def test_trust_needs_a_loopback_address_and_no_sign_of_a_proxy(address, version, expected):
    request = Request({"type": "http", "http_version": version, "headers": [(b"host", b"localhost")]})
    assert Gate(ServerSettings(), address, 8000).identify(request).access == expected


def test_the_read_only_token_reads_everything_and_changes_nothing(public):
    reader = bearer(READ_TOKEN)
    assert search(public, jpeg("china"), reader)[0]["location"]
    refused = [it for it in operations(public) if public.request(*it, headers=reader).status_code == 403]
    public.cookies.clear()
    assert {("put", "/api/text"), ("delete", "/api/text"), ("post", "/api/images")} <= set(refused)
    paths = public.get("/openapi.json").json()["paths"].values()
    writes = [method for methods in paths for method, it in methods.items() if it["x-access"] == "write"]
    assert sorted(method for method, _ in refused) == sorted(writes)
    assert [path for method, path in refused if method == "get"] == ["/api/shares"]


def test_a_token_buys_a_cookie_that_only_reads_and_only_from_the_page(public):
    assert public.post("/api/session").status_code == 401
    cookie = public.post("/api/session", headers=bearer()).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and TOKEN not in cookie
    assert public.get("/api/images/1/file").is_success
    assert public.get("/api/images/1/file", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert public.delete("/api/images/1").status_code == 401
    assert access(public, bearer(cookie.split(";")[0].partition("=")[2])) == "read"
    public.delete("/api/session")
    assert access(public) == "search"


def test_open_search_gives_away_no_path_place_or_metadata(public, album):
    image, photo = image_at(public, "china/1", bearer()), upload(jpeg("china"))
    answers = [
        public.post("/api/search", files=photo),
        public.post("/api/analyze", files=photo),
        *(
            public.get(f"/api/{it}")
            for it in ("images", f"images/{image['id']}", f"images/{image['id']}/similar")
        ),
    ]
    for answer in answers:
        assert '"external_id":"china-' in answer.text
        assert not re.search(r'"label":"|\.jpg|"lat"|"view"|"folder":"', answer.text)
    assert str(album.folder) not in public.get("/api/info").raise_for_status().text
    assert (
        public.get(f"/api/images/{image['id']}/preview").content == public.get(image["thumbnail_url"]).content
    )


@pytest.mark.parametrize(
    "request_line",
    [
        "POST /api/geocode",
        "POST /api/search?near=40,116&radius_km=99",
        "POST /api/analyze?group_by=view",
        "GET /api/images?where=view:1",
        "GET /api/images?path_prefix=c",
        "GET /api/images/1/similar?region=0,0,9,9",
        "GET /api/images/1/file",
        "GET /api/map",
        "GET /api/duplicates",
        "GET /metrics",
    ],
)
def test_open_search_refuses_whatever_would_reveal_them(public, request_line):
    method, url = request_line.split()
    files = upload(jpeg("china")) if method == "POST" else None
    assert "needs a token" in detail(public.request(method, url, files=files), 401)


def test_a_label_that_is_a_folders_name_is_private_unless_it_is_made_public(library):
    ids = library.fill("Zoe\u0308 hospital/a.jpg", "Zoe\u0308 hospital/b.jpg", "shop/c.jpg", "d.jpg")
    library.correct(ids["shop/c.jpg"], label="cats")
    library.correct(ids["d.jpg"], label="Zoë hospital")
    served = "--collection", library.root, "--token", TOKEN, "--public", "search"

    def asked(client):
        files = upload(picture(0))
        answers = [
            client.post(f"/api/{it}", files=files)
            for it in ("search", "classify", "analyze", "batch/classify")
        ]
        answers += [client.get(f"/api/{it}") for it in ("labels", "images", f"images/{ids['d.jpg']}")]
        total = body(client.get("/api/images", params={"label": "Zoe\u0308 hospital"}))["total"]
        return {"hospital" in it.text for it in answers}, total

    with serving(*served) as client:
        assert asked(client) == ({False}, 0)
        assert body(client.get("/api/labels"))["labels"] == [{"label": "cats", "images": 1}]
        assert [it["label"] for it in body(client.get("/api/images?label=cats"))["images"]] == ["cats"]
    with serving(*served, "--public-metadata", "label") as client:
        assert asked(client) == ({True}, 3)


def test_the_trash_is_never_public(library):
    deleted = library.fill("a.jpg", "b.jpg")["a.jpg"]
    with serving("--collection", library.root, "--token", TOKEN, "--public", "read") as client:
        client.delete(f"/api/images/{deleted}", headers=bearer()).raise_for_status()
        for route in "/api/trash", f"/api/trash/{deleted}/thumbnail":
            assert "needs a token" in detail(client.get(route), 401)
            assert client.get(route, headers=bearer()).is_success
