"""Whatever a caller sends is honoured, or refused by name."""

import pytest

from tests.app.http.calls import body, detail, jpeg, search, upload

PHOTO = upload(jpeg("coffee", 1))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"labels": "coffee"}, "no parameter `labels` here. Perhaps you meant `label`."),
        ({"price_max": 20}, "no parameter `price_max`"),
        ({"k": [1, 2]}, "`k` was sent more than once"),
        ({"group_by": "colour"}, "'colour', which no image has"),
    ],
)
def test_a_mistaken_option_is_named(local, parameters, cause):
    for route in "search", "analyze":
        assert cause in detail(local.post(f"/api/{route}", params=parameters, files=PHOTO), 422)
    assert cause in detail(local.get("/api/images/1/similar", params=parameters), 422)


def test_every_route_refuses_an_unknown_parameter(shop):
    for path, methods in body(shop.get("/openapi.json"))["paths"].items():
        for method in methods if path.startswith("/api/") else ():
            address = path.format(image_id=1, external_id="key", topic="labels", share_id=1)
            assert "`typo`" in detail(shop.request(method, address, params={"typo": 1}), 422), (method, path)
    assert shop.get("/healthz?monitor=1").status_code == 200


def test_options_in_the_form_are_sent_to_the_address(local):
    for route in "search", "classify", "analyze":
        refusal = detail(local.post(f"/api/{route}", data={"k": 1}, files=PHOTO), 422)
        assert "`k` is a query parameter" in refusal


def test_an_upload_with_a_stray_field_or_a_second_file_is_not_kept(shop):
    before = body(shop.get("/api/info"))["images"]
    assert "`price`" in detail(shop.post("/api/images", data={"price": 3}, files=PHOTO), 422)
    assert "`label`" in detail(shop.put("/api/external/a", data={"label": ["a", "b"]}, files=PHOTO), 422)
    two = [("file", ("a.jpg", jpeg("coffee"))), ("file", ("b.jpg", jpeg("china")))]
    for route in "images", "search":
        assert "`file` was sent more than once" in detail(shop.post(f"/api/{route}", files=two), 422)
    assert body(shop.get("/api/info"))["images"] == before


def test_a_filter_may_be_repeated(local):
    found = search(local, jpeg("coffee", 1), label=["coffee", "china"], group_by="view")
    assert [it["label"] for it in found] == ["coffee"] * 3
