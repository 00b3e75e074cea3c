"""A share opens its images, and tells nothing of the others."""

import io
import re
import time
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

from app.parsing import FilterOptions
from app.shares import links
from indexer.catalogue.collection import Collection
from indexer.maintenance.backup import back_up, restore
from indexer.shares import store
from lookalike_client import Client, LookalikeError
from tests.app.http.calls import TOKEN, bearer, body, detail, jpeg, upload
from tests.running import lookalike, lookalike_json, wait_until

# To open another is a decision: see app/http/share_rules.py.
OPEN = {
    "GET /api/share",
    "GET /api/images",
    "GET /api/images/{image_id}",
    "GET /api/images/{image_id}/thumbnail",
    "GET /api/images/{image_id}/preview",
    "GET /api/images/{image_id}/file",
    "GET /api/images/{image_id}/similar",
    "GET /api/search",
    "POST /api/search",
    "GET /api/download",
    "POST /api/download",
}
FOR_ANYONE = {"GET /api/page", "DELETE /api/session", "GET /healthz", "GET /readyz"}
NOBODY = 987
# For each parameter that an open route has, values that would reach a private image or fact if they could.
PRYING = {
    "label": ["cup", "secret label", "secret trip"],
    "tag": ["secret tag"],
    "q": ["secret"],
    "kind": ["image"],
    "folder": ["letters"],
    "path_prefix": ["letters"],
    "where": ["brand:Acme", "brand:secret brand", "note:x"],
    "filter": ['{"$or": [{"brand": {"$exists": true}}, {"brand": {"$exists": false}}]}'],
    "taken_before": ["2000"],
    "has_location": ["true"],
    "sort": ["taken_at", "-taken_at"],
    "mode": ["instance", "similar", "category"],
    "group_by": ["label", "brand"],
    "fold_copies": ["true"],
    "region": ["0,0,200,200"],
}


def share(family, status=201, ids=None, **parameters):
    return body(family.post("/api/shares", params=parameters, json=ids and {"ids": ids}), status)


@pytest.fixture(scope="module")
def holder(family):
    return bearer(share(family, tag="album", originals=True)["token"])


@pytest.fixture(scope="module")
def operations(family):
    paths = body(family.get("/openapi.json"))["paths"]
    return {
        f"{method.upper()} {path}": it for path, methods in paths.items() for method, it in methods.items()
    }


def call(family, holder, route, image_id, **parameters):
    """A request that is valid for an open route, about this image wherever the route takes one."""
    method, path = route.split()
    sent = {
        "POST /api/search": {"files": upload(jpeg("china", 1))},
        "POST /api/download": {"json": {"ids": [image_id]}},
    }
    if route == "GET /api/search":
        parameters = {"like": image_id} | parameters
    path = re.sub(r"\{.*?\}", str(image_id), path)
    return family.request(method, path, params=parameters, headers=holder, **sent.get(route, {}))


def told(response):
    """All that an answer says, but for how long it took and for scores, which rest on the collection's averages."""
    if response.headers["content-type"] == "application/zip":
        archive = zipfile.ZipFile(io.BytesIO(response.content))
        return {name: archive.read(name) for name in archive.namelist()}
    if response.headers["content-type"] != "application/json":
        return response.headers.get("content-disposition"), response.content
    return response.status_code, re.sub(r'"(took_ms|score)":[\d.e-]+', "", response.text)


def every_question(family, holder, operations):
    """By route and parameter, the answer to each request that the schema allows of the open routes."""
    answers = {}
    for route in sorted(OPEN):
        names = [it["name"] for it in operations[route].get("parameters", ()) if it["in"] == "query"]
        tries = [(name, it) for name in names for it in PRYING.get(name, ["1"])]
        for name, value in [(None, None), *tries]:
            parameters = {name: value} if name and name not in ("like", "unlike") else {}
            answers[route, name, value] = call(family, holder, route, family.shared[0], **parameters)
    return answers


def test_every_other_route_in_the_schema_is_closed(family, holder, operations):
    assert {route for route, it in operations.items() if {"share": []} in it.get("security", ())} == OPEN
    for route in operations.keys() - OPEN - FOR_ANYONE:
        for image_id in family.shared[0], family.private[0]:
            assert detail(call(family, holder, route, image_id), 403) == "A share does not open this route."
    for route in FOR_ANYONE:
        assert "secret" not in call(family, holder, route, 0).text


