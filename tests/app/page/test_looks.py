"""Nothing hides what matters, on a map or on a phone."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, image_at
from tests.app.page.keeping import expect_open, tile, unlocked
from tests.app.page.looking import PHONE, point_in, swipe
from tests.running import wait_until

TURNED = PHONE | {"viewport": {"width": 740, "height": 360}}


def boxes(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(it => it.getBoundingClientRect().toJSON())")


def overlap(a, b):
    return (
        a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
    )


def none_overlap(page, selector):
    return not any(overlap(*pair) for pair in combinations(boxes(page, selector), 2))


@pytest.fixture
def place(shoebox):
    """Moves images, by their paths, for the length of one test."""
    undo = []

    def correct(changes):
        return body(shoebox.post("/api/batch/correct", json={"changes": changes}, headers=bearer()))["undo"]

    def move(spots):
        ids = [image_at(shoebox, path)["id"] for path in spots]
        undo.extend(
            correct(
                [
                    {"id": it, "lat": lat, "lon": lon}
                    for it, (lat, lon) in zip(ids, spots.values(), strict=True)
                ]
            )
        )

    yield move
    correct(undo)


def test_pins_keep_clear_of_each_other_and_of_the_names_of_towns(visit, shoebox, place):
    # Either side of the prime meridian, which parts the cells of the server's grid at every zoom.
    place({"cat/0": (51.51, -0.12), "cat/1": (51.5, 0.02), "cat/2": (51.5, -0.02), "cat/3": (48.85, 2.4)})
    page = visit(shoebox, "#/map?at=50.5,1,7")
    expect(page.get_by_role("button", name="3 images")).to_be_visible()
    for town in ("London", "Paris"):
        expect(page.locator(".town").get_by_text(town, exact=True)).to_be_visible()
    assert none_overlap(page, ".pin, .town:visible span")


def test_no_pin_hides_the_estimate(visit, shoebox, place):
    place({f"palace/{it}": (39.9984 + 0.0001 * (it - 3), 116.268) for it in range(6)})
    page = visit(shoebox, f"#/search?like={image_at(shoebox, 'loose/IMG_20230714_1530')['id']}")
    expect(page.locator(".pin").first).to_be_visible()
    scale = page.locator(".leaflet-control-scale-line")
    for _ in range(3):
        assert none_overlap(page, ".pin, .estimate.spot")
        before = scale.inner_text()
        page.get_by_role("button", name="Zoom out").click()
        expect(scale).not_to_have_text(before)
        expect(page.locator(".leaflet-zoom-anim")).to_have_count(0)


def test_the_world_fits_a_phone(visit, shoebox, place):
    place({"cat/0": (61, -150), "cat/1": (-41, 175)})
    page = visit(shoebox, "#/map", **PHONE)
    expect(page.locator(".heading")).to_contain_text("9 images")
    expect(page.locator(".pin").first).to_be_visible()
    assert all(0 <= it["left"] < it["right"] <= 360 for it in boxes(page, ".pin"))


def test_a_turned_phone_shows_both_pictures_large(visit, shoebox):
    page = visit(shoebox, f"#/search?like={image_at(shoebox, 'palace/0')['id']}", **TURNED)
    page.locator(".tile").first.tap()
    expect(page.locator(".stage img")).to_have_count(2)
    assert all(it["height"] > 250 and it["bottom"] <= 360 for it in boxes(page, ".stage img"))


def test_a_swipe_steps_and_a_scroll_does_not(visit, shoebox):
    page = visit(shoebox, "#/browse?label=cat", **PHONE)
    tile(page, "cat/4.jpg").tap()
    expect_open(page, "4.jpg")
    stage = page.locator(".stage")
    for start, end, name in [
        ((0.8, 0.5), (0.2, 0.5), "3"),
        ((0.7, 0.2), (0.5, 0.8), "3"),
        ((0.2, 0.5), (0.8, 0.5), "4"),
    ]:
        swipe(page, point_in(stage, *start), point_in(stage, *end))
        expect_open(page, f"{name}.jpg")


@pytest.mark.parametrize("width", [360, 800])
def test_large_text_stays_within_the_bar(visit, shoebox, width):
    page = unlocked(visit, shoebox, "#/trash", viewport={"width": width, "height": 740})
    page.locator(".bar a, .bar button").evaluate_all("all => all.forEach(it => it.style.fontSize = '28px')")
    [bar], parts = boxes(page, ".bar"), ".bar :is(a, button):visible"
    assert all(
        0 <= it["left"] < it["right"] <= width and it["bottom"] <= bar["bottom"] for it in boxes(page, parts)
    )
    assert none_overlap(page, parts)


def test_the_selection_bar_leaves_the_last_row_in_sight(visit, shoebox):
    page = unlocked(visit, shoebox, "#/browse?label=cat", **PHONE)
    page.locator(".pick").first.tap()
    expect(page.get_by_text("1 selected")).to_be_visible()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    wait_until(lambda: boxes(page, ".tile")[-1]["bottom"] <= boxes(page, ".selection")[0]["top"], 10)
