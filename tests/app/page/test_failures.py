"""What fails says so, and can be tried again. What would lose something is refused."""

import pytest
from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, image_at
from tests.app.page.keeping import fact, save_form, tile, undo, unlocked, viewer
from tests.app.page.looking import choose, expect_best
from tests.photos import save, view
from tests.running import wait_until


def cut_off(page, pattern):
    page.route(pattern, lambda route: route.abort())


def try_again(page, within):
    expect(within).to_contain_text("Check that")
    page.unroute_all()
    within.get_by_role("button", name="Try again").click()


@pytest.mark.parametrize("pattern", ["**/api/map?*bbox*", "**/vendor/world.json"], ids=["pins", "land"])
def test_a_map_that_fails_says_so(visit, shoebox, pattern):
    page = visit(shoebox)
    cut_off(page, pattern)
    page.get_by_role("link", name="Map", exact=True).click()
    try_again(page, page.get_by_role("alert"))
    expect(page.locator(".pin")).to_have_count(2)
    expect(page.get_by_text("Check that")).to_have_count(0)


def test_an_upload_a_comparison_and_a_preview_can_each_be_tried_again(visit, shoebox, tmp_path):
    page = visit(shoebox)
    cut_off(page, "**/api/preview")
    choose(page, save(view("china", 3).reduce(2), tmp_path / "query.png"))
    try_again(page, page.get_by_role("alert"))
    expect_best(page, "palace")

    page.route("**/api/compare?*", lambda route: route.fulfill(body="<html>A proxy's own page"))
    page.locator(".tile").first.click()
    try_again(page, viewer(page).get_by_role("alert"))
    expect(page.get_by_text("matched points")).to_be_visible()

    cut_off(page, "**/api/images/*/preview?*")
    page.keyboard.press("ArrowRight")
    try_again(page, page.locator(".caveat"))
    expect(page.locator(".media img[src^=blob]")).to_be_visible()


def test_a_decision_that_is_not_saved_comes_back_and_so_does_one_that_is_not_undone(visit, shoebox):
    page = unlocked(visit, shoebox, "#/review")
    expect(page.get_by_text("1 to review")).to_be_visible(timeout=120_000)
    page.context.set_offline(True)
    page.keyboard.press("r")
    expect(page.locator(".toast")).to_contain_text("Not saved")
    expect(page.get_by_text("1 to review")).to_be_visible()
    expect(page.get_by_text("All reviewed")).to_have_count(0)

    page.context.set_offline(False)
    page.keyboard.press("r")
    expect(page.get_by_role("link", name="1 rejected")).to_be_visible()
    page.context.set_offline(True)
    page.keyboard.press("u")
    expect(page.locator(".toast")).to_contain_text("Not undone")
    expect(page.locator(".finding")).to_have_count(0)
    page.context.set_offline(False)
    page.keyboard.press("u")
    wait_until(lambda: page.title() and body(shoebox.get("/api/review/mislabelled"))["total"] == 1)


@pytest.mark.parametrize(("action", "field"), [("Place", "location"), ("Label", "label")])
def test_an_empty_field_takes_nothing_off_images_that_differ(visit, shoebox, action, field):
    page = unlocked(visit, shoebox, "#/browse")
    for path in ("cat/0.jpg", "palace/0.jpg"):
        page.get_by_role("button", name="2021" if "cat" in path else "No date").click()
        tile(page, path).press("Space")
    page.get_by_role("region", name="Selection").get_by_role("button", name=action).click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("differ. Give one")
    assert image_at(shoebox, "palace/0")[field]
    page.get_by_label("Take every").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".toast")).to_contain_text("off 2 images")
    assert image_at(shoebox, "palace/0")[field] is None
    undo(page)
    wait_until(lambda: image_at(shoebox, "palace/0")[field])


def test_a_label_joins_its_namesake_in_another_case_and_a_bad_one_is_refused_in_plain_words(visit, shoebox):
    page = unlocked(visit, shoebox, f"#/browse?open={image_at(shoebox, 'coffee/0')['id']}")
    page.get_by_role("button", name="Edit label").click()
    page.get_by_label("Label (empty").fill("x" * 600)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text(
        "The label is not valid: it is longer than 512 characters."
    )
    for typed, label in ("CAT", "cat"), ("mug", "mug"), ("Mug", "Mug"):
        save_form(page, "Label (empty", typed)
        expect(fact(page, "Label")).to_have_text(label)
        page.get_by_role("button", name="Edit label").click()
    save_form(page, "Label (empty", "coffee")


def test_adding_a_file_that_is_there_already_says_so_and_adds_nothing(visit, shoebox):
    before = body(shoebox.get("/api/info"))["images"]
    page = unlocked(visit, shoebox, "#/browse")
    page.get_by_role("button", name="Add image").click()
    page.get_by_label("Photo or video").set_input_files(shoebox.folder / "cat/2.jpg")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".toast")).to_contain_text("in the collection already, as cat/2.jpg")
    expect(fact(page, "Label")).to_have_text("cat")
    assert body(shoebox.get("/api/info"))["images"] == before


def test_counts_of_labels_tags_and_folders_follow_the_filters(visit, shoebox):
    page = visit(shoebox, "#/browse?taken_after=2021-03-01&label=cat")
    expect(page.get_by_role("navigation", name="Labels").get_by_role("link")).to_have_text(["cat4"])

    tagged = [{"id": image_at(shoebox, path)["id"], "add_tags": ["best"]} for path in ("cat/0", "cat/5")]
    body(shoebox.post("/api/batch/correct", json={"changes": tagged}, headers=bearer()))
    since = {"taken_after": "2021-03-01"}
    assert body(shoebox.get("/api/tags", params=since))["tags"] == [{"tag": "best", "images": 1}]
    assert [it["images"] for it in body(shoebox.get("/api/places?label=palace"))["places"]] == [6]
    folders = body(shoebox.get("/api/folders", params=since))["folders"]
    assert folders == [{"folder": "cat", "images": 4}, {"folder": "loose", "images": 2}]
