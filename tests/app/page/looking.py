"""What the page's tests do and look for, in a user's terms."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PALACE = "#/search?sample=palace.jpg"
HOSTILE = "<img src=x onerror=alert(1)>&amp;#?'"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

in_firefox_too = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


def choose(page, file, button="Choose a file"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(file)
    return chooser.value.element


def tier(page, title="Verified matches"):
    return page.locator(".tier", has_text=title).locator(".tile")


def expect_best(page, label):
    expect(tier(page).first.locator(".note")).to_have_text(label)


def type_in_box(page, text, option=None):
    """Takes the suggestion that says `option`, or else the first."""
    box = page.get_by_role("combobox", name="Search")
    box.fill(text)
    if option:
        page.get_by_role("option", name=option).click()
    else:
        box.press("Enter")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def swipe(page, start, end):
    """With one finger, in Chromium."""
    touch = page.context.new_cdp_session(page)
    for step in range(9):
        x, y = (here + (there - here) * step / 8 for here, there in zip(start, end, strict=True))
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def point_in(locator, across=0.5, down=0.5):
    box = locator.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def calls(page, route):
    return [request.url for request in page.requests if f"/api/{route}" in request.url]


def expect_accessible(page):
    expect(page.locator(".busy:visible")).to_have_count(0)
    # Axe would fetch the style sheets again, under names that the server's policy refuses.
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert not results.violations_count, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
