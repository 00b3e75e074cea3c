import csv
import random
import shutil

import httpx
import pytest
from PIL import Image

from lookalike_client import Client
from tests.app.http.calls import TOKEN, bearer, body, detail, encoded, jpeg, search, upload
from tests.photos import photo, save, view
from tests.running import lookalike, lookalike_json, serving
from tests.samples.scenes import backdrop, overlap, scene

THREE = ["astronaut", "china", "coffee"]


def clutter():
    """Of photos that the album lacks."""
    return backdrop([photo(it) for it in ("brick", "flower", "coins", "gravel")], (1600, 1200))


def pasted(names, share, seed=0):
    return scene(clutter(), [photo(it) for it in names], share, random.Random(seed))


def objects(client, content, **parameters):
    return body(client.post("/api/objects", params=parameters, files=upload(content)))["objects"]


@pytest.fixture(scope="module")
def server(album, tmp_path_factory):
    root = shutil.copytree(album.collection, tmp_path_factory.mktemp("objects") / "collection")
    with serving("--collection", root, "--token", TOKEN, "--public", "search") as client:
        client.headers.update(bearer())
        yield client


@pytest.mark.parametrize("seed", [1, 2])
def test_a_plain_search_finds_a_small_print_and_says_where(server, seed):
    picture, [box] = pasted([THREE[seed]], 0.11, seed)
    best = search(server, encoded(picture))[0]
    assert (best["label"], best["verified"]) == (THREE[seed], True)
    assert overlap(best["query_region"], box) > 0.5


def test_its_box_is_in_the_upright_pixels_of_a_large_sideways_file(server):
    picture, [box] = pasted(["china"], 0.11, 1)
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = encoded(picture.resize((3200, 2400)).rotate(90, expand=True), quality=98, exif=exif)
    assert len(sideways) > 1 << 20  # so that the decoder is handed a real file
    assert overlap(search(server, sideways)[0]["query_region"], [2 * it for it in box]) > 0.5


def test_the_pages_of_such_a_search_join_up(server):
    content = encoded(pasted(["china"], 0.11, 1)[0])
    pages = [it for offset in (0, 2, 4) for it in search(server, content, k=2, offset=offset)]
    assert pages == search(server, content, k=6)
    assert search(server, content, min_score=0.5) == [it for it in pages if it["score"] >= 0.5] != []


def test_a_drawn_region_is_searched_as_it_was_drawn(server):
    best = search(server, encoded(pasted(["china"], 0.11, 1)[0]), region="10,20,1200,900")[0]
    assert best["verified"] or best["query_region"] == "10,20,1200,900"


def test_regions_are_given_only_where_a_part_matches(server):
    whole = search(server, jpeg("astronaut"))[0]
    assert (whole["region"], whole["query_region"]) == (None, None)
    results = search(server, encoded(photo("astronaut").crop((100, 30, 350, 280))), k=3)
    [source] = [it for it in results if it["external_id"] == "astronaut-0"]
    assert overlap(source["region"], (100, 30, 250, 250)) > 0.9
    assert source["query_region"] is None


def test_three_things_give_three_answers(server):
    picture, boxes = pasted(THREE, 0.2)
    found = objects(server, encoded(picture), k=2)
    assert sorted(it["results"][0]["label"] for it in found) == THREE
    scores = [it["results"][0]["score"] for it in found]
    assert scores == sorted(scores, reverse=True)
    for thing in found:
        best, _ = thing["results"]
        assert overlap(thing["region"], boxes[THREE.index(best["label"])]) > 0.5


def test_a_region_and_the_filters_narrow_the_list(server):
    picture, boxes = pasted(THREE, 0.2)
    for narrowed in ({"label": "coffee"}, {"region": "1067,0,533,1200"}):
        [thing] = objects(server, encoded(picture), **narrowed)
        assert overlap(thing["region"], boxes[2]) > 0.5


def test_a_close_up_is_one_thing(server):
    [thing] = objects(server, jpeg("coffee", 5))
    assert thing["results"][0]["label"] == "coffee"
    assert overlap(thing["region"], (0, 0, *view("coffee", 5).size)) > 0.7


@pytest.mark.parametrize("size", [None, (1, 1), (3000, 2), (600, 600)])
def test_nothing_is_found_where_there_is_nothing(server, size):
    content = encoded(Image.new("RGB", size, "grey") if size else clutter())
    assert objects(server, content) == []
    assert not any(it["verified"] or it["score"] > 0.5 for it in search(server, content))


def test_one_of_the_collections_own_images_is_listed_by_the_others(server):
    own = search(server, jpeg("coffee"))[0]["id"]
    [thing] = body(server.get(f"/api/images/{own}/objects"))["objects"]
    assert thing["results"][0]["label"] == "coffee"
    assert own not in [it["id"] for it in thing["results"]]


def test_a_caller_who_may_only_search_gets_no_paths_and_no_originals(server):
    with httpx.Client(base_url=server.base_url, timeout=120) as anonymous:
        [thing] = objects(anonymous, jpeg("coffee", 5))
        assert {it["path"] for it in thing["results"]} == {None}
        assert detail(anonymous.get(f"/api/images/{thing['results'][0]['id']}/objects"), 401)


def test_a_video_is_refused(server, data):
    clip = (data / "video" / "rotated_with_gps.mp4").read_bytes()
    assert "is a video" in detail(server.post("/api/objects", files=upload(clip)), 415)


def test_the_command_and_the_client_give_the_same_things(server, album, tmp_path):
    file = save(pasted(THREE, 0.2)[0], tmp_path / "table.jpg")
    with Client(str(server.base_url)) as client:
        regions = [it.region for it in client.objects(file)]
    assert len(regions) == 3
    asked = "objects", file, "--collection", album.collection
    assert [it["region"] for it in lookalike_json(*asked)["objects"]] == regions
    lookalike(*asked, "--csv", tmp_path / "things.csv")
    with (tmp_path / "things.csv").open(encoding="utf-8-sig") as rows:
        assert [it["query_region"] for it in csv.DictReader(rows)] == regions
