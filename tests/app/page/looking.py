"""What the page's tests do and look for, in a user's terms."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PALACE = "#/search?sample=palace.jpg"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def choose(page, file, button="Choose a file"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(file)
    return chooser.value.element


def tier(page, title="Verified matches"):
    return page.locator(".tier", has_text=title).locator(".tile")


def expect_best(page, label):
    expect(tier(page).first.locator(".note")).to_have_text(label)


def calls(page, route):
    return [request.url for request in page.requests if f"/api/{route}" in request.url]


def expect_accessible(page):
    expect(page.locator(".busy:visible")).to_have_count(0)
    # Axe would fetch the style sheets again, under names that the server's policy refuses.
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert not results.violations_count, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
