import os
import sys

import pytest

from indexer.scanning.listing import Entry
from indexer.scanning.scan import scan
from indexer.scanning.skipping import EXCLUDED, PLACEHOLDERS, SECOND_PATHS, SPECIAL, SYSTEM
from tests.posix import make_pipe

JPEG = b"\xff\xd8\xff\xe0"


def make(folder, *paths, content=JPEG):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def paths(listing):
    return [entry.path for entry in listing.entries]


def test_media_is_listed_in_order_and_other_files_are_counted(tmp_path):
    make(tmp_path, "z.JPG", "a/b/c.Heic", "a.mov", "notes.txt", "a/more.TXT", "manifest.csv")
    os.utime(tmp_path / "z.JPG", ns=(0, 5_000_000_000))
    listing = scan(tmp_path)
    assert paths(listing) == ["a.mov", "a/b/c.Heic", "z.JPG"]
    assert listing.entries[-1] == Entry("z.JPG", 4, 5_000_000_000)
    assert (listing.passed_over, listing.unreadable) == ({".txt files": 2}, {})


def test_a_file_of_unknown_suffix_is_judged_by_its_first_bytes(tmp_path):
    make(tmp_path, "IMG_1", "scan.001", "photo.jpg_large")
    make(tmp_path, "README", "log.2024", "model.stl", content=b"words")
    listing = scan(tmp_path)
    assert paths(listing) == ["IMG_1", "photo.jpg_large", "scan.001"]
    assert listing.passed_over == {"other files": 2, ".stl files": 1}


@pytest.mark.parametrize(
    "path",
    [
        "._IMG.JPG",
        ".thumbnails/a.jpg",
        "trip/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg",
        "#recycle/a.jpg",
        "$Recycle.Bin/a.jpg",
        "Catalog Previews.lrdata/a.jpg",
        "shoot/CaptureOne/Cache/a.jpg",
        "Photos Library.photoslibrary/resources/derivatives/a.jpg",
        "collection/lookalike.sqlite",
    ],
)
def test_system_and_cache_files_are_skipped_and_counted(path, tmp_path):
    make(tmp_path, path)
    listing = scan(tmp_path)
    assert (listing.entries, listing.passed_over) == ([], {SYSTEM: 1})


def test_originals_in_a_photo_library_and_a_hidden_root_are_listed(tmp_path):
    make(tmp_path / ".mine", "P.photoslibrary/originals/0/a.heic", "cache/b.jpg")
    assert paths(scan(tmp_path / ".mine")) == ["P.photoslibrary/originals/0/a.heic", "cache/b.jpg"]


def test_a_collection_is_never_entered_even_through_a_link(tmp_path):
    make(tmp_path, "a.jpg", "own/uploads/b.jpg", "other/lookalike.sqlite", "other/uploads/c.jpg")
    (tmp_path / "shortcut").symlink_to("own/uploads")
    assert paths(scan(tmp_path, skip=[tmp_path / "own"])) == ["a.jpg"]
    assert paths(scan(tmp_path / "own/uploads", skip=[tmp_path / "own"])) == ["b.jpg"]


@pytest.mark.parametrize(
    ("glob", "gone"),
    [
        ("*.PNG", {"a/b.png"}),
        ("drafts", {"drafts/c.jpg", "a/drafts/d.jpg"}),
        ("**/drafts/**", {"drafts/c.jpg", "a/drafts/d.jpg"}),
        ("./drafts/", {"drafts/c.jpg"}),
        ("a\\drafts", {"a/drafts/d.jpg"}),
        ("a/**/b.png", {"a/b.png"}),
        ("old [2019]", {"old [2019]/e.jpg"}),
    ],
)
def test_a_glob_excludes_files_and_folders(glob, gone, tmp_path):
    everything = {"a/b.png", "drafts/c.jpg", "a/drafts/d.jpg", "old [2019]/e.jpg", "redrafts/f.jpg"}
    make(tmp_path, *everything)
    listing = scan(tmp_path, exclude=[glob])
    assert (set(paths(listing)), listing.passed_over) == (everything - gone, {EXCLUDED: len(gone)})


def test_links_are_followed_and_one_physical_file_is_one_entry(tmp_path):
    root = tmp_path / "root"
    make(tmp_path, "root/real/m.jpg", "elsewhere/n.jpg", "private.jpg")
    (root / "a.jpg").symlink_to("real/m.jpg")
    (root / "alias").symlink_to("real")
    (root / "linked").symlink_to("../elsewhere")
    (root / "real/loop").symlink_to("..")
    (root / "above").symlink_to("..")
    (root / "z.jpg").hardlink_to(root / "real/m.jpg")
    listing = scan(root)
    assert (paths(listing), listing.passed_over) == (["linked/n.jpg", "real/m.jpg"], {SECOND_PATHS: 5})


