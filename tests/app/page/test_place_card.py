import math
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from app.geo.geocode import UNLIKE
from tests.app.page.looking import PALACE, PHONE, choose, point_in, swipe, tier
from tests.photos import save, view
from tests.running import wait_until

LAT, LON = 39.9984, 116.268


def tagged_in_rome(picture, folder):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (41.0, 54.0, 0.0), 3: "E", 4: (12.0, 30.0, 0.0)}
    return save(picture, folder / "tagged.jpg", exif=exif)


def palace_with(page, radius_km, alternatives=()):
    """The palace's answer, but with a circle and rivals of our choosing."""

    def answer(route):
        analysis = route.fetch(method="GET", url=f"/api/images/{palace}/analysis", post_data="").json()
        estimate = analysis["geocode"]["estimate"] | {"radius_km": radius_km}
        analysis["geocode"] |= {"estimate": estimate, "alternatives": [estimate | it for it in alternatives]}
        route.fulfill(json=analysis)

    palace = page.request.get("/api/images?label=palace").json()["images"][0]["id"]
    page.route("**/api/analyze?*", answer)
    page.goto(PALACE)
    expect(page.locator(".estimate.spot")).to_be_attached()


def off_centre(page):
    return math.dist(point_in(page.locator(".estimate.spot")), point_in(page.locator(".map")))


def test_a_stranger_gets_the_reason_and_no_map(visit, demo, tmp_path):
    page = visit(demo)
    choose(page, save(view("coffee", 2), tmp_path / "cup.jpg"))
    expect(page.get_by_text(UNLIKE)).to_be_visible()
    expect(page.locator(".map, .place")).to_have_count(0)


@pytest.mark.parametrize(("name", "guesses"), [("coffee", []), ("china", [r"8,100\skm north-east: Beijing"])])
def test_the_gps_tag_comes_before_any_guess(visit, demo, tmp_path, name, guesses):
    page = visit(demo)
    choose(page, tagged_in_rome(view(name, 2), tmp_path))
    expect(page.locator(".place")).to_have_text("Rome, Italy")
    expect(page.locator(".coordinates")).to_have_text("41.9000, 12.5000")
    expect(page.locator(".map .tagged.spot")).to_be_visible()
    expect(page.locator(".others li")).to_have_text([re.compile(it) for it in guesses])


@pytest.mark.parametrize("radius_km", [0.045, 750])
def test_the_map_fits_the_circle_and_zooms_in_on_its_middle(visit, demo, radius_km):
    page = visit(demo)
    palace_with(page, radius_km)
    circle, frame = page.locator(".estimate:not(.spot)").bounding_box(), page.locator(".map").bounding_box()
    assert 0.4 < circle["height"] / frame["height"] < 1
    expect(page.locator(".signposts li, .town").first).to_be_visible()

    scale = page.locator(".leaflet-control-scale-line")
    for _ in range(2 if radius_km < 1 else 7):
        before = scale.inner_text()
        page.get_by_role("button", name="Zoom in").click()
        expect(scale).not_to_have_text(before)
        expect(page.locator(".leaflet-zoom-anim")).to_have_count(0)
    wait_until(lambda: off_centre(page) < 4, 10)


def test_alternatives_differ_by_distance_and_direction_and_the_coordinates_copy(visit, demo):
    page = visit(demo, permissions=["clipboard-read"])
    rivals = [{"lat": LAT + 0.018, "confidence": 0.04}, {"lon": LON - 0.007, "confidence": 0.02}]
    palace_with(page, 0.045, rivals)
    expect(page.locator(".others button")).to_have_text(["or 2 km north", "or 600 m west"])
    page.get_by_role("button", name="or 2").click()
    expect(page.locator(".leaflet-tooltip", has_text="4%")).to_be_in_viewport()

    page.get_by_role("button", name="Copy the coordinates").click()
    assert page.evaluate("navigator.clipboard.readText()") == "39.9984, 116.2680"


def test_only_results_in_this_area_means_the_area_shown(visit, demo, upload, tmp_path):
    page = visit(demo, PALACE)
    expect(page.locator(".estimate.spot")).to_be_visible()
    page.get_by_role("button", name="Only results in this area").click()
    expect(page.locator(".tile .note")).to_have_text(["palace"] * 5)
    west, south, east, north = map(float, page.url.partition("area=")[2].split("%2C"))
    frame = page.locator(".map").bounding_box()
    shape = (east - west) * math.cos(math.radians(LAT)) / (north - south)
    assert shape == pytest.approx(frame["width"] / frame["height"], rel=0.02)

    # Both would lie within a circle that holds the map.
    for number, (name, share) in enumerate([("above", 1.1), ("inside", 0.9)]):
        upload(save(view("page", number), tmp_path / f"{name}.jpg"), lat=LAT + share * (north - LAT), lon=LON)
    expect(page.locator(".tile", has_text="inside.jpg")).to_be_attached()
    expect(page.locator(".tile")).to_have_count(6)
    page.get_by_role("button", name="Remove the filter Area").click()
    expect(tier(page, "Weak matches").nth(9)).to_be_attached()


def test_a_finger_drags_the_small_map(visit, demo):
    page = visit(demo, PALACE, **PHONE)
    page.locator("summary", has_text="Map").tap()
    expect(page.locator(".estimate.spot")).to_be_visible()
    frame = page.locator(".map")
    frame.scroll_into_view_if_needed()
    swipe(page, point_in(frame, 0.3, 0.7), point_in(frame, 0.5, 0.7))
    wait_until(lambda: off_centre(page) > 30, 10)
