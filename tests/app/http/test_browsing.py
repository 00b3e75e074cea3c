import re

import pytest

from tests.app.http.calls import body, detail, image_at


def test_following_next_after_gives_every_image_once(local):
    ids, after = [], 0
    while after is not None:
        page = body(local.get("/api/images", params={"limit": 6, "after": after}))
        assert (len(page["images"]), page["total"]) == (6, 18)
        ids, after = ids + [image["id"] for image in page["images"]], page["next_after"]
    assert ids == sorted(set(ids)) and len(ids) == 18
    assert [it["id"] for it in body(local.get("/api/images?offset=16"))["images"]] == ids[16:]


def test_an_image_is_the_same_by_id_and_by_key(local):
    image = image_at(local, "china/1")
    assert body(local.get(f"/api/images/{image['id']}")) == body(local.get("/api/external/china-1")) == image


def test_labels_come_in_order_with_their_counts(local):
    labels = body(local.get("/api/labels?limit=2&offset=1"))["labels"]
    assert labels == [{"label": "camera", "images": 3}, {"label": "chelsea", "images": 3}]


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        ("", ["china", "rocket"]),
        ("bbox=100,30,120,50&zoom=24", ["china"]),
        ("bbox=110,0,-70,50", ["china", "rocket"]),  # across the date line
        ("bbox=270,0,290,50", ["rocket"]),  # the map's next copy of the world
        ("bbox=-900,-99,900,99", ["china", "rocket"]),
        ("bbox=-70,0,110,50", []),
        ("label=rocket", ["rocket"]),
    ],
)
def test_the_map_has_a_cluster_for_each_place_in_view(local, query, labels):
    clusters = body(local.get(f"/api/map?{query}"))["clusters"]
    assert sorted(it["image"]["label"] for it in clusters) == labels
    assert all(it["count"] == 3 and it["lat"] == it["image"]["location"]["lat"] for it in clusters)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("bbox=-10,41,8,55&limit=2", ["London, United Kingdom", "Paris, France"]),
        ("bbox=-21.5,64.3,-21.49,64.31&limit=1", ["Reykjavík, Iceland"]),  # none lies within
        ("bbox=177,-20,182,-16&name=suv", ["Suva, Fiji"]),
        ("name=LODZ&limit=1", ["Łódź, Poland"]),
        ("name=?", []),
    ],
)
def test_towns_come_by_size_then_by_distance(local, query, names):
    towns = [it["name"] for it in body(local.get(f"/api/towns?{query}"))["towns"]]
    assert towns[: len(names) or None] == names


def test_an_image_is_named_and_placed_by_the_others(local):
    own = image_at(local, "china/1")["id"]
    analysis = body(local.get(f"/api/images/{own}/analysis"))
    assert analysis["search"]["results"] == body(local.get(f"/api/images/{own}/similar"))["results"]
    assert analysis["classify"]["predictions"][0]["label"] == "china"
    assert {it["path"] for it in analysis["geocode"]["evidence"]} == {"china/0.jpg", "china/2.jpg"}


@pytest.mark.parametrize("route", ["", "/thumbnail", "/preview", "/file", "/similar", "/analysis"])
def test_an_unknown_image_is_not_found(local, route):
    assert detail(local.get(f"/api/images/999{route}"), 404) == "There is no image 999."
    assert "`image_id`" in detail(local.get(f"/api/images/{2**70}{route}"), 422)


def test_the_page_and_the_api_docs_load_nothing_from_another_host(local):
    for route in "/", "/docs":
        response = local.get(route)
        policy = response.headers["content-security-policy"]
        assert "default-src 'self'" in policy and "unsafe" not in policy and "http" not in policy
        scripts = re.findall(r'<script[^>]* src="([^"]+)"', response.text)
        assert scripts and all("//" not in it and local.get(it).is_success for it in scripts)


def test_the_tile_host_alone_joins_the_policy(public):
    assert "data: https://*.tiles.example;" in public.get("/").headers["content-security-policy"]
    assert body(public.get("/api/page"))["tile_url"] == "https://{s}.tiles.example/{z}/{x}/{y}.png"


@pytest.mark.parametrize(
    "path", ["/api/nothing", "/%2e%2e/settings.py", "/a%00b", "/" + "a" * 5000], ids=range(4)
)
def test_only_the_pages_own_files_are_served(local, path):
    assert "no such route" in detail(local.get(path), 404)
