"""Browse, on a followed folder of 900 files: 600 over the months of 2020, and 300 without a date."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.app.http.calls import TOKEN, image_at
from tests.app.page.keeping import expect_open, in_folder, tile, unlocked, viewer
from tests.app.page.looking import in_firefox_too
from tests.running import serving

DATED, UNDATED = 600, 300


def name(number):
    return f"Scanned family photographs {number:03} (restored and retouched).jpg"


@pytest.fixture(scope="module")
def server(indexed_shoebox, tmp_path_factory):
    """The files are copies of one that the collection knows, so none is encoded. The newest is number 0."""
    home, source = tmp_path_factory.mktemp("timeline"), indexed_shoebox / "photos" / "cat" / "0.jpg"
    folder, rows = home / "scans", ["path,date"]
    folder.mkdir()
    for number in range(DATED + UNDATED):
        shutil.copy(source, folder / name(number))
        date = f"2020-{12 - number // 50:02}-01T10:{59 - number % 50}:00" if number < DATED else ""
        rows.append(f"{name(number)},{date}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    root = shutil.copytree(indexed_shoebox / "collection", home / "collection")
    with serving(folder, "--collection", root, "--token", TOKEN, "--public", "read") as client:
        client.folder, client.token, client.address = folder, TOKEN, in_folder(folder)
        yield client


def test_every_month_has_its_room_but_only_what_is_near_is_drawn(visit, server):
    page = visit(server, server.address)
    headings = page.locator(".period h2")
    expect(headings).to_have_count(13)
    assert headings.all_text_contents()[::6] == ["December 2020", "June 2020", "No date"]
    expect(tile(page, name(0))).to_be_in_viewport()
    height = page.evaluate("document.body.scrollHeight")

    page.get_by_role("navigation", name="Years").get_by_role("button", name="No date").click()
    expect(headings.last).to_be_in_viewport()
    expect(page.locator(".period").last.locator(".tile").first).to_be_in_viewport()
    expect(tile(page, name(0))).to_have_count(0)
    assert page.locator(".tile").count() < 250
    assert page.evaluate("document.body.scrollHeight") == height


def test_sparse_months_share_a_heading(visit, server):
    page = visit(server, "#/browse?label=cat")
    expect(page.locator(".period h2")).to_have_text([re.compile(r"January\s–\sJune 2021"), "No date"])


@in_firefox_too
def test_previous_and_next_are_right_after_a_reload_deep_in_the_list(visit, server):
    page = visit(server, f"{server.address}&open={image_at(server, name(449))['id']}")
    expect_open(page, name(449))
    page.keyboard.press("ArrowRight")  # into another month
    expect_open(page, name(450))
    page.reload()
    expect_open(page, name(450))
    page.get_by_role("button", name="Previous").click()
    expect_open(page, name(449))
    page.keyboard.press("Escape")
    expect(tile(page, name(449))).to_be_focused()
    expect(tile(page, name(449))).to_be_in_viewport()


def test_the_first_image_has_no_previous_and_back_returns_to_the_same_spot(visit, server):
    page = visit(server, f"{server.address}&open={image_at(server, name(0))['id']}")
    expect(page.get_by_role("button", name="Next")).to_be_enabled()
    expect(page.get_by_role("button", name="Previous")).to_be_disabled()
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("open="))

    tile(page, name(45)).click()
    scrolled = page.evaluate("scrollY")
    page.get_by_role("link", name="More like this").click()
    expect(page.locator(".results")).to_be_visible()
    page.go_back()
    page.get_by_role("button", name="Close").click()
    expect(viewer(page)).to_be_hidden()
    assert page.evaluate("scrollY") == scrolled > 0


def test_a_long_name_is_cut_where_it_is_like_the_others(visit, server):
    page = visit(server, server.address)
    label = tile(page, name(7)).locator(".name")
    expect(label.locator("span").last).to_have_text(re.compile("^007"))
    digits_end = """part => {
        const range = new Range();
        range.setStart(part.firstChild, 0);
        range.setEnd(part.firstChild, 3);
        return range.getBoundingClientRect().right;
    }"""
    box = label.bounding_box()
    assert label.locator("span").last.evaluate(digits_end) < box["x"] + box["width"] / 2
    expect(label).to_have_text(name(7))


def test_a_range_and_a_period_are_selected_whole_though_little_of_them_is_drawn(visit, server):
    page = unlocked(visit, server, server.address)
    tile(page, name(10)).locator(".pick").click()
    page.locator(".period", has_text="January 2020").locator(".batch").scroll_into_view_if_needed()
    tile(page, name(559)).click(modifiers=["Shift"])
    expect(page.get_by_text("550 selected")).to_be_visible()
    page.locator(".period", has_text="No date").get_by_role("button", name="Select all").click()
    expect(page.get_by_text("850 selected")).to_be_visible()

    page.keyboard.press("Delete")
    expect(page.locator(".heading")).to_contain_text("50 images")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".heading")).to_contain_text("900 images")


def test_the_list_follows_the_folder_and_keeps_the_focus_and_the_selection(visit, server):
    page = unlocked(visit, server, server.address)
    tile(page, name(3)).press("Space")
    page.keyboard.press("ArrowRight")
    (server.folder / name(1)).rename(server.folder / "renamed.jpg")
    expect(tile(page, name(1))).to_have_count(0, timeout=120_000)
    expect(tile(page, name(3))).to_be_checked()
    expect(tile(page, name(4))).to_be_focused()

    tile(page, name(3)).press("Space")
    tile(page, name(2)).click()
    (server.folder / name(2)).unlink()
    expect(viewer(page)).to_contain_text("its file has moved away", timeout=120_000)
    page.keyboard.press("ArrowRight")
    expect_open(page, name(3))
