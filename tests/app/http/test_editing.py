import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from indexer.catalogue import derived
from indexer.catalogue.collection import Collection
from indexer.indexes.classes import CLASSES
from tests.app.http.calls import body, detail, encoded, jpeg, search, upload
from tests.running import wait_until

SWATCHES = [encoded(Image.new("RGB", (8, 8), colour)) for colour in ("red", "green")]


def empty(shop):
    for image in body(shop.get("/api/images"))["images"]:
        assert shop.delete(f"/api/images/{image['id']}").status_code == 204


@pytest.fixture(autouse=True)
def start_empty(shop):
    empty(shop)


def at(key):
    return f"/api/external/{quote(key, safe='')}"


def put(shop, key, content=SWATCHES[0], **fields):
    return shop.put(at(key), files=upload(content), data=fields)


def originals(shop):
    return sorted(file.read_bytes() for file in (shop.root / "originals").rglob("*") if file.is_file())


def test_an_empty_collection_answers_or_says_what_it_lacks(shop):
    assert search(shop, jpeg("china")) == []
    assert "label" in detail(shop.post("/api/classify", files=upload(jpeg("china"))), 409)
    assert "location" in detail(shop.post("/api/geocode", files=upload(jpeg("china"))), 409)


def test_each_edit_shows_in_the_very_next_search(shop):
    body(put(shop, "other", jpeg("coffee")), 201)
    added = body(shop.post("/api/images?label=temple", files=upload(jpeg("china"), "C:\\a\\b\x1b.jpg")), 201)
    url = f"/api/images/{added['id']}"
    assert search(shop, jpeg("china", 1))[0].items() >= added.items()
    assert shop.get(f"{url}/file").content == jpeg("china")

    body(shop.patch(url, json={"label": "palace"}))
    assert search(shop, jpeg("china", 1), label="temple") == []
    assert [it["id"] for it in search(shop, jpeg("china", 1), label="palace")] == [added["id"]]

    assert shop.delete(url).status_code == 204
    assert [it["external_id"] for it in search(shop, jpeg("china", 1))] == ["other"]
    assert {shop.get(url + it).status_code for it in ("", "/thumbnail", "/preview", "/file", "/similar")} == {
        404
    }
    assert originals(shop) == [jpeg("coffee")]


def test_form_fields_and_query_parameters_say_the_same(shop):
    fields = {
        "label": " cafe\u0301 ",
        "lat": "0",
        "lon": "-9.5",
        "external_id": "007",
        "metadata": '{"price": 1.50}',
    }
    image = body(shop.post("/api/images", files=upload(SWATCHES[0]), data=fields), 201)
    assert (image["label"], image["external_id"]) == ("café", "007")
    assert (image["location"], image["metadata"]) == ({"lat": 0, "lon": -9.5}, {"price": "1.50"})
    assert body(shop.post("/api/images", files=upload(SWATCHES[0]), params=fields), 200) == image


@pytest.mark.parametrize("key", ["007", "a/b/thumbnail", "/", "50% off? #1", "Größe 日本", "' OR 1=1 --"])
def test_any_key_is_kept_exactly(shop, key):
    image = body(put(shop, key), 201)
    assert image["external_id"] == key and body(shop.get(at(key))) == image
    assert shop.get(at("7")).status_code == 404
    assert shop.delete(at(key)).status_code == 204


def test_a_key_cannot_be_taken_from_another_image(shop):
    body(put(shop, "a"), 201), body(put(shop, "b"), 201)
    assert "external_id" in detail(shop.patch(at("b"), json={"external_id": "a"}), 409)
    assert "external_id" in detail(shop.post("/api/images?external_id=a", files=upload(SWATCHES[1])), 409)
    assert originals(shop) == SWATCHES[:1]


def test_retries_at_the_same_moment_make_one_image(shop):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: put(shop, "a"), range(6)))
    assert sorted(it.status_code for it in answers) == [200] * 5 + [201]
    assert len({it.json()["id"] for it in answers}) == 1


