"""One picture: what is said of it, editing that, and files that cannot be shown."""

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, image_at
from tests.app.page.keeping import expect_open, fact, save_form, tile, undo, unlocked, viewer
from tests.app.page.looking import expect_accessible, in_firefox_too, point_in
from tests.app.shoebox import ORIGINAL
from tests.photos import photo


@pytest.fixture
def clip(shoebox, tmp_path):
    """Adds a video of the dahlia and then the astronaut, for the length of one test."""
    added = []

    def add(name, codec, has_sound=False, first_s=0):
        with av.open(tmp_path / name, "w") as container:
            video = container.add_stream(codec, rate=1, width=384, height=256)
            if has_sound:
                sound = container.add_stream("libopus", rate=48_000, layout="mono")
                silence = av.AudioFrame.from_ndarray(np.zeros((1, 48_000), np.int16), layout="mono")
                silence.sample_rate = 48_000
                container.mux([*sound.encode(silence), *sound.encode()])
            for second, subject in enumerate(["flower"] * 3 + ["astronaut"] * 3, first_s):
                frame = av.VideoFrame.from_image(photo(subject).resize((384, 256)))
                frame.pts = second
                container.mux(video.encode(frame))
            container.mux(video.encode())
        files = {"file": (name, (tmp_path / name).read_bytes())}
        added.append(body(shoebox.post("/api/images", files=files, headers=bearer()), 201))
        return added[-1]

    yield add
    for image in added:
        shoebox.delete(f"/api/images/{image['id']}", headers=bearer()).raise_for_status()


def test_it_shows_the_date_town_folder_and_size_whatever_the_browsers_time_zone(visit, shoebox):
    page = visit(
        shoebox, f"#/browse?open={image_at(shoebox, ORIGINAL)['id']}", timezone_id="Pacific/Auckland"
    )
    expect_open(page, ORIGINAL.rpartition("/")[2])
    expect(fact(page, "Taken")).to_have_text("3 May 2019 at 09:30")
    expect(fact(page, "Place")).to_contain_text("United States28.5621, -80.5772")
    expect(fact(page, "Size")).to_contain_text("640 × 427")
    expect(page.get_by_role("button", name="Unlock to edit")).to_be_visible()
    fact(page, "Folder").get_by_role("link", name="2019/Holiday in Florida").click()
    expect(page.locator(".tile")).to_have_count(1)


