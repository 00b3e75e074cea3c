import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.app.page.looking import (
    HOSTILE,
    PALACE,
    PHONE,
    choose,
    expect_accessible,
    expect_best,
    tier,
    type_in_box,
)
from tests.photos import photo, save, view


def test_a_link_to_a_picture_opens_it_and_closes_onto_its_view(visit, demo):
    image = demo.get("/api/images", params={"label": "coins"}).json()["images"][0]
    page = visit(demo, f"#/browse?label=coins&open={image['id']}")
    expect(page.get_by_role("dialog")).to_contain_text(image["path"].rpartition("/")[2])
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile(r"#/browse\?label=coins$"))


def test_any_of_50000_labels_is_found_by_typing_while_few_are_drawn(visit, demo):
    labels = [{"label": f"Étiquette {number:05}", "images": 2} for number in range(50_000)]

    def answer(route):
        asked = {name: int(value) for name, [value] in parse_qs(urlsplit(route.request.url).query).items()}
        route.fulfill(json={"labels": labels[asked["offset"] :][: asked["limit"]]})

    page = visit(demo)
    page.route("**/api/labels?*", answer)
    page.get_by_role("link", name="Browse").click()
    expect(page.get_by_text("The search box finds 49,900 more.")).to_be_attached()
    expect(page.locator(".labels a")).to_have_count(100)
    type_in_box(page, "etiquette 49999", "Étiquette 49999")
    expect(page.get_by_role("heading", level=1)).to_have_text("Étiquette 49999")


def test_the_token_adds_an_image_and_corrects_its_label(visit, demo, tmp_path):
    page = visit(demo, f"#token={demo.token}")
    page.get_by_role("button", name="Add image").click()
    assert demo.token not in page.url
    page.get_by_label("Photo or video").set_input_files(save(photo("page"), tmp_path / "scan.png"))
    page.get_by_label("Label (optional)").fill("lettre")
    page.keyboard.press("Enter")

    page.get_by_role("button", name="Edit label").click()
    page.get_by_label("Label (empty for none)").fill("letter")
    expect_accessible(page)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("link", name="letter")).to_be_visible()
    [image] = demo.get("/api/images", params={"label": "letter"}).json()["images"]
    demo.delete(f"/api/images/{image['id']}", headers={"Authorization": f"Bearer {demo.token}"})
    assert image["path"] == "scan.png"

    page.goto("#/")
    page.get_by_role("button", name="Lock", exact=True).click()
    expect(page.get_by_role("button", name="Add image")).to_be_hidden()


def test_hostile_names_labels_and_metadata_stay_text(visit, demo, upload, tmp_path):
    file = save(view("page"), tmp_path / "page.jpg")
    upload(file, f"{HOSTILE}.jpg", label=HOSTILE, metadata=json.dumps({HOSTILE: HOSTILE}), lat=-40, lon=10)
    page = visit(demo)
    choose(page, file)
    expect_best(page, HOSTILE)
    page.get_by_role("combobox", name="Search").fill(HOSTILE)
    expect(page.get_by_role("option", name="Label, 1 image")).to_contain_text(HOSTILE)
    page.get_by_role("button", name=f"Evidence: {HOSTILE}.jpg").click()
    expect(page.locator("dt").last).to_have_text(HOSTILE)
    expect(page.locator("img[onerror]")).to_have_count(0)

    page.get_by_role("dialog").get_by_role("link", name=HOSTILE).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(page.locator(".tile .name")).to_have_text([f"{HOSTILE}.jpg"])
    expect(page.locator(".labels [aria-current]")).to_contain_text(HOSTILE)
    expect(page.locator("img[onerror]")).to_have_count(0)


@pytest.mark.parametrize("screen", [{}, {"color_scheme": "dark", **PHONE}], ids=["desktop", "dark phone"])
def test_every_view_is_accessible_and_fits_the_screen(visit, demo, screen):
    page = visit(demo, **screen)
    for address, ready in [
        ("#/", ".samples"),
        ("#/browse?label=cat", ".labels a"),
        ("#/map", ".pin"),
        ("#/duplicates", ".card"),
        (PALACE, ".place"),
    ]:
        page.goto(address)
        expect(page.locator(ready).first).to_be_visible()
        expect_accessible(page)
    tier(page).first.click()
    expect(page.locator(".comparison")).to_be_visible()
    expect_accessible(page)


def test_the_api_docs_come_from_this_server_alone(visit, demo):
    page = visit(demo)
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("/api/analyze")).to_be_visible()
