import base64
import re

import av
import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.app.page.looking import (
    PALACE,
    PHONE,
    calls,
    choose,
    drag,
    expect_best,
    in_firefox_too,
    point_in,
    swipe,
    tier,
)
from tests.photos import photo, save, view
from tests.running import wait_until


@in_firefox_too
def test_one_upload_fills_the_results_the_classes_and_the_map(visit, demo, tmp_path):
    page = visit(demo)
    choose(page, save(view("china", 3), tmp_path / "query.jpg"))

    expect_best(page, "palace")
    expect(page.locator(".shares li").first).to_contain_text("palace")
    expect(page.locator(".place")).to_have_text("Beijing, China")
    expect(page.get_by_text(re.compile(r"likely to be within \d"))).to_be_visible()
    expect(page.locator(".map .estimate.spot")).to_be_visible()
    expect(page.locator(".map canvas").first).to_be_visible()
    assert len(calls(page, "analyze")) == 1
    assert not calls(page, "search") + calls(page, "classify") + calls(page, "geocode")

    page.get_by_role("button", name="Evidence").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("39.9984, 116.2680")


@pytest.mark.parametrize(
    "event",
    [
        "new DragEvent('drop', {dataTransfer: transfer, cancelable: true})",
        "new ClipboardEvent('paste', {clipboardData: transfer})",
    ],
    ids=["drop", "paste"],
)
def test_a_photo_dropped_or_pasted_on_any_view_is_searched(visit, demo, tmp_path, event):
    page = visit(demo, "#/browse")
    data = base64.b64encode(save(view("chelsea", 2), tmp_path / "cat.png").read_bytes()).decode()
    page.evaluate(
        f"""(data) => {{
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(atob(data), (it) => it.charCodeAt())], "cat.png"));
            dispatchEvent({event});
        }}""",
        data,
    )
    expect_best(page, "cat")


def test_a_phone_takes_a_heic_photo_and_sees_it(visit, demo, tmp_path):
    pillow_heif.from_pillow(view("rocket", 1).resize((320, 240))).save(tmp_path / "taken.heic")
    page = visit(demo, **PHONE)
    assert choose(page, tmp_path / "taken.heic", "Take a photo").get_attribute("capture") == "environment"
    expect(page.get_by_alt_text("Your query")).to_have_js_property("naturalWidth", 320)
    expect(page.locator(".shares li").first).to_contain_text("rocket")
    page.locator("summary", has_text="Map").tap()
    expect(page.locator(".map .estimate.spot")).to_be_visible()


def test_a_dragged_box_searches_that_part_of_the_upright_photo(visit, demo, tmp_path):
    pair = Image.new("RGB", (1200, 400))
    pair.paste(photo("flower").resize((600, 400)))
    pair.paste(photo("coffee"), (600, 0))
    exif = Image.Exif()
    exif[0x0112] = 6  # stored on its side, as phones do
    page = visit(demo)
    choose(page, save(pair.rotate(90, expand=True), tmp_path / "pair.jpg", exif=exif))

    picture = page.get_by_alt_text("Your query")
    for start, end, label in ((0.98, 0.52, "coffee"), (0.02, 0.48, "flower")):
        drag(page, point_in(picture, start, 0.04), point_in(picture, end, 1.5))
        expect(page.locator(".shares li").first).to_contain_text(label)
        wait_until(lambda label=label: set(tier(page).locator(".note").all_text_contents()) == {label})
    page.go_back()
    expect_best(page, "coffee")


@in_firefox_too
def test_a_box_is_resized_by_its_edges_and_corners(visit, demo):
    page = visit(demo, f"{PALACE}&region=160,107,320,213")
    picture, box = page.get_by_alt_text("Your query"), page.locator(".region")
    expect(box).to_be_visible()
    for handle, to, expected in [
        ((1, 1), (0.9, 0.9), (160, 107, 416, 277)),
        ((0, 0.5), (0.1, 0.2), (64, 107, 512, 277)),
        ((0.5, 0), (0.5, 1.2), (64, 384, 512, 43)),  # past the opposite edge
    ]:
        before = page.url
        drag(page, point_in(box, *handle), point_in(picture, *to))
        expect(page).not_to_have_url(before)
        region = [int(it) for it in page.url.partition("region=")[2].split("%2C")]
        assert region == pytest.approx(expected, abs=6)