def test_the_open_routes_take_no_body_that_the_rules_do_not_know(family, operations):
    schemas = body(family.get("/openapi.json"))["components"]["schemas"]
    fields = {
        route: set(schemas[content["schema"]["$ref"].rpartition("/")[2]]["properties"])
        for route in OPEN
        for content in operations[route].get("requestBody", {}).get("content", {}).values()
    }
    assert fields == {"POST /api/search": {"file", "text"}, "POST /api/download": {"ids"}}


def test_no_answer_holds_a_secret_or_changes_when_the_other_images_go(family, holder, operations):
    before = every_question(family, holder, operations)
    assert all(before[route, None, None].is_success for route in OPEN)
    for question, response in before.items():
        assert response.status_code < 500 and "secret" not in str(response.headers), question
        if response.headers["content-type"] == "application/json":
            assert not re.search(r'secret|letters|China|"lat"|\+08:00', response.text), question
            assert {int(it) for it in re.findall(r'"id":(\d+)', response.text)} <= set(family.shared), (
                question
            )

    body(family.post("/api/batch/delete", json={"ids": family.private}))
    try:
        after = every_question(family, holder, operations)
    finally:
        body(family.post("/api/batch/restore", json={"ids": family.private}))
    assert [it for it in before if told(before[it]) != told(after[it])] == []


def test_a_private_id_is_answered_as_one_that_does_not_exist(family, holder):
    def answers(image_id):
        asked = [call(family, holder, it, image_id) for it in sorted(OPEN) if "{" in it]
        asked += [call(family, holder, "POST /api/download", image_id)]
        for name in "like", "unlike":
            both = {"like": [family.shared[0]], name: [family.shared[1], image_id]}
            asked += [call(family, holder, f"{it} /api/search", 0, **both) for it in ("GET", "POST")]
        return [detail(it, 404).replace(str(image_id), "ID") for it in asked]

    for private in family.private:
        assert answers(private) == answers(NOBODY)
    for spelling in "{}.0", "+{}", "0_{}", " {}":
        assert call(family, holder, "GET /api/search", spelling.format(family.private[0])).status_code == 404


def test_a_holder_browses_and_searches_with_dates_and_public_facts(family, holder):
    page = body(family.get("/api/images", params={"sort": "-taken_at"}, headers=holder))
    assert page["total"] == 3
    assert [(it["taken_at"], it["label"], it["metadata"]) for it in page["images"]] == [
        ("2021-05-06T07:08:09", None, {"brand": "Acme"}),
        ("2020-01-02T03:04:05", None, {"brand": "Bolt"}),
        (None, "cup", {}),
    ]
    best, *rest = body(call(family, holder, "POST /api/search", 0, fold_copies=True))["results"]
    assert (best["id"], best["verified"], best["copies"], len(rest)) == (page["images"][0]["id"], True, [], 2)
    # The address alone is enough, and narrows even the owner to the share.
    assert family.get(best["thumbnail_url"]).headers["content-type"] == "image/jpeg"
    assert (
        family.get(best["thumbnail_url"].replace(f"/{best['id']}/", f"/{family.private[0]}/")).status_code
        == 404
    )


def test_previews_carry_nothing_but_pixels_and_originals_must_be_asked_for(family, holder):
    previews, first = bearer(share(family, tag="album")["token"]), family.ids["secret trip/secret 1.jpg"]
    assert "no originals" in detail(family.get(f"/api/images/{first}/file", headers=previews), 403)
    files = told(family.get("/api/download", headers=previews))
    assert list(files) == [f"image-{it}.jpg" for it in family.shared]
    assert files[f"image-{first}.jpg"] == family.get(f"/api/images/{first}/preview", headers=previews).content
    for content in files.values():
        picture = Image.open(io.BytesIO(content))
        assert picture.width > 320 and not picture.getexif() and b"secret" not in content

    files = told(family.get("/api/download", headers=holder))
    assert len(files) == 3 and "secret" not in str(list(files))
    assert files[f"image-{first}.jpg"] == (family.library.folder / "secret trip/secret 1.jpg").read_bytes()


