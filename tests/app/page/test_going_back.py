"""Back keeps one's place."""

from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, image_at
from tests.app.page.keeping import unlocked


def test_back_returns_to_the_maps_list_as_it_was_scrolled(visit, shoebox):
    page = visit(shoebox, "#/map?at=35,10,1", viewport={"width": 1100, "height": 420})
    expect(page.locator(".tile")).to_have_count(7)
    listed = page.locator(".found")
    page.locator(".tile").last.click()
    scrolled = listed.evaluate("it => it.scrollTop")
    assert scrolled > 100
    page.get_by_role("link", name="More like this").click()
    expect(page.locator(".tier .tile").first).to_be_visible()
    page.go_back()
    page.get_by_role("button", name="Close").click()
    page.wait_for_url(lambda url: "open=" not in url)
    expect(listed).to_have_js_property("scrollTop", scrolled)


def test_back_returns_from_a_cluster(visit, shoebox, request):
    moved = [{"id": image_at(shoebox, "palace/0")["id"], "lat": 41, "lon": 117}]
    undo = body(shoebox.post("/api/batch/correct", json={"changes": moved}, headers=bearer()))["undo"]
    request.addfinalizer(lambda: shoebox.post("/api/batch/correct", json={"changes": undo}, headers=bearer()))
    page = visit(shoebox, "#/map?at=35,10,1")
    page.get_by_role("button", name="6 images").click()
    expect(page.get_by_role("button", name="5 images")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("button", name="6 images")).to_be_visible()


def test_back_closes_a_form(visit, shoebox):
    page = unlocked(visit, shoebox, "#/browse")
    page.locator(".tile").first.click()
    page.get_by_role("button", name="Edit label").click()
    page.go_back()
    expect(page.locator("dialog[open]")).to_have_count(0)
