"""Several images at once, and the trash."""

from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, image_at, jpeg, upload
from tests.app.page.keeping import save_form, tile, undo, unlocked, viewer
from tests.app.page.looking import PHONE, expect_accessible
from tests.running import wait_until


def paths(server, **filters):
    return sorted(it["path"] for it in body(server.get("/api/images", params=filters))["images"])


def act(page, name):
    page.get_by_role("region", name="Selection").get_by_role("button", name=name).click()


def test_the_mouse_selects_a_range_to_tag_and_then_to_place(visit, shoebox):
    page = unlocked(visit, shoebox, "#/browse?label=cat")
    tile(page, "cat/4.jpg").locator(".pick").click()
    tile(page, "cat/1.jpg").click(modifiers=["Shift"])
    tile(page, "cat/3.jpg").click()
    act(page, "Tag")
    save_form(page, "Add tags", "pet, indoors")
    assert paths(shoebox, tag="pet") == ["cat/1.jpg", "cat/2.jpg", "cat/4.jpg"]

    expect(page.get_by_role("region", name="Selection")).to_be_hidden()
    select_all = page.get_by_role("button", name="Select all").first
    select_all.click()
    act(page, "Tag")
    page.get_by_role("checkbox", name="indoors on 3").uncheck()
    expect_accessible(page)
    save_form(page, "Add tags", "")
    assert (paths(shoebox, tag="indoors"), len(paths(shoebox, tag="pet"))) == ([], 3)

    select_all.click()
    act(page, "Place")
    save_form(page, "Town, or latitude", "48.8566, 2.3522")
    expect(page.locator(".toast")).to_contain_text("Placed 6 images: Paris, France")
    assert len(paths(shoebox, q="paris")) == 6
    undo(page)
    wait_until(lambda: not paths(shoebox, q="paris"))

    select_all.click()
    expect(page.get_by_text("6 selected")).to_be_visible()
    page.get_by_role("link", name="Duplicates").click()
    expect(page.get_by_role("region", name="Selection")).to_be_hidden()


def test_the_keyboard_selects_results_to_delete_and_the_trash_restores_them(visit, shoebox):
    page = unlocked(visit, shoebox, f"#/search?like={image_at(shoebox, 'palace/0')['id']}")
    tiles = page.locator(".tile")
    tiles.first.press("Space")
    page.keyboard.press("Shift+ArrowRight")
    chosen = [tiles.nth(index).get_attribute("title") for index in (0, 1)]
    expect(page.get_by_text("2 selected")).to_be_visible()
    page.keyboard.press("Delete")
    expect(page.locator(".toast")).to_contain_text("2 images to the trash. The files stay in their folders")
    for path in chosen:
        expect(tile(page, path)).to_have_count(0)

    page.get_by_role("link", name="Trash").click()
    expect(page.locator(".deleted li")).to_have_count(2)
    page.get_by_role("button", name="Restore all").click()
    expect(page.get_by_text("The trash is empty")).to_be_visible()
    assert set(chosen) <= set(paths(shoebox))


def test_a_finger_selects_and_an_upload_is_erased_only_when_asked_twice(visit, shoebox):
    added = shoebox.post("/api/images?label=dahlia", files=upload(jpeg("flower")), headers=bearer())
    page = unlocked(visit, shoebox, "#/browse?label=dahlia", color_scheme="dark", **PHONE)
    tile(page, "photo.jpg").locator(".pick").tap()
    expect(tile(page, "photo.jpg")).to_be_checked()
    expect(viewer(page)).to_be_hidden()
    expect(page.get_by_role("button", name="Delete")).to_be_in_viewport(ratio=1)
    expect_accessible(page)
    act(page, "Delete")
    expect(page.locator(".toast")).to_contain_text("An upload is erased after 30 days")

    page.get_by_role("link", name="Trash").tap()
    expect(page.locator(".deleted li")).to_contain_text("to be erased on")
    expect_accessible(page)
    page.get_by_role("button", name="Erase photo.jpg").tap()
    assert [it["id"] for it in body(shoebox.get("/api/trash", headers=bearer()))["images"]] == [
        body(added, 201)["id"]
    ]
    page.get_by_role("dialog").get_by_role("button", name="Erase").tap()
    expect(page.get_by_text("The trash is empty")).to_be_visible()
    assert not list(shoebox.root.glob("originals/*/*"))


def test_without_the_token_a_selection_cannot_be_deleted(visit, shoebox):
    page = visit(shoebox, "#/browse?label=cat")
    tile(page, "cat/0.jpg").press("Space")
    expect(page.get_by_text("1 selected")).to_be_visible()
    page.keyboard.press("Delete")
    expect(page.get_by_text("1 selected")).to_be_visible()
    assert not [it for it in page.requests if it.method != "GET"]
