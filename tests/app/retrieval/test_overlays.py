"""What pictures merely have in common, through a real server: an overlay, a letterhead, or being text."""

import random

import pytest
from PIL import Image

from app.evaluate.asking import query_files
from tests.photos import photo, save, view
from tests.running import ask, lookalike, serving
from tests.samples.edits import crop
from tests.samples.marks import OVERLAYS, logo_box, page
from tests.samples.trials import opened, part_of, trial

KNOWN = ["astronaut", "camera", "china", "coffee", "rocket"]
STRANGERS = ["chelsea", "flower", "coins"]
SIZE = 640, 480
DESIGN = 5


def marked(picture, kind):
    return OVERLAYS[kind](picture.resize(SIZE), DESIGN, random.Random(picture.tobytes()[:99]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each known photo under each overlay, and pages with and without a letterhead."""
    root = tmp_path_factory.mktemp("marked") / "photos"
    for kind in OVERLAYS:
        for name in KNOWN:
            save(marked(photo(name), kind), root / name / f"{kind}.jpg", quality=90)
    for number in range(8):
        save(
            page(random.Random(number), DESIGN if number % 2 else None), root / f"page-{number}" / "page.png"
        )
    return root


@pytest.fixture(scope="module")
def server(folder):
    lookalike("index", folder, "--collection", folder.parent / "collection")
    with serving("--collection", folder.parent / "collection") as client:
        yield client


def compared(server, file, result):
    return server.post("/api/compare", params={"b_id": result["id"]}, files={"a": file.read_bytes()}).json()


@pytest.mark.parametrize("kind", OVERLAYS)
def test_a_stranger_under_the_same_overlay_matches_nothing(server, tmp_path, kind):
    for name in STRANGERS:
        query = save(marked(photo(name), kind), tmp_path / "query.jpg", quality=90)
        answer = ask(server, "analyze", query)
        assert not any(it["verified"] or it["score"] > 0.5 for it in answer["search"]["results"])
        assert not any(it["probability"] > 0.5 for it in answer["classify"]["predictions"])
    assert not any(it["verified"] for it in ask(server, "search", query, mode="instance")["results"])


@pytest.mark.parametrize("kind", OVERLAYS)
def test_another_view_under_the_overlay_finds_its_own_photo_and_no_other(server, tmp_path, kind):
    query = save(marked(view("china", 1), kind), tmp_path / "query.jpg", quality=90)
    results = ask(server, "search", query)["results"]
    assert [it["label"] for it in results[: len(OVERLAYS)]] == ["china"] * len(OVERLAYS)
    assert {it["label"] for it in results if it["verified"]} == {"china"}


@pytest.mark.parametrize("kind", OVERLAYS)
def test_a_marked_picture_is_still_its_own_copy(server, folder, kind):
    best = ask(server, "search", folder / "rocket" / f"{kind}.jpg")["results"][0]
    assert (best["path"], best["verified"], best["score"] > 0.9) == (f"rocket/{kind}.jpg", True, True)


@pytest.mark.parametrize("kind", ["corner logo", "dash-camera bar", "banner", "screenshot"])
def test_two_uploads_that_share_only_an_overlay_which_the_collection_lacks_do_not_match(
    server, tmp_path, kind
):
    a, b = (
        save(
            OVERLAYS[kind](photo(name).resize(SIZE), DESIGN + 1, random.Random(name)),
            tmp_path / f"{name}.jpg",
        )
        for name in STRANGERS[:2]
    )
    answer = server.post("/api/compare", files={"a": a.read_bytes(), "b": b.read_bytes()}).json()
    assert (answer["verified"], answer["score"] < 0.5) == (False, True)


def test_a_box_round_the_logo_finds_the_logo(server, tmp_path):
    query = save(marked(photo("chelsea"), "corner logo"), tmp_path / "query.jpg", quality=90)
    left, top, right, bottom = logo_box(SIZE, DESIGN)
    region = f"{left - 12},{top - 12},{right - left + 24},{bottom - top + 24}"
    found = {it["path"] for it in ask(server, "search", query, region=region)["results"] if it["verified"]}
    assert found >= {f"{name}/corner logo.jpg" for name in KNOWN}


def test_a_small_crop_finds_its_marked_original(server, tmp_path):
    query = save(crop(photo("astronaut").resize(SIZE), random.Random(1), 0.15), tmp_path / "query.jpg")
    best = ask(server, "search", query)["results"][0]
    assert (best["label"], best["verified"]) == ("astronaut", True)


@pytest.mark.parametrize("letterhead", [None, DESIGN])
def test_a_page_of_text_matches_only_itself(server, folder, tmp_path, letterhead):
    stranger = save(page(random.Random(99), letterhead), tmp_path / "stranger.png")
    assert not any(it["verified"] or it["score"] > 0.5 for it in ask(server, "search", stranger)["results"])
    label = "page-1" if letterhead else "page-0"
    scan = Image.open(folder / label / "page.png").rotate(2, Image.Resampling.BICUBIC, fillcolor="white")
    results = ask(server, "search", save(scan, tmp_path / "scan.jpg"))["results"]
    assert [it["label"] for it in results if it["verified"] or it["score"] > 0.5] == [label]


@pytest.mark.parametrize("kind", [None, "banner"])
def test_each_result_has_the_score_and_verdict_of_its_own_comparison(server, tmp_path, kind):
    query = save(marked(view("coffee", 2), kind) if kind else view("coffee", 2), tmp_path / "query.jpg")
    results = ask(server, "search", query)["results"]
    comparisons = [compared(server, query, it) for it in results]
    assert [it["verified"] for it in results] == [it["verified"] for it in comparisons]
    assert [it["score"] for it in results] == pytest.approx([it["score"] for it in comparisons], abs=0.02)


def test_min_score_keeps_just_the_results_that_score_so_much(server, tmp_path):
    query = save(view("coffee", 2), tmp_path / "query.jpg")
    everything = ask(server, "search", query, k=99)["results"]
    for least in (everything[3]["score"], everything[12]["score"], 1):
        kept = ask(server, "search", query, k=99, min_score=least)["results"]
        assert kept == [it for it in everything if it["score"] >= least]


def test_real_strangers_in_the_same_window_get_no_match_and_no_class(data, tmp_path):
    chance = random.Random(3)
    database, _ = part_of(data / "oxford", chance)
    strangers = [opened(it) for it in query_files(data / "caltech" / "query")[::20]]
    strangers += [opened(it) for it in query_files(data / "london" / "query")[::50]]
    framed = [(label, OVERLAYS["screenshot"](picture, 3, chance)) for label, picture in database]
    asked = (OVERLAYS["screenshot"](picture, 3, chance) for picture in strangers)
    assert trial(tmp_path / "framed", "hybrid", framed, framed[:1], asked)[1:] == (0, 0, 0)