def test_broken_links_are_reported_and_the_scan_goes_on(tmp_path):
    make(tmp_path, "z.jpg")
    (tmp_path / "a.JPG").symlink_to("nowhere")
    (tmp_path / "drive").symlink_to(tmp_path / "unmounted")
    (tmp_path / "self").symlink_to("self")
    listing = scan(tmp_path)
    assert paths(listing) == ["z.jpg"]
    assert set(listing.unreadable) == {"a.JPG", "drive", "self"}
    assert listing.unreadable["drive"] == "Broken link"


def test_a_missing_root_is_unreadable_rather_than_empty(tmp_path):
    assert scan(tmp_path / "gone").unreadable == {"": "No such file or directory"}


def test_a_folder_that_cannot_be_listed_is_reported(tmp_path, monkeypatch):
    make(tmp_path, "a.jpg")
    monkeypatch.chdir(tmp_path)
    for _ in range(20):  # past the longest path that the system takes, which stops even root
        os.mkdir("x" * 250)  # noqa: PTH102
        os.chdir("x" * 250)
    listing = scan(tmp_path)
    assert (paths(listing), list(listing.unreadable.values())) == (["a.jpg"], ["File name too long"])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow neither such names nor such depth")
def test_any_name_and_any_depth_is_listed(tmp_path):
    folders = [tmp_path]
    for _ in range(1100):
        folders.append(folders[-1] / "d")
        folders[-1].mkdir()
    file = folders[-1] / os.fsdecode(b"caf\xe9.jpg")
    file.write_bytes(JPEG)
    listing = scan(tmp_path)
    file.unlink()
    for folder in reversed(folders[1:]):  # rmtree would run out of stack
        folder.rmdir()
    assert paths(listing) == ["d/" * 1100 + "caf\udce9.jpg"]


def test_pipes_are_never_opened(tmp_path):
    make_pipe(tmp_path / "pipe")
    make_pipe(tmp_path / "pipe.jpg")
    assert scan(tmp_path).passed_over == {SPECIAL: 2}


def test_a_photo_moved_to_the_cloud_is_a_placeholder(tmp_path):
    make(tmp_path, "trip/.IMG_1.jpg.icloud")
    listing = scan(tmp_path)
    assert (listing.entries, listing.placeholders) == ([], {"trip/IMG_1.jpg"})
    assert listing.passed_over == {PLACEHOLDERS: 1}


LONG = "Screenshot_2019-07-14-09-30-00-123_com.example.gallery"


@pytest.mark.parametrize(
    ("picture", "sidecar"),
    [
        ("a.jpg", "a.jpg.xmp"),
        ("a.JPG", "A.XMP"),
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("PXL_20240101_101010000.MP.jpg", "PXL_20240101_101010000.MP.jpg.supplemental-met.json"),
        ("a.jpg", "a.jpg..json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(2).jpg", "a.jpg.supplemental-metadata(2).json"),
        ("a-edited.jpg", "a.jpg.supplemental-metadata.json"),
        ("a-edited(1).jpg", "a.jpg(1).json"),
        ("a(1)-bearbeitet.jpg", "a.jpg(1).json"),
        ("a-muokattu.jpg", "a.jpg.json"),
        ("a-изменено.jpg", "a.HEIC.supplemental-metadata.json"),
        ("a(1)-편집됨.jpg", "a.HEIC(1).json"),
        (f"🎂🎂🎂🎂🎂{LONG}.jpg", f"🎂🎂🎂🎂🎂{LONG[:36]}.json"),
        (f"{LONG}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json"),
        (f"{LONG[:44]}.jpg", f"{LONG[:44]}.j.json"),
    ],
)
def test_a_sidecar_is_found_under_each_habit_of_naming(picture, sidecar, tmp_path):
    make(tmp_path / "trip", picture, sidecar, "b.jpg", "metadata.json")
    os.utime(tmp_path / "trip" / sidecar, ns=(0, 7))
    listing = scan(tmp_path)
    assert listing.sidecars == {f"trip/{picture}": (Entry(f"trip/{sidecar}", 4, 7),)}
    assert listing.passed_over == {".json files": 1}


def test_a_sidecar_goes_to_no_other_picture(tmp_path):
    make(tmp_path, "a.jpg", "a(1).jpg", "a(2).jpg", "a.jpg.json", "a.jpg(1).json", "a.png", "sub/a.jpg")
    make(tmp_path, "b.jpg", "b.png", "b.png.xmp", "b.xmp", "c.jpg")
    make_pipe(tmp_path / "c.xmp")
    found = {path: [it.path for it in sidecars] for path, sidecars in scan(tmp_path).sidecars.items()}
    assert found == {
        "a.jpg": ["a.jpg.json"],
        "a(1).jpg": ["a.jpg(1).json"],
        "b.jpg": ["b.xmp"],
        "b.png": ["b.png.xmp", "b.xmp"],
    }
