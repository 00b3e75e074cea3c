import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from filelock import FileLock
from PIL import ExifTags, Image

from app.duplicates.groups import duplicates
from indexer.catalogue import edits
from indexer.catalogue.collection import Collection
from indexer.duplicates import search
from indexer.duplicates.pair_store import DIRECTORY, FINDINGS
from indexer.errors import Unavailable
from tests.library import Library, picture
from tests.photos import photo, save, view
from tests.running import lookalike, lookalike_json

FRAMES = 9
COFFEE = [
    ("coffee.png", "original"),
    ("coffee.jpg", "re-encoded"),
    ("coffee-small.jpg", "resized"),
    ("coffee-left.jpg", "cropped"),
    ("coffee-right.jpg", "cropped"),
]
CAT = [("cat.jpg", "original"), ("more/cat.jpg", "identical")]


@pytest.fixture(scope="module")
def built(blank_collection, tmp_path_factory):
    library, coffee = Library(tmp_path_factory.mktemp("duplicates"), blank_collection), photo("coffee")
    pictures = {
        "coffee.png": coffee,
        "coffee.jpg": coffee,
        "coffee-small.jpg": coffee.reduce(2),
        "coffee-left.jpg": coffee.crop((0, 0, 480, 400)),
        "coffee-right.jpg": coffee.crop((180, 30, 600, 400)),
        "coffee-view.jpg": view("coffee", 1),
        "cat.jpg": photo("chelsea"),
        "more/cat.jpg": photo("chelsea"),
    }
    for name, version in pictures.items():
        save(version, library.folder / name)
    save(coffee.reduce(2), library.folder / "pages.tiff", save_all=True, append_images=[coffee.reduce(4)])
    library.index(library.folder)
    return library.root


@pytest.fixture
def collection(built, tmp_path):
    return Collection(shutil.copytree(built, tmp_path / "collection"))


@pytest.fixture
def one_at_a_time(monkeypatch):
    monkeypatch.setattr(search, "BATCH", 1)


def listed(found):
    return [[(image.path, image.relation) for image in group.images] for group in found.groups]


def test_the_command_lists_each_group_best_first_with_pixels_and_bytes(collection):
    body = lookalike_json("duplicates", "--collection", collection.root)
    assert [group["kind"] for group in body["groups"]] == ["copies", "identical"]
    assert [[(it["path"], it["relation"]) for it in group["images"]] for group in body["groups"]] == [
        COFFEE,
        CAT,
    ]
    small = body["groups"][0]["images"][2]
    lines = lookalike("duplicates", "--collection", collection.root).stdout.splitlines()
    assert lines[3].split()[:7] == ["1", "resized", "300", "×", "200", f"{small['bytes']:,}", "spare"]
    reason = (
        "Keep coffee.png: it has more detail and more of the scene. coffee-left.jpg stays too: it is a crop."
    )
    assert lines[-3].startswith(f"Group 1. {reason}")
    assert lines[-1] == "2 groups of duplicates."


def test_pages_share_out_the_groups(collection):
    pages = [duplicates(collection, limit=1, offset=offset) for offset in range(3)]
    assert [listed(page) for page in pages] == [[COFFEE], [CAT], []]
    assert {page.total for page in pages} == {2}


def test_each_call_with_a_budget_goes_on_from_the_last(collection, one_at_a_time):
    calls = [duplicates(collection, budget_s=0)]
    while not calls[-1].complete:
        calls.append(duplicates(collection, budget_s=0))
    assert [call.checked for call in calls[:FRAMES]] == list(range(1, FRAMES + 1))
    assert listed(calls[0]) == [CAT]
    assert listed(calls[-1]) == [COFFEE, CAT]
    assert len(list((collection.root / DIRECTORY).glob("*.npy"))) <= 3, "merged files of keys are removed"


