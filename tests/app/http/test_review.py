"""Findings and proposals are listed, and then corrected or rejected."""

from contextlib import suppress

import psutil
import pytest

from lookalike_client import Client
from tests.app.http.calls import bearer, body, detail, image_at
from tests.app.shoebox import MISLABELLED, PALACE, UNLABELLED
from tests.running import lookalike_json, wait_until


def review(server, topic, **parameters):
    def finished():
        found = body(server.get(f"/api/review/{topic}", params=parameters))
        return not found["work"] and found

    return wait_until(finished)


def findings(server, topic, **parameters):
    return {it["image"]["path"]: it for it in review(server, topic, **parameters)["findings"]}


def correct(server, *changes, status=200):
    return body(server.post("/api/batch/correct", json={"changes": changes}, headers=bearer()), status)


def test_a_finding_leaves_the_list_once_its_image_is_corrected(shoebox):
    [(path, found)] = findings(shoebox, "mislabelled").items()
    assert (path, found["label"]) == (MISLABELLED, "coffee")
    undo = correct(shoebox, {"id": found["image"]["id"], "label": "coffee"})["undo"]
    after = review(shoebox, "mislabelled")
    assert (after["total"], after["outdated"]) == (0, True)
    correct(shoebox, *undo)
    assert list(findings(shoebox, "mislabelled")) == [MISLABELLED]
    assert not review(shoebox, "mislabelled", afresh=True)["outdated"]


def test_a_look_that_is_killed_says_so_and_can_be_taken_again(shoebox):
    review(shoebox, "mislabelled")
    undo = correct(shoebox, {"id": image_at(shoebox, "cat/0")["id"], "add_tags": ["pet"]})["undo"]
    correct(shoebox, *undo)
    server = psutil.Process(shoebox.process.pid)
    before = set(server.children())
    assert body(shoebox.get("/api/review/mislabelled", params={"afresh": True}))["work"]
    while body(shoebox.get("/api/review/mislabelled"))["work"]:
        for child in set(server.children()) - before:
            with suppress(psutil.NoSuchProcess):
                child.kill()
    assert review(shoebox, "mislabelled")["fault"]
    assert list(findings(shoebox, "mislabelled", afresh=True)) == [MISLABELLED]


@pytest.mark.parametrize(
    ("topic", "command", "key"),
    [
        ("mislabelled", ["audit"], "mislabelled"),
        ("labels", ["classify", "--unlabelled"], "proposals"),
        ("places", ["geocode", "--unlocated"], "proposals"),
    ],
)
def test_a_rejection_holds_on_the_command_line_too_until_it_is_withdrawn(shoebox, topic, command, key):
    listed = findings(shoebox, topic)
    path, found = next(iter(listed.items()))
    address, claim = f"/api/review/{topic}/rejected/{found['image']['id']}", {"claim": found["claim"]}
    detail(shoebox.put(address, params=claim), 401)
    shoebox.put(address, params=claim, headers=bearer()).raise_for_status()
    assert set(findings(shoebox, topic)) == set(listed) - {path}
    assert list(findings(shoebox, topic, rejected=True)) == [path]
    printed = lookalike_json(*command, "--collection", shoebox.root)[key]
    assert {it["path"] for it in printed} == set(listed) - {path}

    shoebox.delete(address, params=claim, headers=bearer()).raise_for_status()
    assert findings(shoebox, topic) == listed


def test_gaps_get_the_label_and_the_place_of_their_like(shoebox):
    labels, places = findings(shoebox, "labels"), findings(shoebox, "places")
    assert {path: it["label"] for path, it in labels.items()} == dict.fromkeys(UNLABELLED, "palace")
    for path in UNLABELLED:
        assert (places[path]["estimate"]["lat"], places[path]["estimate"]["lon"]) == pytest.approx(PALACE)


def test_many_corrections_are_taken_back_as_if_never_made(shoebox):
    palace, cat = image_at(shoebox, "palace/0"), image_at(shoebox, "cat/0")
    first = correct(shoebox, {"id": cat["id"], "tags": ["Pet", "old"], "lat": 1, "lon": 2})
    change = {"label": None, "lat": 48.85, "lon": 2.35, "add_tags": ["pet", "new"], "remove_tags": ["OLD"]}
    second = correct(shoebox, *({"id": it, **change} for it in (palace["id"], cat["id"], 999)))
    assert second["not_found"] == [999]
    assert [(it["label"], it["place"], it["tags"]) for it in second["images"]] == [
        (None, "Paris, France", ["pet", "new"]),
        (None, "Paris, France", ["Pet", "new"]),
    ]
    assert correct(shoebox, *second["undo"])["images"] == [palace, *first["images"]]
    assert correct(shoebox, *first["undo"])["images"] == [cat]
    # Nothing is left to override the manifest: another change has only to be reset.
    again = correct(shoebox, {"id": palace["id"], "label": "hall"})["undo"]
    assert again == [{"id": palace["id"], "reset": ["label"]}]
    correct(shoebox, *again)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ([{"id": 1, "label": "a"}, {"id": 1, "label": "b"}], "the same `id`"),
        ([{"id": 1, "tags": [], "add_tags": ["a"]}], "two ways"),
        ([{"id": 1, "label": "a", "reset": ["label"]}], "two ways"),
    ],
)
def test_changes_that_contradict_each_other_are_refused(shoebox, changes, cause):
    assert cause in correct(shoebox, *changes, status=422)["detail"]


def test_many_images_are_restored_at_once(shoebox):
    ids = [image_at(shoebox, f"coffee/{number}")["id"] for number in range(3)]
    body(shoebox.post("/api/batch/delete", json={"ids": ids[:2]}, headers=bearer()))
    restored = body(shoebox.post("/api/batch/restore", json={"ids": ids}, headers=bearer()))
    assert restored == {"restored": 2, "not_restored": ids[2:]}
    assert body(shoebox.get("/api/images", params={"label": "coffee"}))["total"] == 6


def test_an_image_has_its_offset_in_the_timeline(shoebox):
    newest_first = body(shoebox.get("/api/images", params={"sort": "-taken_at"}))["images"]
    offsets = [body(shoebox.get(f"/api/timeline/{it['id']}"))["offset"] for it in newest_first]
    assert offsets == list(range(len(newest_first)))
    detail(shoebox.get(f"/api/timeline/{newest_first[0]['id']}", params={"label": "cat"}), 404)


def test_the_client_audits_rejects_and_corrects_in_bulk(shoebox, monkeypatch):
    monkeypatch.setattr("lookalike_client.client.PAGE", 1)
    monkeypatch.setattr("lookalike_client.client.EDITS", 1)
    with Client(str(shoebox.base_url), shoebox.token) as client:
        [found] = client.audit()["mislabelled"].findings
        assert (found.image.path, found.label) == (MISLABELLED, "coffee")
        client.reject("mislabelled", found)
        assert client.review("mislabelled", rejected=True).findings == [found]
        client.reject("mislabelled", found, undo=True)

        proposed = client.review("labels").findings
        done = client.update_each({"id": it.image.id, "label": it.label} for it in proposed)
        assert {it.path for it in done.images if it.label == "palace"} == set(UNLABELLED)
        assert {it.label for it in client.update_each(done.undo).images} == {None}
