import csv

import pytest

from app.answers import bulk
from app.schemas import Location
from indexer.catalogue import contents

LABELS, LOCATIONS = ("classify", "--unlabelled"), ("geocode", "--unlocated")
# `picture` numbers that end alike are views of one photo.
KNOWN = {"a/0.jpg": 0, "a/1.jpg": 10, "b/0.jpg": 3, "b/1.jpg": 13}
GAPS = {"-astronaut.jpg": 20, "china.jpg": 23, "bricks.jpg": 8}


@pytest.fixture
def propose(library, cli):
    def call(command, table=None, accept=None):
        options = ["--csv", table] * bool(table) + ["--accept", accept] * bool(accept)
        return {it["path"]: it for it in cli(*command, *options, "--json")["proposals"]}

    return call


def fill(library, manifest=None):
    for path, number in (KNOWN | GAPS).items():
        library.put(path, number)
    if manifest:
        library.put("manifest.csv", manifest)
    library.index(library.folder)


def said(library):
    return {
        path: (it.label, it.location, it.external_id, it.taken_at, it.tags, it.metadata.get("=note"))
        for path, it in library.images().items()
    }


def test_labels_are_proposed_without_the_files_and_not_for_a_stranger(library, propose):
    fill(library)
    for path in KNOWN | GAPS:
        (library.folder / path).unlink()
    found = propose(LABELS)
    assert {path: it["suggested"] for path, it in found.items()} == {"-astronaut.jpg": "a", "china.jpg": "b"}
    assert library.images()["china.jpg"].label is None


def test_workers_propose_the_same_and_pass_on_a_refusal(library, cli, propose, monkeypatch):
    fill(library)
    alone = propose(LABELS)
    monkeypatch.setattr(bulk, "IMAGES_A_WORKER", 1)
    monkeypatch.setattr(bulk, "usable_cores", lambda: 2)
    monkeypatch.setattr("app.answers.engine.Engine.recall", None)  # so that only a worker can answer
    assert propose(LABELS) == alone != {}
    assert "No image has a location" in cli(*LOCATIONS, fails=True).err


@pytest.mark.parametrize(
    "manifest",
    [
        None,
        "path,label,lat,lon,external_id,date,tags,=note\n"
        "a/0.jpg,=1+1,-33.5,0,007,31/03/2024,x;y,@home\na/1.jpg,=1+1,,,,01/02/2024,,\nb/1.jpg,,,,,,,\n"
        "china.jpg,,,,+8,,z,-\n",
    ],
)
def test_the_table_is_a_manifest_that_changes_nothing_else(manifest, library, cli, propose, tmp_path):
    fill(library, manifest)
    before, table = said(library), tmp_path / "proposals.csv"
    found = propose(LABELS, table)
    assert found["-astronaut.jpg"]["suggested"] == ("=1+1" if manifest else "a")
    with table.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-33.5"] * bool(manifest)

    library.index(library.folder, manifest=str(table))
    assert said(library) == before | {
        path: (it["suggested"], *before[path][1:]) for path, it in found.items()
    }
    learnt_from = {frame_id for _, frame_id in contents.labelled_frames(library.collection.catalogue, 1)}
    assert library.images()["-astronaut.jpg"].frame_id not in learnt_from
    assert "is the manifest of" in cli(*LABELS, "--csv", table, fails=True).err


def test_an_accepted_label_has_no_vote_and_a_cleared_one_does_not_return(library, propose):
    fill(library)
    assert all(it["accepted"] for it in propose(LABELS, accept=0.5).values())
    assert library.images()["china.jpg"].label == "b"
    library.correct(library.ids()["-astronaut.jpg"], label=None)
    for path in ("b/0.jpg", "b/1.jpg"):
        library.correct(library.ids()[path], label="a new name")
    library.put("twin.jpg", GAPS["china.jpg"])
    library.index(library.folder)
    assert {path: it["suggested"] for path, it in propose(LABELS).items()} == {"twin.jpg": "a new name"}


def test_a_label_that_was_removed_is_not_proposed_again(library, propose):
    fill(library)
    library.correct(library.ids()["china.jpg"], label="b")
    library.correct(library.ids()["china.jpg"], label=None)
    assert set(propose(LABELS)) == {"-astronaut.jpg"}


def test_a_proposal_that_someone_confirms_is_evidence(library, propose):
    fill(library)
    propose(LABELS, accept=0.5)
    image, catalogue = library.images()["china.jpg"], library.collection.catalogue
    assert ("b", image.frame_id) not in contents.labelled_frames(catalogue, 1)
    library.correct(image.id, label="b")
    assert ("b", image.frame_id) in contents.labelled_frames(catalogue, 1)


PLACES = """path,lat,lon,taken_at,camera
a/0.jpg,48.8584,2.2945,2024-05-01 10:00:05,X
a/1.jpg,48.8584,2.2945,,
b/0.jpg,39.9996,116.2687,,
b/1.jpg,39.9996,116.2687,,
bricks.jpg,,,2024-05-01 10:20:05,X
coins.jpg,,,2024-05-01 10:40:05,X
"""


def test_places_come_from_looks_and_from_time_and_do_not_snowball(library, propose, tmp_path):
    library.put("coins.jpg", 5)
    fill(library, PLACES)
    found = propose(LOCATIONS, tmp_path / "places.csv", accept=0.89)
    assert (found["china.jpg"]["by"], found["china.jpg"]["suggested"]["lat"]) == ("looks", 39.9996)
    assert found["bricks.jpg"]["evidence"] == "taken 20 min after 0.jpg, by the same camera"
    assert Location(**vars(library.images()["bricks.jpg"].location)) == Location(lat=48.8584, lon=2.2945)
    assert all(it["accepted"] == (it["confidence"] >= 0.89) for it in found.values())
    assert "coins.jpg" not in propose(LOCATIONS)

    library.index(library.folder, manifest=str(tmp_path / "places.csv"))
    images = library.images()
    assert (images["china.jpg"].location.lon, images["a/0.jpg"].label) == (116.2687, "a")
    assert images["a/0.jpg"].location == images["bricks.jpg"].location