def test_a_caller_with_a_budget_does_not_wait_for_another(collection):
    with FileLock(collection.root / ".duplicates.lock"):
        found = duplicates(collection, budget_s=0.05)
    assert (found.checked, found.complete) == (0, False)


def test_callers_at_the_same_time_get_the_same_groups(collection):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: listed(duplicates(collection)), range(4))) == [[COFFEE, CAT]] * 4


def test_groups_follow_deletions_and_two_crops_part_without_their_original(collection):
    ids = {image.path: image.id for group in duplicates(collection).groups for image in group.images}
    for path in ("coffee.png", "cat.jpg"):
        edits.delete(collection, ids[path])
    assert listed(duplicates(collection)) == [[("coffee.jpg", "original"), *COFFEE[2:]]]
    for path in ("coffee.jpg", "coffee-small.jpg"):
        edits.delete(collection, ids[path])
    assert listed(duplicates(collection)) == []


def test_only_new_frames_are_checked(library, one_at_a_time):
    save(photo("chelsea").reduce(2), library.folder / "small.jpg")
    library.fill("astronaut.jpg", "camera.jpg")
    assert listed(duplicates(library.collection)) == []
    save(photo("chelsea"), library.folder / "large.jpg")
    library.index()
    found = duplicates(library.collection, budget_s=0)
    assert found.complete
    assert listed(found) == [[("large.jpg", "original"), ("small.jpg", "resized")]]


def test_two_shots_of_a_still_scene_are_no_copies_but_a_file_with_new_tags_is(library):
    scene = np.asarray(photo("chelsea"))
    noises = np.random.default_rng(0).normal(0, 2, (2, *scene.shape))
    first, second = (Image.fromarray((scene + noise).clip(0, 255).astype(np.uint8)) for noise in noises)
    save(first, library.folder / "first.jpg", quality=90)
    save(first, library.folder / "tagged.jpg", quality=90, comment="Chelsea")
    save(second, library.folder / "second.jpg", quality=90)
    library.index(library.folder)
    assert listed(duplicates(library.collection)) == [
        [("tagged.jpg", "original"), ("first.jpg", "re-encoded")]
    ]


def test_findings_from_another_history_of_the_catalogue_are_checked_again(collection, one_at_a_time):
    duplicates(collection)
    with collection.catalogue.writing():
        collection.catalogue.execute("DELETE FROM frames WHERE id > 4")
        collection.catalogue.execute("UPDATE sqlite_sequence SET seq = 4 WHERE name = 'frames'")
    assert duplicates(collection, budget_s=0).checked == 1


@pytest.mark.parametrize("names", ["*.sqlite", "*.npy"])
@pytest.mark.parametrize(
    "left", [b"nonsense" * 300, 140, 20], ids=["overwritten", "cut short", "cut shorter"]
)
def test_damaged_findings_are_named_and_may_be_deleted(collection, names, left):
    duplicates(collection)
    [file] = (collection.root / DIRECTORY).glob(names)
    file.write_bytes(left if isinstance(left, bytes) else file.read_bytes()[:left])
    with pytest.raises(Unavailable, match=DIRECTORY) as refusal:
        duplicates(collection)
    assert str(collection.root) not in str(refusal.value)
    shutil.rmtree(collection.root / DIRECTORY)
    assert listed(duplicates(collection)) == [COFFEE, CAT]


def test_the_findings_of_the_last_release_are_discarded(collection):
    (collection.root / DIRECTORY).mkdir()
    with closing(sqlite3.connect(collection.root / DIRECTORY / "findings.sqlite")) as old:
        old.executescript(
            "CREATE TABLE reached (frame, content, key_files); INSERT INTO reached VALUES (9, '', '[]')"
        )
    np.save(collection.root / DIRECTORY / "keys-old.npy", np.zeros(3, np.uint64))
    assert listed(duplicates(collection)) == [COFFEE, CAT]
    assert not {"findings.sqlite", "keys-old.npy"} & {
        it.name for it in (collection.root / DIRECTORY).iterdir()
    }
    assert (collection.root / DIRECTORY / FINDINGS).exists()


