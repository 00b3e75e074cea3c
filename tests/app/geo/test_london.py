"""A survey of real streets, through a real server without SigLIP."""

from collections import Counter
from statistics import fmean

import av
import numpy as np
import pytest
from PIL import Image

from models.sphere import kilometres, to_vectors
from tests.running import ask, lookalike, manifest_rows, serving
from tests.samples.place_sets import OWN_STREETS_KM, photos, strangers, write_folder


def place(row):
    return to_vectors(np.array([float(row["lat"]), float(row["lon"])]))


@pytest.fixture(scope="module")
def london(data, tmp_path_factory):
    """A server of the first third of the streets. `along` has queries taken on them, and `away` some far off."""
    root, database = tmp_path_factory.mktemp("london"), photos(data / "london" / "database")[:330]
    streets, folder = to_vectors(np.array([it.location for it in database])), data / "london" / "query"
    asked = [(folder / it["path"], it, kilometres(streets, place(it)).min()) for it in manifest_rows(folder)]
    lookalike(
        "index", write_folder(root / "photos", database), "--no-text", "--collection", root / "collection"
    )
    with serving("--collection", root / "collection") as client:
        client.along = [(file, row) for file, row, km in asked if km < 0.025]
        client.away = [(file, row) for file, row, km in asked if km > OWN_STREETS_KM]
        yield client


def test_street_photos_are_placed_and_only_a_recognised_spot_is_sure(london):
    answers = [(ask(london, "geocode", file), row) for file, row in london.along[::2]]
    placed = [(it["estimate"], row) for it, row in answers if it["estimate"]]
    assert len(placed) >= 0.95 * len(answers)
    errors = np.array([kilometres(place(it), place(row)) for it, row in placed])
    assert (errors < 0.025).mean() >= 0.45
    is_sure = np.array([it["confidence"] >= 0.5 for it, _ in placed])
    assert 0.1 < is_sure.mean() < 0.7
    assert (errors <= [it["radius_km"] for it, _ in placed])[is_sure].mean() > 0.8
    assert Counter(it["place"] for it, _ in placed).most_common(1)[0][0] == "London, United Kingdom"


def test_a_street_that_the_collection_lacks_lies_within_the_circle(london):
    estimates = [(ask(london, "geocode", file)["estimate"], row) for file, row in london.away[::3]]
    missed = [bool(it) and kilometres(place(it), place(row)) > it["radius_km"] for it, row in estimates]
    assert len(missed) > 50 and fmean(missed) < 0.15


def test_strangers_and_other_towns_streets_are_never_surely_put_in_london(london, data):
    def estimates(pictures):
        return [london.post("/api/geocode", files={"file": it}).json()["estimate"] for it in pictures]

    others = estimates(it.picture for it in strangers(data, share=0.1))
    streets = [it.file for it in photos(data / "scene15" / "query") if it.label == "Street"]
    assert fmean(it is None for it in others) >= 0.9
    assert all(
        it["confidence"] < 0.5 for it in others + estimates(it.read_bytes() for it in streets[:20]) if it
    )


def test_clips_are_placed_by_the_scenes_that_they_activate(london, tmp_path):
    client, asked = london, london.along
    clips = [
        [it for it in asked if it[1]["clip"] == name]
        for name in sorted({row["clip"] for _, row in asked} - {""})
    ]
    placed = []
    for clip in [clip for clip in clips if len(clip) == 5][:12]:
        with av.open(tmp_path / "clip.mp4", "w") as video:
            stream = video.add_stream("mpeg4", 1, width=340, height=256, bit_rate=2_000_000)
            for file, _ in clip:
                video.mux(stream.encode(av.VideoFrame.from_image(Image.open(file).resize((340, 256)))))
            video.mux(stream.encode())
        answer = ask(client, "geocode", tmp_path / "clip.mp4")
        activations = [scene["activation"] for scene in answer["scenes"]]
        assert activations and activations == sorted(activations, reverse=True)
        placed.append(bool(it := answer["estimate"]) and kilometres(place(it), place(clip[2][1])) < 0.1)
    assert fmean(placed) >= 0.6
