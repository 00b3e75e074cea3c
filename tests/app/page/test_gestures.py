"""One gesture does one thing, and Undo takes back each in turn."""

import time

import pytest
from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, image_at
from tests.app.page.keeping import expect_open, fact, save_form, tile, undo, unlocked, viewer
from tests.app.page.looking import PHONE, calls, point_in
from tests.running import wait_until


def double_click(page, point, between):
    """`between` waits for what the first click brings, as a quick machine would show it before the second."""
    page.mouse.click(*point)
    between()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def double_tap(page, point, between):
    touch, began = page.context.new_cdp_session(page), time.time()

    def tap(at):
        for kind, points in ("touchStart", [{"x": point[0], "y": point[1]}]), ("touchEnd", []):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": at})

    tap(began)
    between()
    tap(began + 0.2)


def trashed(server):
    return sorted(it["path"] for it in body(server.get("/api/trash", headers=bearer()))["images"])


def test_a_double_click_on_a_thumbnail_deletes_nothing_and_on_delete_one_photo(visit, shoebox):
    page = unlocked(visit, shoebox, "#/browse?label=cat")
    delete = viewer(page).get_by_role("button", name="Delete")
    tile(page, "cat/4.jpg").click()
    point = point_in(delete)
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "open=" not in url)
    beneath_delete = "position: fixed; z-index: 5; width: 100px; left: {}px; top: {}px; translate: -50% -50%"
    tile(page, "cat/4.jpg").evaluate("(it, css) => it.style.cssText += css", beneath_delete.format(*point))
    double_click(page, point, expect(delete).to_be_visible)
    expect_open(page, "4.jpg")

    double_click(page, point, lambda: expect_open(page, "3.jpg"))
    double_click(page, point_in(page.get_by_role("button", name="Next")), lambda: expect_open(page, "2.jpg"))
    expect_open(page, "1.jpg")
    assert (trashed(shoebox), len(calls(page, "batch/delete"))) == (["cat/4.jpg"], 1)
    undo(page)
    wait_until(lambda: not trashed(shoebox))


def test_a_double_tap_on_close_does_not_lock(visit, shoebox):
    page = unlocked(visit, shoebox, "#/browse?label=cat", **PHONE)
    point = point_in(page.locator("#lock-up"))
    tile(page, "cat/5.jpg").tap()
    expect_open(page, "5.jpg")
    double_tap(page, point, expect(viewer(page)).to_be_hidden)
    page.get_by_role("link", name="Trash").tap()
    expect(page.get_by_text("The trash is empty")).to_be_visible()
    assert len(calls(page, "session")) == 1


@pytest.mark.parametrize("gesture", ["double click", "held key"])
def test_one_gesture_decides_one_proposal(visit, shoebox, gesture):
    page = unlocked(visit, shoebox, "#/review?topic=labels")
    expect(page.get_by_text("2 to review")).to_be_visible(timeout=120_000)
    accept = page.get_by_role("button", name="Label it")
    if gesture == "double click":
        accept.dblclick()
    else:
        accept.focus()
        for _ in range(3):
            page.keyboard.down("Enter")
    expect(page.get_by_text("1 to review")).to_be_visible()
    with page.expect_response(lambda it: "reset" in str(it.request.post_data)):
        page.keyboard.press("u")
    assert len(calls(page, "batch/correct")) == 2


def test_undo_takes_back_changes_of_every_kind_in_turn(visit, shoebox):
    before = image_at(shoebox, "cat/4.jpg")
    page = unlocked(visit, shoebox, "#/duplicates")
    page.get_by_role("button", name="Keep this too").last.click()
    expect(page.get_by_role("button", name="Undo keeping this")).to_be_visible()
    page.get_by_role("button", name="Not copies").click()
    expect(page.get_by_text("No duplicates")).to_be_visible()
    page.goto("#/browse?label=cat")
    tile(page, "cat/4.jpg").click()
    page.get_by_role("button", name="Edit tags").click()
    save_form(page, "Add tags", "pet")
    expect(fact(page, "Tags")).to_have_text("pet")
    for following in ("3.jpg", "2.jpg"):
        page.keyboard.press("Delete")
        expect_open(page, following)
    page.goto("#/trash")
    page.get_by_role("button", name="Restore all").click()

    expect(page.locator(".toast")).to_contain_text("Restored 2 images")
    for earlier, left in (
        ("Moved 3.jpg", 2),
        ("Moved 4.jpg", 1),
        ("Changed the tags", 0),
        ("They all stay", 0),
    ):
        undo(page)
        expect(page.locator(".toast")).to_contain_text(f"Undone. Before that: {earlier}")
        assert len(trashed(shoebox)) == left
    assert image_at(shoebox, "cat/4.jpg") == before

    page.get_by_role("button", name="Dismiss").click()
    page.get_by_role("link", name="Duplicates").click()
    page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Undo keeping this")).to_be_visible()
    page.context.set_offline(True)
    undo(page)
    expect(page.locator(".toast")).to_contain_text("Not undone. The server does not answer")
    page.context.set_offline(False)
    page.locator(".toast").get_by_role("button", name="Try again").click()
    expect(page.get_by_role("button", name="Keep this too")).to_have_count(2)


def test_a_double_click_on_a_map_still_zooms(visit, shoebox):
    page = visit(shoebox, "#/map?at=0,0,3")
    expect(page.locator(".map canvas").first).to_be_attached()
    page.locator(".map").dblclick()
    page.wait_for_url(lambda url: url.endswith("%2C4"))
