import re

import pytest
from playwright.sync_api import expect

from app.demo import SENTENCES, write_pictures
from tests.app.http.calls import TOKEN
from tests.app.page.looking import choose, expect_accessible, tier
from tests.photos import save, view
from tests.running import serving, wait_until

pytestmark = pytest.mark.slow


def test_one_button_turns_it_on_and_then_words_search_and_steer(visit, album_collection, tmp_path):
    with serving("--collection", album_collection, "--token", TOKEN) as server:
        page = visit(server, f"#token={TOKEN}")
        page.get_by_role("button", name=re.compile("Turn on search by description: .*minute")).click()
        box = page.get_by_placeholder("Describe a picture")
        expect(box).to_be_visible()
        server.headers["Authorization"] = f"Bearer {TOKEN}"
        wait_until(lambda: not server.get("/api/status").json()["work"], 600)
        expect_accessible(page)

        box.fill("a cat <b>")
        box.press("Enter")
        expect(tier(page, "what fits").locator(".note")).to_have_text(["chelsea"] * 3)
        expect(box).to_have_value("a cat <b>")
        expect_accessible(page)
        tier(page, "what fits").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("chelsea")
        page.keyboard.press("Escape")
        box.fill("a giraffe in a river")
        box.press("Enter")
        expect(page.get_by_text("Nothing looks much like this")).to_be_visible()

        box.fill("a china tower by a lake in Beijing")
        box.press("Enter")
        chips = page.locator(".chips .chip")
        expect(chips).to_have_text(["Beijing", "china"])
        expect(box).to_have_value("a china tower by a lake")
        chips.last.click()
        expect(chips).to_have_text(["Beijing"])
        box.fill("a china tower")
        box.press("Enter")
        expect(page).to_have_url(re.compile(r"tower$"))
        expect(chips).to_have_text(["Beijing"])  # what was taken back stays away
        chips.click()
        expect(chips).to_have_count(0)

        box.fill("a rocket at dusk")
        page.get_by_role("button", name="Date").click()
        page.get_by_label("First day").fill("2021-01-01")
        page.get_by_role("button", name="Filter", exact=True).click()
        expect(chips).to_have_text(["From 2021", "rocket"])
        expect(box).to_have_value("a rocket at dusk")
        chips.first.click()
        expect(chips).to_have_text(["rocket"])

        box.fill("Chels")
        box.press("Enter")
        expect(tier(page, "By their words").locator(".note")).to_have_text(["chelsea"] * 3)

        choose(page, save(view("coffee", 5), tmp_path / "query.jpg"), "Search with a picture")
        page.get_by_placeholder("Like this, but").fill("in red")
        page.keyboard.press("Enter")
        expect(page.get_by_role("radiogroup")).to_be_hidden()
        expect(page.locator(".tile .note").first).to_have_text("coffee")
        expect(tier(page)).to_have_count(0)  # a steered search verifies nothing
        page.get_by_role("button", name="Clear the words").click()
        expect(tier(page).first.locator(".note")).to_have_text("coffee")
        expect(page.get_by_role("radiogroup")).to_be_visible()


def test_each_of_the_demos_sentences_finds_its_picture(visit, tmp_path):
    write_pictures(pictures := tmp_path / "lookalike" / "demo" / "pictures")
    for file in pictures.glob("photos/*/*-view-*"):  # which would only make the passes longer
        file.unlink()
    with serving("--text", "--ocr", command="demo", env={"XDG_DATA_HOME": str(tmp_path)}) as demo:
        wait_until(lambda: all(it["done"] == it["total"] for it in passes(demo) if it["on"]), 600)
        page = visit(demo)
        for sentence, name in zip(SENTENCES, ("photographer.jpg", "palace.jpg", "scan.jpg"), strict=True):
            page.goto("#/")
            page.get_by_role("button", name=sentence).click()
            expect(page.locator(".tile:visible .name")).to_have_text([name])
        page.locator(".tile").first.click()
        expect(page.locator(".read mark")).to_contain_text(["RECEIPT", "Cardamom buns"])


def passes(server):
    return server.get("/api/status").json()["passes"]