def test_a_correction_changes_what_it_names_and_null_clears(shop):
    image = body(put(shop, "a", label="red", lat=1, lon=2, metadata='{"size": "S"}'), 201)
    assert body(shop.patch(at("a"), json={})) == image
    for sent, expected in [
        ({"lat": None, "lon": None}, {"location": None}),
        ({"location": {"lat": -3, "lon": 0}}, None),
        ({"metadata": {'a"b.c': "<i>\n"}}, None),
        ({"metadata": None}, {"metadata": {}}),
        ({"label": None, "external_id": None}, None),
    ]:
        image |= expected or sent
        assert body(shop.patch(f"/api/images/{image['id']}", json=sent)) == image


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ('{"lat": 1}', "go together"),
        ('{"lat": NaN, "lon": 0}', "`lat`"),
        ('{"location": {"lat": NaN, "lon": 0}}', "`location.lat`"),
        ('{"lable": "x"}', "`lable`"),
        ('{"label": "a\\u0000b"}', "control character"),
        ('{"label": "\\ud800"}', "`label`"),
        ('{"metadata": {"\\ud800": "\\udc00"}}', "`metadata"),
        ('{"metadata": {"a": {"b": 1}}}', "`metadata.a`"),
        pytest.param(json.dumps({"metadata": {"a": "x" * 64_000}}), "limit", id="large"),
        pytest.param("[" * 100_000, "malformed", id="deep"),
        ("[]", "JSON object"),
        ("{", "not valid JSON"),
    ],
)
def test_a_bad_correction_is_named_and_changes_nothing(shop, sent, cause):
    image = body(put(shop, "a", label="red"), 201)
    assert cause in detail(
        shop.patch(at("a"), content=sent, headers={"Content-Type": "application/json"}), 422
    )
    assert body(shop.get(at("a"))) == image


@pytest.mark.parametrize(
    "fields",
    [{"lat": "91", "lon": "0"}, {"lat": "1"}, {"metadata": "red"}, {"metadata": "[]"}, {"external_id": "b"}],
)
def test_a_bad_description_keeps_the_upload_out(shop, fields):
    assert next(iter(fields)) in detail(put(shop, "a", **fields), 422)
    assert originals(shop) == []


def test_edits_do_not_wait_for_an_indexer_and_the_indexes_catch_up_after_it(shop):
    collection = Collection(shop.root)
    with collection.lock("index"), collection.lock("publish"):
        for name in ("china", "coffee"):
            body(put(shop, name, jpeg(name), label=name), 201)
        assert search(shop, jpeg("coffee", 1))[0]["label"] == "coffee"

    wait_until(lambda: not derived.stale(collection.catalogue, [CLASSES]))
    assert derived.published(collection.catalogue)["classes"].names
    assert search(shop, jpeg("coffee", 1), mode="category")[0]["label"] == "coffee"


STEP = st.tuples(
    st.sampled_from(["put", "put", "patch", "delete"]),
    st.sampled_from("ab"),
    st.sampled_from(SWATCHES),
    st.sampled_from(["x", "y"]),
)


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEP, min_size=4, max_size=8))
def test_any_run_of_edits_leaves_what_a_dictionary_would(shop, steps):
    empty(shop)
    model = {}
    for action, key, content, label in steps:
        if action == "put":
            image_id = body(put(shop, key, content, label=label), 200 if key in model else 201)["id"]
            model[key] = model.get(key, [image_id])[0], content, label
        elif key not in model:
            assert shop.request(action, at(key), json={}).status_code == 404
        elif action == "patch":
            body(shop.patch(at(key), json={"label": label}))
            model[key] = *model[key][:2], label
        else:
            assert shop.delete(at(key)).status_code == 204
            del model[key]
    assert model == {
        it["external_id"]: (it["id"], shop.get(f"/api/images/{it['id']}/file").content, it["label"])
        for it in search(shop, SWATCHES[0])
    }
    assert originals(shop) == sorted({content for _, content, _ in model.values()})
    assert body(shop.get("/api/info"))["images"] == len(model)


def test_identical_files_can_be_folded_into_one_result(shop):
    first, second = (body(put(shop, key, jpeg("coins")), 201)["id"] for key in ("one", "two"))
    for fold, expected in (False, [(first, []), (second, [])]), (True, [(first, [second])]):
        found = search(shop, jpeg("coins", 1), fold_copies=fold, min_score=0.5)
        assert [(it["id"], it["copies"]) for it in found] == expected
    for key in "one", "two":
        shop.delete(f"/api/external/{key}")
