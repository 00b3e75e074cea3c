"""What the tests of browsing and editing have in common."""

from urllib.parse import quote

from playwright.sync_api import expect


def unlocked(visit, server, address, **options):
    page = visit(server, f"#token={server.token}", **options)
    expect(page.get_by_role("button", name="Add image")).to_be_visible()
    page.evaluate("address => { location.hash = address }", address)
    return page


def tile(page, path):
    return page.get_by_title(path, exact=True).and_(page.locator(".tile"))


def viewer(page):
    return page.locator("dialog.viewer")


def expect_open(page, name):
    expect(viewer(page).locator("header h2")).to_have_text(name)


def fact(page, name):
    return viewer(page).locator(f"dt:text-is('{name}') + dd")


def undo(page):
    page.locator(".toast").get_by_role("button", name="Undo").click()


def save_form(page, label, text):
    page.get_by_label(label).fill(text)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("dialog.ask")).to_have_count(0)


def in_folder(folder):
    return f"#/browse?folder={quote(str(folder))}"
