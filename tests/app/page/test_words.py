"""The words in a picture, in the viewer."""

import pytest
from playwright.sync_api import expect

from tests.app.page.looking import expect_accessible
from tests.running import lookalike, serving
from tests.samples.documents import TICKET, printed

MARKUP = "<b>Chapter one</b>"


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    folder, collection = tmp_path_factory.mktemp("book"), tmp_path_factory.mktemp("served") / "collection"
    printed([MARKUP]).save(folder / "book.tif", save_all=True, append_images=[printed(TICKET)])
    lookalike("index", folder, "--ocr", "--collection", collection)
    with serving("--collection", collection) as server:
        yield server


def test_the_line_that_matched_is_marked_on_its_page_and_can_be_selected(visit, book):
    page = visit(book, "#/browse?q=lisbon&open=1")
    listed = page.get_by_role("group", name="Words in the picture")
    expect(listed).to_have_text(MARKUP)
    page.get_by_role("link", name="2", exact=True).click()
    expect(listed.locator("mark")).to_have_text([TICKET[1]])
    expect_accessible(page)

    box = page.locator("svg.words polygon").bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 6, middle)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 6, middle, steps=4)
    page.mouse.up()
    assert page.evaluate("getSelection().toString()") == TICKET[1]
    page.get_by_role("button", name="Copy", exact=True).click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
