import re

import pytest
from playwright.sync_api import expect

from tests.app.http.calls import TOKEN
from tests.app.page.looking import choose, expect_accessible, tier
from tests.photos import save, view
from tests.running import serving, wait_until

pytestmark = pytest.mark.slow


def test_one_button_turns_it_on_and_then_words_search_and_steer(visit, album_collection, tmp_path):
    with serving("--collection", album_collection, "--token", TOKEN) as server:
        page = visit(server, f"#token={TOKEN}")
        page.get_by_role("button", name=re.compile(r"Turn on .* download, about .*minute")).click()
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

        box.fill("Chels")
        box.press("Enter")
        expect(tier(page, "By name").locator(".note")).to_have_text(["chelsea"] * 3)

        choose(page, save(view("coffee", 5), tmp_path / "query.jpg"), "Search with a picture")
        page.get_by_placeholder("Like this, but").fill("in red")
        page.keyboard.press("Enter")
        expect(tier(page, "what fits").first.locator(".note")).to_have_text("coffee")
        expect(page.get_by_role("radiogroup")).to_be_hidden()
