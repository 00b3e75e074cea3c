"""Copies side by side, and choosing among them."""

import pytest
from PIL import ImageOps
from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, encoded, upload
from tests.app.page.keeping import undo, unlocked
from tests.app.page.looking import PHONE, calls, drag, expect_accessible, in_firefox_too, point_in
from tests.app.shoebox import COPY, ORIGINAL, SMALL
from tests.photos import photo


def group(page):
    return page.locator(".card", has_text="launch-small.jpg")


def row(page, name):
    return group(page).get_by_role("row").filter(has=page.get_by_role("rowheader", name=name)).locator("td")


@pytest.mark.parametrize("screen", [{}, {"color_scheme": "dark", **PHONE}], ids=["desktop", "dark phone"])
def test_each_file_has_its_whole_name_and_its_facts_beside_the_others(visit, shoebox, screen):
    page, files = visit(shoebox, "#/duplicates", **screen), [ORIGINAL, COPY, SMALL]
    expect(row(page, "Name")).to_have_text([path.rpartition("/")[2] for path in files])
    expect(row(page, "Folder")).to_have_text([f"photos/{path.rpartition('/')[0]}" for path in files])
    expect(row(page, "Pixels")).to_have_text(["640 × 427", "640 × 427", "400 × 267"])
    expect(row(page, "Bytes")).to_have_text([f"{(shoebox.folder / it).stat().st_size:,}" for it in files])
    expect(row(page, "Taken")).to_have_text(["3 May 2019 at 09:30", "None", "None"])
    expect(row(page, "Place")).to_contain_text(["United States", "None", "None"])
    expect(row(page, "Verdict")).to_have_text(["Keep original", "Spare identical", "Spare resized"])
    expect(group(page).locator(".reason")).to_contain_text(f"Keep {ORIGINAL}: it has")
    assert row(page, "Name").evaluate_all("cells => cells.every(it => it.scrollWidth <= it.clientWidth)")
    expect_accessible(page)


@in_firefox_too
def test_another_file_is_chosen_or_the_group_dismissed_and_either_is_undone(visit, shoebox):
    page = unlocked(visit, shoebox, "#/duplicates")
    row(page, "Actions").last.get_by_role("button", name="Keep only this").click()
    expect(group(page).locator(".reason")).to_contain_text(f"Keep {SMALL}: you chose it")
    expect(row(page, "Verdict")).to_contain_text(["Keep", "Spare", "Spare"])
    group(page).get_by_role("button", name="Not copies").click()
    expect(page.get_by_text("No duplicates")).to_be_visible()
    undo(page)
    expect(group(page).locator(".reason")).to_contain_text("you chose it")
    group(page).get_by_role("button", name="Undo my choice").click()
    expect(group(page).locator(".reason")).to_contain_text(ORIGINAL)

    group(page).get_by_role("button", name="Not copies").click()
    expect(group(page)).to_have_count(0)
    page.get_by_role("link", name="Dismissed groups").click()
    group(page).get_by_role("button", name="They are copies").click()
    expect(page.get_by_text("Nothing dismissed")).to_be_visible()


def test_a_spare_is_kept_too_and_the_command_names_the_collection(visit, shoebox):
    page = unlocked(visit, shoebox, "#/duplicates")
    expect(page.locator(".advice code")).not_to_contain_text("COLLECTION")
    row(page, "Actions").last.get_by_role("button", name="Keep this too").click()
    expect(row(page, "Verdict")).to_contain_text(["Keep", "Spare", "Keep"])
    group(page).get_by_role("button", name="Undo keeping this").click()
    expect(row(page, "Verdict")).to_contain_text(["Keep", "Spare", "Spare"])


def test_a_close_comparison_magnifies_the_same_spot_of_a_mirrored_crop(visit, shoebox, request):
    crop = upload(encoded(ImageOps.mirror(photo("rocket").crop((100, 20, 620, 420))), quality=85), "crop.jpg")
    added = body(shoebox.post("/api/images", files=crop, headers=bearer()), 201)
    request.addfinalizer(lambda: shoebox.delete(f"/api/images/{added['id']}", headers=bearer()))
    page = visit(shoebox, "#/duplicates")
    expect(row(page, "Name")).to_contain_text(["crop.jpg"])
    page.locator(f"[data-id=compare-{added['id']}]").click()
    panes = page.locator(".close-up figure svg")
    page.mouse.click(*point_in(panes.first))
    expect(page.get_by_label("Zoom")).to_have_value("3")
    before = panes.first.get_attribute("viewBox")
    drag(page, point_in(panes.last), point_in(panes.last, 0.8, 0.7))
    assert before != panes.first.get_attribute("viewBox") == panes.last.get_attribute("viewBox")

    corner = "it => new DOMPoint(0, 0).matrixTransform(it.transform.baseVal.consolidate().matrix).toJSON()"
    lies_at = panes.last.locator("image").evaluate(corner)
    assert (lies_at["x"], lies_at["y"]) == pytest.approx((620, 20), abs=4)
    expect_accessible(page)


def test_duplicates_are_asked_for_until_the_check_is_complete(visit, shoebox):
    page = visit(shoebox)
    unfinished = {"groups": [], "total": 0, "checked": 1, "frames": 9, "complete": False}
    page.route("**/api/duplicates?*", lambda route: route.fulfill(json=unfinished), times=2)
    page.get_by_role("link", name="Duplicates").click()
    expect(group(page)).to_be_visible()
    assert len(calls(page, "duplicates")) >= 3
