"""One search from several pictures, without the text model."""

import pytest

from lookalike_client import Client
from tests.app.http.calls import body, detail, jpeg, upload
from tests.running import lookalike, lookalike_json


@pytest.fixture(scope="module")
def ids(local):
    """By external id, such as `coffee-0`."""
    return {it["external_id"]: it["id"] for it in body(local.get("/api/images"))["images"]}


def find(client, **parameters):
    return body(client.get("/api/search", params=parameters))["results"]


def names(results):
    return [it["external_id"] for it in results]


def test_one_example_finds_what_similar_does(local, ids):
    similar = body(local.get(f"/api/images/{ids['coffee-0']}/similar"))["results"]
    found = find(local, like=ids["coffee-0"])
    assert names(found[:2]) == names(similar[:2]) and found[0]["score"] == similar[0]["score"]
    assert sorted(names(found)) == sorted(names(similar))


def test_examples_of_two_things_find_both_and_are_left_out_themselves(local, ids):
    found = find(local, like=[ids["coffee-0"], ids["rocket-0"]])
    assert sorted(names(found[:4])) == ["coffee-1", "coffee-2", "rocket-1", "rocket-2"]
    assert found[3]["score"] > 0.5 > found[4]["score"] and len(found) == 16
    assert find(local, like=[ids["coffee-0"], ids["rocket-0"]], k=5, offset=3) == found[3:8]


def test_an_unwanted_example_pushes_its_kind_down(local, ids):
    before = find(local, like=ids["coffee-0"])
    wrong = before[2]
    after = find(local, like=ids["coffee-0"], unlike=wrong["id"])
    assert names(after[:2]) == names(before[:2]) and after[1]["score"] > 0.5
    assert [it["label"] for it in after[-2:]] == [wrong["label"]] * 2
    assert wrong["id"] not in [it["id"] for it in after]


def test_a_file_counts_as_one_more_example(local, ids):
    asked = {"like": ids["rocket-0"], "k": 5}
    found = body(local.post("/api/search", params=asked, files=upload(jpeg("coffee", 5))))["results"]
    assert sorted(it["label"] for it in found) == ["coffee"] * 3 + ["rocket"] * 2
    assert {it["query_region"] for it in found} == {None}


def test_a_search_needs_something_wanted_and_examples_that_exist(local):
    assert "`like`" in detail(local.get("/api/search", params={"unlike": 1}), 422)
    assert "no image 999" in detail(local.get("/api/search", params={"like": 1, "unlike": 999}), 404)
    for like in ("cat", -1, 2**63, list(range(1, 14))):
        assert local.get("/api/search", params={"like": like}).status_code == 422


def test_a_stranger_learns_no_more_than_from_similar(public, ids):
    found = find(public, like=ids["china-0"])
    similar = body(public.get(f"/api/images/{ids['china-0']}/similar"))["results"]
    assert found[0] == similar[0] | {"query_region": None}
    assert {(it["path"], it["location"], it["label"]) for it in found} == {(None, None, None)}
    assert public.get("/api/search", params={"like": 1, "q": "china"}).status_code == 401


def test_the_client_and_the_command_give_the_same_answer(local, album, ids):
    like, unlike = [ids["coffee-0"], ids["rocket-0"]], [ids["china-0"]]
    found = find(local, like=like, unlike=unlike)
    by_client = Client(str(local.base_url)).search(like=like, unlike=unlike)
    assert [it.id for it in by_client] == [it["id"] for it in found]

    command = "search", "--collection", album.collection, "--like", like[0], "--unlike", unlike[0], "--like"
    assert names(lookalike_json(*command, like[1])["results"]) == names(found)
    by_file = lookalike_json(*command, album.folder / "rocket" / "0.jpg")["results"]
    assert {it["label"] for it in by_file[:5]} == {"coffee", "rocket"}
    assert "missing.jpg is no image's id" in lookalike(*command, "missing.jpg", check=False).stderr