def test_an_offline_file_is_reported_without_its_name(family):
    previews, gone = bearer(share(family, tag="album")["token"]), family.ids["secret trip/secret 2.jpg"]
    family.library.move("secret trip/secret 2.jpg", "away")
    try:
        files = told(family.get("/api/download", headers=previews))
    finally:
        family.library.move("away", "secret trip/secret 2.jpg")
    assert (
        files.pop("NOT-INCLUDED.txt")
        .decode()
        .startswith(f"image-{gone}.jpg: The original of image {gone} cannot")
    )
    assert len(files) == 2


def test_it_follows_its_filter_and_a_selection_does_not_grow(family):
    cat, url = family.ids["letters/cat.jpg"], str(family.base_url)
    with Client(url, TOKEN) as owner:
        by_tag, picked = owner.share(tag="pets", name="Pets"), owner.share([cat, NOBODY])
        assert (by_tag.images, picked.images, picked.url) == (0, 1, f"{url}/share.html#{picked.token}")
        with Client(url, by_tag.token) as guest:
            undo = owner.update_each([{"id": cat, "add_tags": ["pets"]}]).undo
            assert [it.id for it in guest.images()] == [guest.image(cat).id]
            owner.update_each(undo)
            assert list(guest.images()) == [] and guest.search(jpeg("chelsea")) == []
            with pytest.raises(LookalikeError, match="no image"):
                guest.image(cat)
        assert [it.id for it in owner.shares()[:2]] == [picked.id, by_tag.id]
        owner.revoke(picked.id)
        assert owner.shares()[0].name == "Pets"


def test_a_dead_link_opens_nothing_even_where_anyone_may_read(family):
    soon = datetime.now(UTC) + timedelta(seconds=2)
    expiring, revoked = share(family, tag="album", expires_at=soon.isoformat()), share(family, tag="album")
    assert family.get("/api/images", headers=bearer(revoked["token"])).is_success
    assert family.delete(f"/api/shares/{revoked['id']}").status_code == 204
    assert family.delete(f"/api/shares/{revoked['id']}").status_code == 404
    wait_until(lambda: time.time() > soon.timestamp())
    for token in expiring["token"], revoked["token"], revoked["token"][:-1]:
        assert "expired or was revoked" in detail(family.get("/api/images", headers=bearer(token)), 401)
        assert family.get("/api/images", params={"share": token}).status_code == 401
    assert not {expiring["id"], revoked["id"]} & {
        it["id"] for it in body(family.get("/api/shares"))["shares"]
    }


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({}, "needs a filter"),
        ({"tag": " ", "label": "", "filter": "{}"}, "needs a filter"),
        ({"tag": "a", "expires_at": "2001-01-01"}, "in the future"),
        ({"tag": "a", "expires_at": "9999-12-31T23:59:59-12:00"}, "before the year"),
        ({"tag": "a", "name": "n" * 201}, "at most 200"),
        ({"taken_after": "soon"}, "taken_after"),
    ],
)
def test_bad_terms_are_refused(family, terms, cause):
    assert cause in share(family, 422, **terms)["detail"]


def test_the_commands_share_with_a_running_server_and_only_a_hash_is_kept(family):
    root = family.library.root
    made = lookalike_json("share", "--tag", "album", "--name", "For Oma", "--days", 7, "--collection", root)
    held = body(family.get("/api/share", headers=bearer(made["token"])))
    assert (held["name"], held["originals"], held["expires_at"]) == ("For Oma", False, made["expires_at"])
    assert re.search(r"For Oma +3 +previews .* tag=album", lookalike("shares", "--collection", root).stdout)
    assert family.get("/api/images", params={"share": made["token"]}).is_success
    stored = b"".join(file.read_bytes() for file in root.glob("lookalike.*"))
    assert b"For Oma" in stored and made["token"].encode() not in stored and made["token"] not in family.log()
    lookalike("shares", "--revoke", made["id"], "--collection", root)
    assert family.get("/api/share", headers=bearer(made["token"])).status_code == 401


def test_a_restore_keeps_shares_and_does_not_reopen_a_revoked_one(library):
    library.fill("a.jpg")
    kept, revoked = (links.make(library.collection.catalogue, FilterOptions(kind="image")) for _ in range(2))
    back_up(library.collection, library.home / "backup")
    store.revoke(library.collection.catalogue, revoked.id)
    restore(library.home / "backup", library.root)
    assert [it.id for it in links.listed(Collection(library.root).catalogue).shares] == [kept.id]