def test_a_finger_scrolls_over_the_query_and_moves_a_box_that_is_there(visit, demo):
    page = visit(demo, PALACE, **PHONE)
    expect_best(page, "palace")
    picture, box = page.get_by_alt_text("Your query"), page.locator(".region")
    page.get_by_role("button", name="Select a part").tap()
    expect(page).to_have_url(re.compile("region=128%2C"))
    swipe(page, point_in(box), point_in(picture, 0))
    expect(page).to_have_url(re.compile("region=0%2C"))

    page.get_by_role("button", name="Whole picture").click()  # a tap would only stop the swipe's fling
    expect_best(page, "palace")
    expect(box).to_be_hidden()

    def scrolls():  # the page is too short to, while its results are being replaced
        swipe(page, point_in(picture, 0.4, 0.9), point_in(picture, 0.6, 0.1))
        return page.evaluate("scrollY")

    wait_until(scrolls)
    expect(box).to_be_hidden()
    assert "region" not in page.url


def test_the_keyboard_picks_a_region_and_walks_through_results(visit, demo):
    page = visit(demo, PALACE)
    page.get_by_role("button", name="Select").press("Enter")
    expect(page).to_have_url(re.compile("region=128%2C85%2C384%2C256"))
    for key in ("ArrowLeft", "Shift+ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("region=102%2C85%2C384%2C273"))

    expect(page.locator(".stale")).to_have_count(0)
    second = tier(page).nth(1)
    tier(page).first.press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(
        second.locator(".name").text_content()
    )
    page.keyboard.press("Escape")
    expect(second).to_be_focused()


def test_weak_matches_are_folded_away_and_load_on_scrolling(visit, demo):
    page = visit(demo, "#/search?sample=cat.jpg")
    expect_best(page, "cat")
    expect(page.get_by_text("No geotagged photo looks like it.")).to_be_visible()
    assert set(page.locator(".tile:visible .note").all_text_contents()) == {"cat"}
    assert not calls(page, "search")

    page.get_by_text("Weak matches").click()
    page.keyboard.press("End")
    expect(page.locator(".tile")).to_have_count(demo.get("/api/info").json()["images"] - 1)  # the cat's copy


@in_firefox_too
def test_a_match_opens_beside_the_query_with_its_points_on_both(visit, demo):
    page = visit(demo, PALACE)
    tier(page).filter(has_text="palace.jpg").click()
    expect(page.locator(".comparison polygon")).to_have_count(2)
    matched = int(re.search(r"(\d+) matched points", page.locator(".verdict").inner_text())[1])
    middle, _ = point_in(page.locator(".stage"))
    dots, read = page.locator(".comparison circle"), "all => all.map(it => it.getBoundingClientRect().x)"
    assert [x < middle for x in dots.evaluate_all(read)] == [True, False] * matched

    page.get_by_role("link", name="Search with this").click()
    expect(tier(page)).to_have_count(4)
    expect(tier(page).filter(has_text="palace.jpg")).to_have_count(0)
    expect(page.locator(".shares li").first).to_contain_text("palace")
    expect(page.locator(".place")).to_have_text("Beijing, China")
    expect(page.get_by_text("Evidence: 4 photos")).to_be_visible()
    tier(page).first.click()
    expect(page.locator(".comparison polygon")).to_have_count(2)


def test_a_video_is_a_query_and_a_result_that_opens_at_its_moment(visit, demo, upload, tmp_path):
    with av.open(tmp_path / "clip.webm", "w") as container:
        stream = container.add_stream("libvpx", rate=1, width=384, height=256, bit_rate=500_000)
        for name in ["chelsea"] * 6 + ["page"] * 6:
            container.mux(stream.encode(av.VideoFrame.from_image(photo(name).resize((384, 256)))))
        container.mux(stream.encode())
    page = visit(demo)
    choose(page, tmp_path / "clip.webm")
    expect_best(page, "cat")
    expect(page.get_by_alt_text("Your query")).to_have_js_property("naturalWidth", 384)

    upload(tmp_path / "clip.webm")
    choose(page, save(photo("page").resize((384, 256)), tmp_path / "page.jpg"), "Search with a picture")
    tier(page).filter(has_text="clip.webm").click()
    video = page.locator("video")
    expect(video).to_have_js_property("videoWidth", 384)
    assert 6 <= video.evaluate("video => video.currentTime") < 12
