"""A list of results: its tiles, its examples, and stepping through it."""

import av
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.app.page.keeping import expect_open, fact, viewer
from tests.app.page.looking import PALACE, PHONE, calls, choose, expect_accessible, expect_best, tier
from tests.photos import photo, save, view
from tests.running import wait_until

PAIR = "#/search?sample=flower and coffee.jpg"


def write_clip(file, names):
    with av.open(file, "w") as container:
        stream = container.add_stream("libvpx", rate=1, width=384, height=256, bit_rate=500_000)
        for name in names:
            container.mux(stream.encode(av.VideoFrame.from_image(photo(name).resize((384, 256)))))
        container.mux(stream.encode())
    return file


def test_more_and_less_like_a_result_steer_the_search_and_are_chips(visit, demo, tmp_path):
    page = visit(demo, PAIR)
    best, chips = page.locator(".tile .note").first, page.locator(".chip.example")
    for unwanted, wanted in (("espresso.jpg", "flower"), ("dahlia.jpg", "coffee")):
        result = page.locator(".tile", has_text=unwanted)
        result.hover()
        result.get_by_title("Less like this").click()
        expect(chips).to_have_text(["Less like this"])
        expect(best).to_have_text(wanted)
        expect(result).to_have_count(0)
        chips.click()
        expect(chips).to_have_count(0)

    page.goto("#/search?like=1")
    page.get_by_text("Weak matches").click()
    page.keyboard.press("End")
    page.locator(".tile", has_text="rocket.jpg").click()
    viewer(page).get_by_role("link", name="More like this").click()
    expect(chips).to_have_text(["More like this"])
    expect(chips.locator("img")).to_have_js_property("naturalWidth", 320)
    expect(tier(page).filter(has_text="rocket-view")).to_have_count(4)
    expect_accessible(page)

    choose(page, save(view("china", 3), tmp_path / "query.jpg"), "Search with a picture")
    expect(page.locator(".toast")).to_contain_text("without the examples")


def test_identical_files_are_one_result(visit, demo):
    page = visit(demo, "#/search?sample=cat.jpg")
    expect(tier(page)).to_have_count(5)
    tier(page).filter(has_text="2 identical files").click()
    expect(fact(page, "Copies")).to_have_text("2 identical files")


@pytest.mark.parametrize("address", ["#/browse?label=odd", f"{PALACE}&label=odd"], ids=["browse", "results"])
def test_tiles_show_whole_pictures(visit, demo, upload, tmp_path, address):
    """Each picture has a red frame, all four sides of which must be seen."""
    for size in ((600, 150), (150, 400)):
        framed = Image.new("RGB", size, "red")
        framed.paste("blue", (12, 12, size[0] - 12, size[1] - 12))
        upload(save(framed, tmp_path / f"{size[0]}.png"), label="odd")
    pictures = visit(demo, address).locator(".tile img")
    expect(pictures).to_have_count(2)
    for picture in pictures.all():
        expect(picture).to_have_js_property("complete", True)
        picture.screenshot(path=tmp_path / "shown.png")
        shown = Image.open(tmp_path / "shown.png").convert("RGB")
        across = [shown.getpixel((x, shown.height // 2)) for x in range(shown.width)]
        down = [shown.getpixel((shown.width // 2, y)) for y in range(shown.height)]
        for line in (across, down):
            reds = [red > blue for red, _, blue in line if abs(red - blue) > 128]
            assert (reds[0], all(reds), reds[-1]) == (True, False, True)


def test_stepping_visits_every_result_once_though_verified_ones_come_late(visit, demo):
    """As in a street of like houses, where geometry confirms some of the results on every page."""
    images = {it["thumbnail_url"].split("v=")[1]: it for it in demo.get("/api/images").json()["images"]}
    ranked = [
        image | {"score": 0.9 - rank / 200, "verified": rank < 38 or rank % 3 == 0, "outline": None}
        for rank, image in enumerate(images.values())
    ]
    page = visit(demo)
    first = {"search": {"results": ranked[:40]}, "classify": None, "geocode": None}
    page.route("**/api/analyze?*", lambda it: it.fulfill(json=first))
    page.route("**/api/search?*", lambda it: it.fulfill(json={"results": ranked[40:]}))
    page.route("**/api/compare?*", lambda it: it.abort())
    page.goto(PALACE)
    tier(page).nth(37).click()
    for image in [ranked[37], ranked[39], ranked[38], *ranked[40:]]:
        expect_open(page, image["path"].split("/")[-1])
        if image is not ranked[-1]:
            expect(page.get_by_role("button", name="Next")).to_be_enabled()
            page.keyboard.press("ArrowRight")


def test_stepping_from_a_places_evidence_stays_in_it(visit, demo):
    page = visit(demo, PALACE)
    evidence = page.locator(".evidence button")
    expect(evidence).to_have_count(5)
    evidence.first.click()
    for button in evidence.all():
        expect_open(page, button.get_attribute("title").split("/")[-1])
        page.keyboard.press("ArrowRight")
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    page.keyboard.press("Escape")
    expect(evidence.last).to_be_focused()


def test_a_videos_badge_leaves_its_score_in_sight(visit, demo, upload, tmp_path):
    upload(write_clip(tmp_path / "clip.webm", ["china"] * 3))
    video = visit(demo, PALACE, **PHONE).locator(".tile", has_text="clip.webm")
    video.evaluate("tile => tile.style.setProperty('--shape', 0.7)")  # as narrow as a tile can be
    moment, score = (video.locator(it).bounding_box() for it in (".moment", ".picture > .badge"))
    assert moment["y"] + moment["height"] < score["y"]


def test_a_video_query_is_shown_at_the_frame_that_matched(visit, demo, tmp_path):
    def brightness(picture):
        picture.screenshot(path=tmp_path / "shown.png")
        shown = Image.open(tmp_path / "shown.png").convert("L")
        return shown.getpixel((shown.width * 9 // 10, shown.height // 2))

    page = visit(demo)
    choose(page, write_clip(tmp_path / "clip.webm", ["page"] * 9 + ["rocket"] * 3))
    expect_best(page, "rocket")
    beside = page.locator(".subject").get_by_alt_text("Your query")
    wait_until(lambda: brightness(beside) < 128)  # the night sky, and not the white page

    tier(page).first.click()
    expect(viewer(page).locator(".verdict")).to_contain_text("matched points")
    expect(viewer(page).get_by_alt_text("Your query")).to_have_attribute("src", beside.get_attribute("src"))
    assert len(calls(page, "preview")) == 2
