import random

import pytest
from PIL import ImageFilter
from playwright.sync_api import expect

from tests.app.page.looking import PHONE, choose, drag, expect_accessible, expect_best, point_in, tier
from tests.photos import photo, save
from tests.samples.scenes import backdrop, scene


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """A file that shows an astronaut, a palace and a cup on a ground that the demo does not know."""
    ground = backdrop([photo("page").filter(ImageFilter.GaussianBlur(4))])
    picture, _ = scene(ground, [photo(it) for it in ("astronaut", "china", "coffee")], 0.22, random.Random(1))
    return save(picture, tmp_path_factory.mktemp("table") / "table.jpg")


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["wide", "phone"])
def test_the_things_in_a_query_are_marked_and_a_click_searches_for_one(visit, demo, table, screen):
    page = visit(demo, **screen)
    choose(page, table)
    expect(page.locator(".thing")).to_have_count(3)
    for name in ("coffee", "palace", "person"):
        thing = page.get_by_role("button", name=f"Search for {name}")
        thing.tap() if screen else thing.click()
        expect_best(page, name)
        assert page.locator(".region").bounding_box() == pytest.approx(thing.bounding_box(), abs=1)
    expect_accessible(page)


def test_a_drag_that_begins_on_a_thing_draws_a_box_and_a_result_shows_where_it_matches(visit, demo, table):
    page = visit(demo)
    choose(page, table)
    thing = page.get_by_role("button", name="Search for person")
    drag(page, point_in(thing, 0.1, 0.4), point_in(thing, 0.6, 0.95))
    expect(page.get_by_role("button", name="Whole picture")).to_be_visible()
    assert page.locator(".region").bounding_box()["width"] < 0.7 * thing.bounding_box()["width"]

    expect_best(page, "person")
    whole = tier(page).filter(has_text="astronaut.jpg")
    expect(whole.locator(".outline")).to_have_css("opacity", "1")
    marked, shown = (whole.locator(it).bounding_box() for it in ("polygon", "img"))
    assert 0.3 < marked["width"] / shown["width"] < 0.8
    assert marked["y"] > shown["y"] + 0.2 * shown["height"]
