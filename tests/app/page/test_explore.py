"""Explore: the clusters, the plane and its lasso. The shoebox has cats, a palace, coffee, and copies of a rocket."""

import math
import re

from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, jpeg, upload
from tests.app.page.keeping import save_form, undo, unlocked, viewer
from tests.app.page.looking import PHONE, expect_accessible, in_firefox_too, point_in
from tests.running import wait_until


def paths(server, **filters):
    return sorted(it["path"] for it in body(server.get("/api/images", params=filters))["images"])


def entry(page, size):
    return page.get_by_role("link", name=re.compile(rf"Cluster \d {size} images"))


def square_around(locator, reach):
    """The corners, beginning with the one nearest the plane's middle, where no button lies."""
    (x, y), middle = point_in(locator), point_in(locator.page.locator(".map"))
    across, down = math.copysign(reach, middle[0] - x), math.copysign(reach, middle[1] - y)
    return [(x + across, y + down), (x - across, y + down), (x - across, y - down), (x + across, y - down)]


def cat_pin(page, server):
    cats = "|".join(str(it["id"]) for it in body(server.get("/api/images?path_prefix=cat/"))["images"][:6])
    pins = page.locator(".pin img")
    expect(pins.first).to_be_visible()
    return next(it for it in pins.all() if re.search(rf"images/({cats})/", it.get_attribute("src")))


def test_a_cluster_opens_by_keyboard_is_labelled_whole_and_back_returns_to_the_list(visit, shoebox):
    page = unlocked(visit, shoebox, "#/explore")
    expect(entry(page, 8)).to_be_visible()
    expect_accessible(page)
    entry(page, 8).press("Enter")
    expect(page.get_by_role("heading", name="Cluster 1")).to_be_focused()
    expect(page.locator(".tile")).to_have_count(8)
    expect_accessible(page)

    palace = paths(shoebox, label="palace") + paths(shoebox, path_prefix="loose/")
    page.get_by_role("button", name="Label all").press("Enter")
    save_form(page, re.compile("^Label$"), "Beijing")
    assert paths(shoebox, label="Beijing") == sorted(palace)
    expect(page.locator(".tile .note")).to_have_text(["Beijing"] * 8)
    undo(page)
    wait_until(lambda: not paths(shoebox, label="Beijing"))

    page.go_back()
    expect(entry(page, 8)).to_be_visible()
    page.get_by_role("button", name="Colour by label").click()
    expect(page.locator(".group-name", has_text="coffee")).to_have_count(1)
    page.get_by_role("button", name="All in view").press("Enter")
    expect(page.get_by_text(f"{len(paths(shoebox))} selected")).to_be_visible()


@in_firefox_too
def test_the_lasso_selects_what_it_holds_and_a_thumbnail_opens(visit, shoebox):
    page = unlocked(visit, shoebox, "#/explore")
    first, *rest = square_around(cat_pin(page, shoebox), 90)
    page.get_by_role("button", name="Lasso").click()
    page.mouse.move(*first)
    page.mouse.down()
    for corner in rest:
        page.mouse.move(*corner, steps=2)
    page.mouse.up()
    expect(page.get_by_text("6 selected")).to_be_visible()
    expect(page.locator(".tile .note")).to_have_text(["cat"] * 6)
    expect(viewer(page)).to_be_hidden()

    page.get_by_role("button", name="All clusters").click()
    expect(page.get_by_role("region", name="Selection")).to_be_hidden()
    cat_pin(page, shoebox).click()
    expect(viewer(page)).to_contain_text("cat")


def test_a_finger_draws_the_lasso_and_a_filter_may_leave_no_cluster(visit, shoebox):
    page = visit(shoebox, "#/explore", color_scheme="dark", **PHONE)
    corners = square_around(cat_pin(page, shoebox), 30)
    page.get_by_role("button", name="Lasso").tap()
    touch = page.context.new_cdp_session(page)
    for number, (x, y) in enumerate(corners):
        kind = "touchMove" if number else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator(".tile .note")).to_have_text(["cat"] * 6)
    expect(page.get_by_role("button", name="Label all")).to_have_count(0)
    expect_accessible(page)

    page.evaluate("location.hash = '#/explore?folder=loose&cluster=1'")
    expect(page.get_by_text("Too few of these pictures are alike.")).to_be_visible()
    expect(page.locator(".pin")).to_have_count(2)


def test_new_pictures_get_their_cluster_without_a_reload(visit, shoebox):
    page = visit(shoebox, "#/explore")
    expect(entry(page, 8)).to_be_visible()
    for number in range(4):
        body(shoebox.post("/api/images", files=upload(jpeg("flower", number)), headers=bearer()), 201)
    expect(entry(page, 4)).to_be_visible()
    expect(page.locator(".busy")).to_have_count(0)
