import io

import pytest
from PIL import ImageOps

from indexer.media.same_shot import is_same_shot
from indexer.scanning import stacks
from indexer.scanning.scan import scan
from tests.indexer.media.test_embedded import PHOTO, exif_bytes
from tests.indexer.media.test_raw import camera_file
from tests.indexer.media.test_video import film
from tests.photos import photo


def jpeg(name, size=(600, 400), **options):
    file = io.BytesIO()
    ImageOps.fit(photo(name), size).save(file, "JPEG", **options)
    return file.getvalue()


def raw(name):
    return camera_file("DNG", photo(name), jpeg(name)).getvalue()


def clip(name, seconds=3, **tags):
    steadied = ImageOps.fit(photo(name), (240, 160), bleed=0.06)
    options = {"movflags": "use_metadata_tags"}
    return film([steadied] * seconds * 2, rate=2, tags=tags, options=options).getvalue()


def put(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def test_each_shot_is_listed_once_with_its_companions_and_their_sidecars(tmp_path):
    shots = {
        "a.JPG": ["A.dng"],
        "trip/b.jpg": ["trip/RAW/b.DNG"],
        "day/JPG/c.jpg": ["day/raw/c.dng"],
        "PXL_1.RAW-01.MP.COVER.jpg": ["PXL_1.RAW-02.ORIGINAL.dng"],
        "IMG_1.JPG": ["IMG_1.DNG", "IMG_1.MOV"],
    }
    for still, companions in shots.items():
        put(tmp_path, {still: jpeg("coffee")})
        put(tmp_path, {it: (clip if it.endswith("MOV") else raw)("coffee") for it in companions})
    apart = {"d.jpg": jpeg("coffee"), "d.dng": raw("rocket"), "other/a.dng": raw("coffee")}
    put(tmp_path, apart | {"a.xmp": b"", "d.xmp": b""})
    listing = scan(tmp_path)
    assert {entry.path for entry in listing.entries} == shots.keys() | apart.keys()
    assert {path: [it.path for it in found] for path, found in listing.companions.items()} == shots
    assert {path: found[0].path for path, found in listing.sidecars.items()} == {
        "a.JPG": "a.xmp",
        "d.dng": "d.xmp",
    }
    assert listing.passed_over == {stacks.RAW_TWINS: 5, stacks.LIVE_CLIPS: 1}


def test_a_pair_is_opened_again_only_when_it_changes(tmp_path, monkeypatch):
    put(tmp_path, {"old/a.jpg": jpeg("coffee"), "old/a.dng": raw("coffee")})
    verdicts = scan(tmp_path).verdicts
    (tmp_path / "old").rename(tmp_path / "new")
    with monkeypatch.context() as patch:
        patch.delattr(stacks, "map_in_workers")
        listing = scan(tmp_path, verdicts=verdicts)
    assert (list(listing.companions), listing.verdicts) == (["new/a.jpg"], verdicts)
    put(tmp_path, {"new/a.jpg": jpeg("rocket")})
    assert len(scan(tmp_path, verdicts=verdicts).entries) == 2


def test_a_raw_file_stays_stacked_while_its_still_is_in_the_cloud(tmp_path):
    put(tmp_path, {".a.jpg.icloud": b"", "a.dng": raw("coffee")})
    assert scan(tmp_path).entries == []


DATED = {"exif": exif_bytes({0x8769: PHOTO})}


@pytest.mark.parametrize(
    ("still", "companion", "expected"),
    [
        (lambda: jpeg("coffee", (400, 400)), lambda: raw("coffee"), True),
        (lambda: jpeg("coffee", (640, 360)), lambda: raw("coffee"), True),
        (lambda: jpeg("coffee")[:9000], lambda: raw("coffee"), False),
        (lambda: jpeg("coffee"), lambda: b"not a picture", False),
        (lambda: jpeg("coffee"), lambda: clip("coffee", seconds=20), False),
        (lambda: jpeg("coffee"), lambda: clip("rocket"), False),
        (lambda: jpeg("coffee", **DATED), lambda: clip("rocket", creation_time="2019-07-14T07:30:04Z"), True),
        (
            lambda: jpeg("coffee", **DATED),
            lambda: clip("rocket", creation_time="2019-07-14T07:31:04Z"),
            False,
        ),
    ],
    ids=[
        "square",
        "wide",
        "damaged still",
        "damaged raw",
        "long video",
        "other clip",
        "same time",
        "other time",
    ],
)
def test_the_picture_or_the_time_must_agree(still, companion, expected):
    assert is_same_shot(io.BytesIO(still()), io.BytesIO(companion())) == expected
