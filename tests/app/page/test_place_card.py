from PIL import Image
from playwright.sync_api import expect

from app.answers.geocode import UNLIKE
from tests.app.page.looking import choose
from tests.photos import save, view


def test_a_stranger_gets_the_reason_and_no_map(visit, demo, tmp_path):
    page = visit(demo)
    choose(page, save(view("coffee", 2), tmp_path / "cup.jpg"))
    expect(page.get_by_text(UNLIKE)).to_be_visible()
    expect(page.locator(".map, .place")).to_have_count(0)


def test_a_stranger_with_a_gps_tag_is_shown_at_its_tag(visit, demo, tmp_path):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (41.0, 54.0, 0.0), 3: "E", 4: (12.0, 30.0, 0.0)}
    page = visit(demo)
    choose(page, save(view("coffee", 2), tmp_path / "cup.jpg", exif=exif))
    expect(page.locator(".place")).to_have_text("41.9000, 12.5000")
    expect(page.get_by_text(UNLIKE)).to_be_visible()
    expect(page.locator(".map .tagged.spot")).to_be_visible()
    expect(page.locator(".map .estimate")).to_have_count(0)
