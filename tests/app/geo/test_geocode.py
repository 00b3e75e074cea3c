"""Small collections, through a real server: they place what they have seen, and nothing else."""

import io
from contextlib import contextmanager

import av
import pytest

from app.answers.derivations import refresh
from app.geo.geocode import ONLY_ALIKE, UNLIKE
from indexer.catalogue import edits
from indexer.description import Description
from models.location import Location
from tests.photos import save, view
from tests.running import ask, lookalike, lookalike_json, serving
from tests.samples.place_sets import OXFORD, Photo, marked, place_sets, screenshot, strangers, write_folder

BEIJING, FLORIDA, ROME = (39.9996, 116.2687), (28.5621, -80.5772), (41.8902, 12.4922)
ALBUMS = {
    "one photo": [("china", 0, BEIJING)],
    "nine photos of one town": [
        (name, number, (BEIJING[0] + row / 1000, BEIJING[1] + number / 10_000))
        for row, name in enumerate(["china", "camera", "brick"])
        for number in range(3)
    ],
    "three holidays": [
        (name, number, place)
        for name, place in [("china", BEIJING), ("rocket", FLORIDA), ("camera", ROME), ("brick", ROME)]
        for number in range(2)
    ],
}


@contextmanager
def served(root, database, overlay=None):
    lookalike("index", write_folder(root / "photos", database, overlay), "--collection", root / "collection")
    with serving("--collection", root / "collection") as client:
        yield client


def geocode(client, picture):
    return client.post("/api/geocode", files={"file": picture}).raise_for_status().json()


def clip_of(name):
    with av.open(file := io.BytesIO(), "w", "mp4") as video:
        stream = video.add_stream("mpeg4", 1, width=480, height=320, bit_rate=2_000_000)
        for number in range(3, 7):
            video.mux(stream.encode(av.VideoFrame.from_image(view(name, number).resize((480, 320)))))
        video.mux(stream.encode())
    return file.getvalue()


@pytest.fixture(scope="module", params=ALBUMS)
def server(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("album")
    database = [
        Photo(save(view(name, number), root / f"{name}-{number}.jpg"), location=place)
        for name, number, place in ALBUMS[request.param]
    ]
    with served(root, database) as client:
        yield client


def test_another_view_of_a_spot_is_placed_there(server, tmp_path):
    for picture in save(view("china", 5), tmp_path / "view.jpg").read_bytes(), clip_of("china"):
        answer = geocode(server, picture)
        estimate = answer["estimate"]
        assert (estimate["lat"], estimate["lon"]) == pytest.approx(BEIJING, abs=0.001)
        assert (estimate["place"], answer["reason"], answer["alternatives"]) == ("Beijing, China", None, [])
        assert estimate["confidence"] > 0.8
        assert estimate["radius_km"] <= 1
        assert answer["evidence"][0]["verified"]


def test_a_stranger_gets_a_reason_and_no_place(server, tmp_path):
    photos = [save(view(it), tmp_path / f"{it}.jpg").read_bytes() for it in ("chelsea", "coffee", "page")]
    for picture in *photos, screenshot(0), clip_of("flower"):
        answer = geocode(server, picture)
        assert (answer["estimate"], answer["alternatives"], answer["evidence"]) == (None, [], [])
        assert answer["reason"] in (UNLIKE, ONLY_ALIKE)


def test_one_thing_in_two_towns_is_not_surely_in_either(tmp_path):
    database = [
        Photo(save(view("china"), tmp_path / f"{quality}.jpg", quality=quality), location=place)
        for quality, place in [(90, BEIJING), (91, ROME)]
    ]
    with served(tmp_path, database) as client:
        answer = ask(client, "geocode", save(view("china", 5), tmp_path / "view.jpg"))
    assert not answer["estimate"] or answer["estimate"]["confidence"] < 0.5
    assert answer["reason"] not in (UNLIKE, ONLY_ALIKE)


@pytest.mark.parametrize("overlay", ["watermark", "dash-camera bar"])
def test_sharing_an_overlay_with_the_collection_earns_no_place(overlay, tmp_path):
    def photo_of(name, number):
        return save(view(name, number).resize((600, 400)), tmp_path / f"{name}-{number}.jpg")

    database = [Photo(photo_of(name, it), location=place) for name, it, place in ALBUMS["three holidays"]]
    with served(tmp_path, database, overlay) as client:
        own, *others = (
            geocode(client, marked(photo_of(name, 5).read_bytes(), overlay))["estimate"]
            for name in ("china", "chelsea", "coffee", "flower")
        )
    assert (own["place"], others) == ("Beijing, China", [None] * 3)


def test_the_command_line_says_why_there_is_no_place(album, tmp_path):
    file = save(view("flower"), tmp_path / "flower.jpg")
    assert lookalike("geocode", file, "--collection", album.collection).stdout == f"No estimate. {UNLIKE}\n"


def test_nine_real_photos_of_one_town_place_no_stranger(data, tmp_path):
    nine = place_sets(data)["oxford, 9"].database
    with served(tmp_path, nine) as client:
        others = [it.picture for it in strangers(data, share=0.05) if it.source != "oxford"]
        assert [geocode(client, it)["estimate"] for it in others] == [None] * len(others)
        own = ask(client, "geocode", nine[0].file)["estimate"]
    assert (own["lat"], own["lon"]) == pytest.approx(OXFORD, abs=0.01)


def test_evaluate_counts_a_stranger_as_a_miss_and_gives_the_reason(album, album_collection, tmp_path):
    asked = [Photo(save(view(it, 5), tmp_path / f"{it}.jpg"), location=BEIJING) for it in ("china", "flower")]
    folder = write_folder(tmp_path / "queries", asked)
    body = lookalike_json("evaluate", "geocode", album.folder, folder, "--collection", album_collection)
    assert [it["reason"] for it in body["queries"]] == [None, UNLIKE]
    figures = body["figures"]["all"]
    assert [figures[key] for key in ("estimated", "confident", "within_2500_km")] == [0.5] * 3
    assert figures["within_own_radius"] == 1


def test_an_answer_is_provisional_until_the_new_places_are_calibrated(library):
    library.fill("a.jpg", "b.jpg", "c.jpg")
    for image_id in library.ids().values():
        edits.correct(library.collection, image_id, Description(location=Location(*ROME)), ("location",))
    query = library.engine.recall(image_id)
    assert library.engine.geocode(query).provisional
    refresh(library.collection)
    assert not library.engine.geocode(query).provisional