@in_firefox_too
def test_label_tags_and_place_are_edited_and_undone_and_the_arrow_keys_live_on(visit, shoebox):
    before = image_at(shoebox, "cat/4.jpg")
    page = unlocked(visit, shoebox, "#/browse?label=cat")
    tile(page, "cat/4.jpg").click()
    page.get_by_role("button", name="Edit tags").click()
    save_form(page, "Add tags", "Chelsea, at home")
    expect(fact(page, "Tags").get_by_role("link")).to_have_text(["Chelsea", "at home"])
    undo(page)
    expect(fact(page, "Tags")).to_have_text("None")

    page.get_by_role("button", name="Edit place").click()
    save_form(page, "Town, or latitude", "lisbon")
    expect(fact(page, "Place")).to_contain_text("Lisbon, Portugal")
    undo(page)
    expect(fact(page, "Place")).to_have_text("None")

    page.get_by_role("button", name="Edit label").click()
    save_form(page, "Label (empty", "kitten")
    expect(fact(page, "Label")).to_have_text("kitten")
    expect(tile(page, "cat/4.jpg")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect_open(page, "3.jpg")
    undo(page)  # a focused control that then goes
    expect(tile(page, "cat/4.jpg")).to_be_attached()
    page.keyboard.press("ArrowLeft")
    expect_open(page, "4.jpg")
    assert image_at(shoebox, "cat/4.jpg") == before


def test_a_place_is_typed_or_clicked_and_nonsense_is_refused(visit, shoebox):
    page = unlocked(visit, shoebox, f"#/browse?open={image_at(shoebox, 'coffee/0')['id']}")
    page.get_by_role("button", name="Edit place").click()
    place = page.get_by_label("Town, or latitude")
    for text, fault in ("Xyzzy", "No town is known"), ("95, 10", "within ±90"):
        place.fill(text)
        place.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(fault)
    place.fill("22.9519° S, 43.2106° W")
    expect(page.locator(".chosen-spot")).to_be_visible()
    expect_accessible(page)
    page.mouse.click(*point_in(page.locator(".place-picker"), 0.49))
    expect(page.get_by_text("The spot that you clicked")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(fact(page, "Place")).to_contain_text("Rio de Janeiro, Brazil")
    assert -43.3 < image_at(shoebox, "coffee/0")["location"]["lon"] < -43.2106
    undo(page)
    expect(fact(page, "Place")).to_have_text("None")


def test_deleting_steps_on_and_says_what_becomes_of_the_file(visit, shoebox):
    page = unlocked(visit, shoebox, "#/browse?label=cat")
    tile(page, "cat/4.jpg").click()
    viewer(page).get_by_role("button", name="Delete").click()
    expect(page.locator(".toast")).to_contain_text("Moved 4.jpg to the trash. The file stays in its folder")
    expect_open(page, "3.jpg")
    expect(tile(page, "cat/4.jpg")).to_have_count(0)
    assert (shoebox.folder / "cat/4.jpg").exists()
    undo(page)
    expect(tile(page, "cat/4.jpg")).to_be_attached()


def test_an_open_image_that_is_deleted_elsewhere_says_so_until_it_is_restored(visit, shoebox):
    image_id = image_at(shoebox, "coffee/1")["id"]
    page = visit(shoebox, f"#/browse?open={image_id}")
    expect_open(page, "1.jpg")
    shoebox.delete(f"/api/images/{image_id}", headers=bearer()).raise_for_status()
    expect(viewer(page)).to_contain_text("This image is not in the collection")
    shoebox.post(f"/api/images/{image_id}/restore", headers=bearer()).raise_for_status()
    expect(viewer(page).locator(".media img")).to_be_visible()


def test_a_file_that_has_moved_away_says_so(visit, shoebox, tmp_path, request):
    file = shoebox.folder / "coffee/2.jpg"
    moved = file.rename(tmp_path / "2.jpg")
    request.addfinalizer(lambda: moved.rename(file))
    page = visit(shoebox, f"#/browse?open={image_at(shoebox, 'coffee/2')['id']}")
    expect(viewer(page)).to_contain_text("The file is no longer in its folder")
    expect(viewer(page).locator(".media img")).to_have_js_property("naturalWidth", 240)
    expect(page.get_by_role("link", name="Download")).to_have_count(0)


@pytest.mark.parametrize("has_sound", [False, True])
def test_a_video_that_the_browser_cannot_play_shows_a_frame_and_no_player(visit, shoebox, clip, has_sound):
    page = visit(shoebox, f"#/browse?open={clip('phone.mp4', 'libx265', has_sound)['id']}")
    expect(viewer(page)).to_contain_text("This browser cannot play this video")
    expect(viewer(page).locator(".media img")).to_have_js_property("naturalWidth", 384)
    expect(page.locator("video")).to_have_count(0)
    expect(page.get_by_role("link", name="Download")).to_be_visible()


@pytest.mark.parametrize("name", ["late.mp4", "late.webm"])
def test_a_video_whose_timestamps_start_late_opens_at_the_matched_picture(visit, shoebox, clip, name):
    late = clip(name, "libvpx-vp9", first_s=10)
    time_s = body(shoebox.get(f"/api/images/{late['id']}", params={"frame": 3}))["time_s"]
    page = visit(shoebox, f"#/browse?open={late['id']}&frame=3")
    assert 3 <= time_s < 6
    expect(page.locator("video")).to_have_js_property("currentTime", 10 + time_s)


def test_matched_points_go_when_the_video_leaves_their_frame(visit, shoebox, clip):
    query, found = clip("one.webm", "libvpx"), clip("other.webm", "libvpx-vp9")
    page = visit(shoebox, f"#/search?like={query['id']}&open={found['id']}")
    video, points = page.locator("video"), page.locator(".comparison")
    expect(points).to_be_visible()
    points.evaluate(
        "it => it.style.pointerEvents = 'all'"
    )  # so that a point's element is what is drawn there
    drawn_at = "([x, y]) => Boolean(document.elementFromPoint(x, y).closest('.comparison'))"
    assert [page.evaluate(drawn_at, point_in(video, down=it)) for it in (0.5, 0.95)] == [True, False]
    matched_at = video.evaluate("video => video.currentTime")
    video.evaluate("video => { video.currentTime = 5 }")
    expect(points).to_be_hidden()
    page.get_by_label("Show them").check()
    expect(points).to_be_visible()
    expect(video).to_have_js_property("currentTime", matched_at)


def test_next_is_right_after_a_reload_of_results(visit, shoebox):
    like = image_at(shoebox, "palace/0")["id"]
    opened = image_at(shoebox, "palace/2")["id"]
    page = visit(shoebox, f"#/search?like={like}&open={opened}")
    expect(page.get_by_role("button", name="Next")).to_be_enabled()
    # The order is the page's own, since near ties may swap while the indexes catch up with another test's change.
    shown = page.locator(".tier .tile").evaluate_all("tiles => tiles.map(it => it.hash)")
    page.get_by_role("button", name="Next").click()
    expect(page).to_have_url("/" + shown[shown.index(f"#/search?like={like}&open={opened}") + 1])
