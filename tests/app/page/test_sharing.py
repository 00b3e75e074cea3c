"""Downloading, selecting all of a search's results, and shares from the form to the gallery."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, image_at
from tests.app.page.keeping import tile, unlocked
from tests.app.page.looking import HOSTILE, PHONE, choose, expect_accessible, in_firefox_too
from tests.app.shoebox import MISLABELLED

CATS = sorted([*(f"cat/{it}.jpg" for it in range(6)), MISLABELLED])


def saved(page, control):
    with page.expect_download() as begun:
        control.click()
    return begun.value


def names_in(download):
    return sorted(zipfile.ZipFile(download.path()).namelist())


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def gallery(visit, server, terms, **options):
    made = body(server.post("/api/shares", params=terms, headers=bearer()), 201)
    return visit(server, made["url"][1:], **options)


def test_a_reader_downloads_all_that_pass_or_a_selection_and_is_offered_nothing_else(visit, shoebox):
    page = visit(shoebox, "#/browse?label=cat")
    assert names_in(saved(page, button(page, "Download all"))) == CATS
    for path in CATS[:2]:
        tile(page, path).press("Space")
    expect(page.locator(".selection button:visible")).to_have_text(["", "Download"])
    assert names_in(saved(page, button(page, "Download"))) == CATS[:2]
    expect(button(page, "Share all")).to_have_count(0)

    page.route("**/api/download?*", lambda it: it.fulfill(status=413, json={"detail": "That is too many."}))
    button(page, "Download all").click()
    expect(page.locator(".toast")).to_contain_text("That is too many.")


def test_the_trash_and_the_shares_are_offered_only_to_those_who_may_open_them(visit, shoebox):
    page = visit(shoebox, "#/browse?open=999")
    expect(page.get_by_text("This image is not in the collection")).to_be_visible()
    expect(page.locator("a[href='#/trash']:visible, a[href='#/shares']:visible")).to_have_count(0)
    page = unlocked(visit, shoebox, "#/browse")
    expect(page.locator("a[href='#/trash']:visible, a[href='#/shares']:visible")).to_have_count(2)


def test_select_all_takes_a_tier_of_results_even_beyond_those_fetched(visit, shoebox):
    like = image_at(shoebox, "palace/0")["id"]
    results = body(shoebox.get(f"/api/images/{like}/similar"))["results"]
    verified = sorted(it["path"] for it in results if it["verified"])
    page = visit(shoebox)

    def with_small_pages(route):
        script = route.fetch().text()
        assert "const PAGE = 40;" in script
        route.fulfill(
            body=script.replace("const PAGE = 40;", "const PAGE = 2;"), content_type="text/javascript"
        )

    page.route("**/js/results.js", with_small_pages)
    page.add_init_script("IntersectionObserver.prototype.observe = () => {}")  # or the next page would follow
    page.goto(f"/?again#/search?like={like}")
    tier = page.locator(".tier", has_text="Verified matches")
    expect(tier.locator(".tile")).to_have_count(2)
    tier.get_by_role("button", name="Select all").click()
    expect(page.get_by_text(f"{len(verified)} selected")).to_be_visible()
    assert len(verified) > 2 and names_in(saved(page, button(page, "Download"))) == verified


def test_on_a_phone_the_selections_bar_has_room_for_every_action(visit, shoebox):
    page = unlocked(visit, shoebox, "#/browse?label=cat", **PHONE)
    page.locator(".pick").first.tap()
    for name in "Download", "Share", "Label", "Tag", "Place", "Delete":
        expect(page.locator(".selection").get_by_role("button", name=name)).to_be_in_viewport(ratio=1)


def test_a_share_is_made_opened_listed_and_revoked(visit, shoebox):
    page = unlocked(visit, shoebox, "#/browse?label=cat")
    button(page, "Share all").click()
    page.get_by_label("Title").fill(HOSTILE)
    page.get_by_label("Expires").select_option("After a week")
    expect_accessible(page)
    button(page, "Make the link").click()
    link = page.get_by_role("textbox", name="Link").input_value()
    button(page, "Done").click()

    guest = visit(shoebox, link.split("/")[-1])
    expect(guest.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(guest.locator(".prints img")).to_have_count(7)

    tile(page, "cat/1.jpg").press("Space")
    button(page, "Share").click()
    page.get_by_label("Give the originals").check()
    button(page, "Make the link").click()
    button(page, "Done").click()
    page.get_by_role("link", name="Shares").click()
    expect(page.locator(".open-shares li").first).to_contain_text("1 image: a selectionOriginals")
    entry = page.locator(".open-shares li", has_text=HOSTILE)
    expect(entry).to_contain_text("7 images: catPreviews")
    expect_accessible(page)
    entry.get_by_role("button").click()
    button(page, "Revoke").click()
    expect(entry).to_have_count(0)
    guest.reload()
    expect(guest.get_by_text("This link no longer works")).to_be_visible()


@in_firefox_too
def test_the_gallery_steps_searches_and_goes_back(visit, shoebox):
    page = gallery(visit, shoebox, {"label": ["cat", "palace"]})
    prints, title = page.locator(".prints a"), page.locator("dialog h2")
    expect(prints).to_have_count(13)
    expect_accessible(page)
    prints.first.dblclick()
    expect(title).to_contain_text("5 January 2021")
    expect(page.locator("dialog img")).to_have_attribute("src", re.compile("preview"))
    page.keyboard.press("ArrowRight")
    expect(title).to_contain_text("5 February 2021")
    expect_accessible(page)
    page.get_by_role("link", name="More like this").click()
    expect(prints).to_have_count(5)
    page.evaluate("history.back()")
    expect(title).to_contain_text("5 February 2021")
    button(page, "Close").click()
    expect(page.locator("dialog")).to_be_hidden()
    expect(prints).to_have_count(13)
    assert all("share=" in it.url for it in page.requests if "/api/" in it.url)


@pytest.mark.parametrize("originals", [False, True])
def test_on_a_phone_the_gallery_is_searched_by_picture_and_downloaded(visit, shoebox, originals):
    page = gallery(visit, shoebox, {"label": "palace", "originals": originals}, **PHONE)
    assert len(names_in(saved(page, button(page, "Download all")))) == 6
    page.locator(".prints a").first.tap()
    one = saved(page, page.get_by_role("link", name="Download"))
    first = image_at(shoebox, "palace/0")["id"]
    assert one.suggested_filename == f"image-{first}.jpg"
    assert (one.path().read_bytes() == (shoebox.folder / "palace/0.jpg").read_bytes()) == originals
    button(page, "Close").tap()
    choose(page, shoebox.folder / "cat/0.jpg", "Search with a picture")
    expect(page.get_by_text("None of these pictures fits")).to_be_visible()
    expect_accessible(page)
