import re

from playwright.sync_api import expect

from tests.app.page.looking import in_firefox_too, type_in_box
from tests.photos import save, view


@in_firefox_too
def test_a_cluster_fits_its_photos_and_opens_those_of_one_spot(visit, demo, upload, tmp_path):
    for number, (lat, lon) in enumerate([(-35, 20), (-35, 20), (-35.001, 20), (-39, 21)]):
        upload(save(view("page", number), tmp_path / f"{number}.jpg"), lat=lat, lon=lon)
    page = visit(demo, "#/map?at=-20,20,2")
    for photos in (4, 3):
        page.get_by_role("button", name=f"{photos} images").click()
        expect(page.get_by_role("button", name=f"{photos - 1} images")).to_be_in_viewport(ratio=1)
        expect(page.locator(".tile")).to_have_count(photos)
        expect(page.locator(".pin")).to_have_count(2)
    page.get_by_role("button", name="2 images").click()
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text("0.jpg")
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("open="))
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("At this spot")
    expect(page.locator(".tile .name")).to_have_text([re.compile(r"[01]\.jpg")] * 2)
    page.get_by_role("link", name="All in view").click()
    expect(page.locator(".tile")).to_have_count(3)


def test_around_here_is_what_the_map_shows_and_follows_the_filters(visit, demo, upload, tmp_path):
    # At this zoom the map reaches 0.23 degrees north, and 0.3 east.
    for number, (name, lat, lon) in enumerate([("corner", 0.2, 10.27), ("above", 0.26, 10)]):
        upload(save(view("page", number), tmp_path / f"{name}.jpg"), lat=lat, lon=lon)
    page = visit(demo, "#/map?at=0,10,11")
    expect(page.locator(".tile .name")).to_have_text(["corner.jpg"])
    expect(page.locator(".signposts")).to_contain_text(re.compile(r"Libreville 7\d\skm"))

    type_in_box(page, "beijing")
    expect(page.locator(".tile .name")).to_contain_text(["palace"] * 5)
    expect(page.locator(".pin")).to_have_count(1)


def test_the_map_is_whole_across_the_date_line(visit, demo, upload, tmp_path):
    for number, lon in enumerate((178, -178)):
        upload(save(view("page", number), tmp_path / f"{lon}.jpg"), lat=67, lon=lon)
    page = visit(demo, "#/map?at=67,180,6")
    expect(page.locator(".tile")).to_have_count(2)
    for pin in (page.locator(".pin").first, page.locator(".pin").nth(1)):
        expect(pin).to_be_in_viewport()

    def is_land(lat, lon):
        page.goto(f"#/map?at={lat},{lon},9")
        page.reload()
        expect(page.locator("canvas").first).to_be_attached()
        alpha = "tile => tile.getContext('2d').getImageData(99, 99, 1, 1).data[3]"
        return page.locator("canvas").first.evaluate(alpha) > 0

    assert is_land(67.5, -178)  # Chukotka
    assert not is_land(67, -5)  # the Atlantic, where a coast that jumped back would leave a band