def test_a_collection_that_may_not_be_written_to_is_searched_elsewhere(collection, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: path != collection.root)  # root may write anywhere
    before = set(collection.root.iterdir())
    assert listed(duplicates(collection)) == [COFFEE, CAT]
    assert set(collection.root.iterdir()) == before


def test_a_file_that_has_gone_or_changed_is_not_listed(library):
    for path in ("a.jpg", "b.jpg", "c.jpg", "d.jpg"):
        library.put(path, 0)
    library.index(library.folder)
    (library.folder / "a.jpg").unlink()
    library.put("b.jpg", picture(0)[:-1] + b"?")
    library.put("c.jpg", 0)  # only touched
    assert [sorted(path for path, _ in group) for group in listed(duplicates(library.collection))] == [
        ["c.jpg", "d.jpg"]
    ]
    (library.folder / "c.jpg").unlink()
    assert listed(duplicates(library.collection)) == []


def test_no_copy_is_claimed_until_both_originals_are_within_reach(library):
    save(photo("chelsea"), library.folder / "large.jpg")
    save(photo("chelsea").reduce(2), library.folder / "small.jpg")
    library.index(library.folder)
    library.folder.rename(library.home / "away")
    found = duplicates(library.collection)
    assert (found.groups, found.complete) == ([], True)
    (library.home / "away").rename(library.folder)
    assert listed(duplicates(library.collection)) == [[("large.jpg", "original"), ("small.jpg", "resized")]]


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_animations_that_share_a_first_frame_are_no_copies(library, suffix):
    first, *others = (photo(name).resize((200, 150)) for name in ("chelsea", "coffee", "rocket"))
    save(first, library.folder / f"still.{suffix}")
    for count in (1, 2):
        save(first, library.folder / f"{count}.{suffix}", save_all=True, append_images=others[:count])
    library.index(library.folder)
    assert listed(duplicates(library.collection)) == []


def test_where_each_has_what_the_other_lacks_both_stay_and_the_reason_says_so(library):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "Pocket 3"
    save(photo("chelsea").reduce(2), library.folder / "small.jpg", exif=exif)
    save(photo("chelsea"), library.folder / "large.jpg")
    save(photo("chelsea").reduce(3), library.folder / "tiny.jpg")
    library.index(library.folder)
    [group] = duplicates(library.collection).groups
    assert [(it.path, it.spare) for it in group.images] == [
        ("small.jpg", False),
        ("large.jpg", False),
        ("tiny.jpg", True),
    ]
    assert group.reason == "Keep small.jpg: it has camera data. large.jpg stays too: only it has more detail."


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("heic-vs-jpeg", [["original.heic", "export.jpg"]]),
        ("letterboxed", [["photo.jpg", "small_with_bars.jpg"], ["photo2.jpg", "small_with_border2.jpg"]]),
        ("gif-same-first-frame", []),
        ("documents", []),
        ("rotated-copy", [["a.jpg", "a_mirrored.jpg", "a_turned.jpg"]]),
        ("exif-baked", [["flag.jpg", "baked_same_quality.jpg"], ["flag2.jpg", "messenger2.jpg"]]),
        ("pixel-raw-pair", []),
        ("rated-copy", [["picks/lake.jpg", "lake.jpg"]]),
        ("colour-variants", []),
        ("video-copies", [["clip_tagged.mp4", "clip.mp4", "clip_remuxed.mkv"]]),
    ],
)
def test_folders_that_people_have_reported(library, data, folder, expected):
    library.index(data / "reported" / folder)
    groups = [group.images for group in duplicates(library.collection).groups]
    assert (
        sorted([first.path, *sorted(it.path for it in rest if it.spare)] for first, *rest in groups)
        == expected
    )
