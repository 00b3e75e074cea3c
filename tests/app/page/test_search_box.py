import re

from playwright.sync_api import expect

from tests.app.page.looking import calls, expect_accessible, expect_best, in_firefox_too, tier, type_in_box
from tests.photos import save, view


def chips(page):
    return page.locator(".chips .chip")


@in_firefox_too
def test_a_label_is_found_whatever_its_case_or_by_its_beginning(visit, demo):
    page = visit(demo, "#/search?sample=cat.jpg")
    for typed, option in (("Palace", None), ("pal", None), ("PAL", "Label, 5 images")):
        expect_best(page, "cat")
        type_in_box(page, typed, option)
        expect(page.locator(".tile .note")).to_have_text(["palace"] * 5)
        chips(page).click()


def test_labels_sort_without_case_and_are_picked_by_key(visit, demo, upload, tmp_path):
    upload(save(view("page"), tmp_path / "page.jpg"), label="Éclair")
    page = visit(demo)
    page.get_by_role("button", name="Label").click()
    names = page.locator("[role=option] span:not(.muted)")
    expect(names.first).to_be_visible()
    assert names.all_text_contents()[:5] == ["cat", "coffee", "coins", "Éclair", "flower"]
    expect_accessible(page)
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("#/browse"))
    expect(page.locator(".tile .name")).to_have_text(["page.jpg"])


def test_modes_and_filters_survive_a_reload(visit, demo):
    page = visit(demo, "#/search?sample=astronaut.jpg")
    expect_best(page, "person")
    page.get_by_text("Same kind").click()
    expect(tier(page, "Look-alikes").filter(has_text="astronaut-view-1.jpg")).to_be_visible()
    assert "mode=category" in calls(page, "search")[-1]

    type_in_box(page, "coin", "Folder, 5 images")
    page.reload()
    expect(page.locator(".tile .note")).to_have_text(["coins"] * 5)
    expect(page.get_by_role("radio", name="Same kind")).to_be_checked()


def test_chips_for_dates_tags_and_area_add_up(visit, demo, upload, tmp_path):
    for number, (name, taken_at, tags) in enumerate(
        [("june", "2019-06-30T23:59:00", "Anna"), ("july", "2019-07-31T23:59:00", "Anna,Sea")]
    ):
        upload(
            save(view("page", number), tmp_path / f"{name}.jpg"), taken_at=taken_at, tags=tags, lat=5, lon=5
        )
    page = visit(demo, "#/search?sample=cat.jpg")
    names = page.locator(".tile .name")
    type_in_box(page, "jul 2019")
    expect(names).to_have_text(["july.jpg"])

    page.get_by_role("button", name="Date").click()
    expect(page.get_by_label("Last day")).to_have_value("2019-07-31")
    page.get_by_label("First day").fill("2019-06-30")
    page.get_by_role("button", name="Filter", exact=True).click()
    expect(names).to_have_count(2)

    type_in_box(page, "ann", "Tag, 2 images")
    type_in_box(page, "sea", "Tag, 1 image")
    page.get_by_role("button", name="Area").click()
    expect(page.locator("dialog .pin")).to_have_count(1)
    page.get_by_role("button", name="Filter", exact=True).click()
    expect(chips(page)).to_contain_text([re.compile(r"June 30\W+July 31, 2019"), "Anna", "Sea", "Area"])
    expect(names).to_have_text(["july.jpg"])
    chips(page).filter(has_text="Sea").click()
    expect(names).to_have_count(2)


def test_only_real_dates_are_read_as_dates(visit, demo):
    spans = {
        "2020": ["2020-01-01", "2021-01-01", "2020"],
        "2020-12": ["2020-12-01", "2021-01-01", "December 2020"],
        "2020/2/29": ["2020-02-29", "2020-03-01", "February 29, 2020"],
        "Sept 1999": ["1999-09-01", "1999-10-01", "September 1999"],
    } | dict.fromkeys(["2021-02-29", "2020-13", "2020-00", "IMG 2020", "4032", "cat"])
    read = """async (typed) => {
        const { typedDates, datesText } = await import("./js/dates.js");
        const ends = typedDates(typed) && Object.values(typedDates(typed));
        return ends && [...ends, datesText(...ends)];
    }"""
    page = visit(demo)
    assert {typed: page.evaluate(read, typed) for typed in spans} == spans
