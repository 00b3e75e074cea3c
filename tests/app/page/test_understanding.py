"""The box: what it makes of a sentence, and that it shows what ranks the results."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.page.looking import choose, expect_accessible, in_firefox_too, tier, type_in_box
from tests.photos import save, view

READ = """async (typed) => {
    const { readSentence } = await import("./js/sentence.js");
    const { dates, names, text } = await readSentence(typed, ["date", "town", "label", "tag"]);
    return [text, ...Object.values(dates ?? {}), ...names.map((it) => `${it.kind} ${it.name}`)];
}"""


def chips(page):
    return page.locator(".chips .chip")


def box(page):
    return page.get_by_role("combobox", name="Search")


@pytest.fixture
def holiday(upload, tmp_path):
    """Two photos of Anna in Nice, a year apart."""
    for number, year in enumerate((2021, 2022)):
        file = save(view("page", number), tmp_path / f"{number}.jpg")
        upload(file, taken_at=f"{year}-07-14T10:00:00", tags="Anna,snow", lat=43.7, lon=7.27)


def test_dates_towns_tags_and_labels_are_read_from_a_sentence(visit, demo, holiday):
    year, day = ["2021-01-01", "2022-01-01"], ["2023-07-14", "2023-07-15"]
    readings = {
        "a dog in the rain in 2021": ["a dog in the rain", *year],
        "a dog on 14 July 2023 at dusk": ["a dog at dusk", *day],
        "boats, July 14, 2023": ["boats", *day],
        "14.07.2023": ["", *day],
        "photos from 2019 to 2021": ["", "2019-01-01", "2022-01-01"],
        "a Cat in the snow with anna": ["a Cat in the snow", "label cat", "tag snow", "tag Anna"],
        "a boat in nice before 2022": ["a boat", None, "2022-01-01", "town Nice"],
        "Nice 2021": ["", *year, "town Nice"],
        "a tower in China": ["a tower", "town China"],
    } | {
        typed: [typed]
        for typed in (
            "a nice boat",
            "Nice boat",
            "a boat in Paris",  # where no photo was taken
            "a sofa without a cat",
            "a sofa -cat not in 2021",
            'a sign that says "cat 2021"',
            "a puzzle of 2099 pieces",
            "IMG_2021.jpg",
        )
    }
    page = visit(demo)
    assert {typed: page.evaluate(READ, typed) for typed in readings} == readings


@pytest.mark.parametrize(("locale", "chip"), [("en-US", "April 7, 2023"), ("en-GB", "July 4, 2023")])
def test_a_date_with_slashes_goes_by_the_browsers_language(visit, demo, locale, chip):
    page = visit(demo, locale=locale)
    type_in_box(page, "04/07/2023")
    expect(chips(page)).to_have_text([chip])


@in_firefox_too
def test_what_is_read_becomes_chips_and_tiles_show_their_dates(visit, demo, holiday):
    page = visit(demo)
    box(page).fill("photos of Anna in Nice in 2021")
    expect(page.get_by_role("option").first.locator(".added")).to_have_text(["2021", "Nice", "Anna"])
    expect_accessible(page)
    box(page).press("Enter")
    expect(chips(page)).to_have_text(["2021", "Nice", "Anna"])
    expect(page.locator(".tile .note")).to_have_text(["14 Jul 2021"])
    chips(page).first.click()
    expect(page.locator(".tile .note")).to_have_text(["", ""])


def test_a_filter_is_set_together_with_what_is_typed(visit, demo, holiday):
    page = visit(demo)
    box(page).fill("nic")
    page.get_by_role("button", name="Tag").click()
    expect(page.get_by_role("option")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(box(page)).to_have_value("nic")

    page.get_by_role("button", name="Tag").click()
    page.get_by_role("option", name="Anna").click()
    expect(chips(page)).to_have_text(["“nic”", "Anna"])

    box(page).fill("sno")
    page.get_by_role("button", name="Date").click()
    page.get_by_label("First day").fill("2022-01-01")
    page.get_by_role("button", name="Filter", exact=True).click()
    expect(chips(page)).to_have_text(["“sno”", "From 2022", "Anna"])
    expect(page.locator(".tile .name")).to_have_text(["1.jpg"])


def test_words_that_were_not_searched_for_do_not_stay_beside_results(visit, demo):
    page = visit(demo, "#/search?sample=cat.jpg")
    expect(tier(page).first).to_be_visible()
    box(page).fill("rocket")
    page.get_by_role("heading", name="What it is").click()
    expect(box(page)).to_have_value("")


def test_a_new_picture_keeps_the_filters(visit, demo, tmp_path):
    page = visit(demo, "#/browse?label=palace")
    choose(page, save(view("chelsea", 2), tmp_path / "cat.jpg"), "Search with a picture")
    expect(page).to_have_url(re.compile("upload="))
    expect(chips(page)).to_have_text(["palace"])
    expect(page.locator(".tile .note")).to_have_text(["palace"] * 5)


def test_no_results_says_to_wait_while_a_pass_is_unfinished(visit, demo):
    def half_read(route):
        status = route.fetch().json()
        for it in status["passes"]:
            it |= {"on": it["name"] == "ocr", "done": 30, "total": 60}
        route.fulfill(json=status)

    page = visit(demo, "#/browse?q=cardamom")
    expect(page.locator(".notice")).to_contain_text("Take one away")
    page.route("**/api/status", half_read)
    expect(page.locator(".notice")).to_contain_text("words in pictures has reached 30 of 60 pictures. Wait")
    page.unroute_all(behavior="ignoreErrors")
