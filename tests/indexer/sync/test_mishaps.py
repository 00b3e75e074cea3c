"""Drives that drop, folders that cannot be read, and bad files: none of them takes anything away."""

import errno
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from indexer.catalogue import catalogue
from indexer.catalogue.collection import CATALOGUE, Collection
from indexer.encoding import encoder as encoding
from indexer.errors import CollectionError, Unavailable
from indexer.manifest import ManifestError
from tests.library import counts, picture

MANIFEST = "path,label,external_id,by\na.jpg,cat,A,x\n"


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_offline_drive_removes_nothing(mount_point_stays, library):
    library.put("manifest.csv", MANIFEST)
    library.fill("a.jpg", "b.jpg")
    before = library.images()
    away = library.folder.rename(library.home / "away")
    if mount_point_stays:
        library.folder.mkdir()
    summary = library.index()
    assert summary.held_back if mount_point_stays else summary.offline
    assert library.images() == before
    away.replace(library.folder)
    assert counts(library.index()) == {"unchanged": 2}


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_copy_elsewhere_does_not_rob_an_offline_drive(mount_point_stays, library):
    ids = library.fill("a.jpg", "b.jpg", "c.jpg")
    library.folder.rename(library.home / "away")
    if mount_point_stays:
        library.folder.mkdir()
    library.put(library.home / "other" / "copy.jpg", 0)
    assert counts(library.index(library.folder, library.home / "other")) == {"added": 1}
    assert ids.items() < library.ids().items()


def test_a_mass_removal_needs_the_users_word(library):
    for number in range(60):
        library.put(f"{'keep' if number < 35 else 'drop'}/{number}.jpg", 0)
    library.index(library.folder)
    shutil.rmtree(library.folder / "drop")
    assert library.index().held_back == {str(library.folder): 25}
    assert len(library.images()) == 60
    assert library.index(allow_removal=True).removed == 25


def test_a_drive_mounted_on_a_subfolder_may_be_away(library):
    for number in range(125):
        library.put(f"{'local' if number < 100 else 'drive/2020'}/{number}.jpg", 0)
    library.index(library.folder)
    shutil.rmtree(library.folder / "drive/2020")
    assert library.index().held_back == {str(library.folder): 25}
    (library.folder / "drive").rmdir()
    assert library.index().removed == 25


@pytest.mark.parametrize("fault", [errno.EACCES, errno.EIO, errno.ENOENT])
def test_a_subfolder_that_cannot_be_listed_keeps_its_images(fault, library, monkeypatch):
    ids = library.fill("a.jpg", "locked/b.jpg", "locked/deep/c.jpg")
    scandir = os.scandir

    def failing(path):  # permissions would not stop the superuser
        if str(path).endswith("locked"):
            raise OSError(fault, os.strerror(fault))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", failing)
    summary = library.index(allow_removal=True)
    assert [it.path for it in summary.unreadable] == [str(library.folder / "locked")]
    assert library.ids() == ids


def test_a_drive_that_drops_mid_scan_removes_nothing(library, monkeypatch):
    library.put("manifest.csv", MANIFEST)
    library.fill("a.jpg", "first/b.jpg", "second/c.jpg")
    before, scandir = library.images(), os.scandir

    def dropping(path):
        if str(path).endswith("second"):
            library.folder.rename(library.home / "away")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", dropping)
    library.index(allow_removal=True)
    assert library.images() == before


def test_a_drive_that_drops_while_encoding_is_read_again_next_time(library):
    ids = library.fill("a.jpg")
    library.put("a.jpg", 1), library.put("b.jpg", 2)
    summary = library.index(
        before=lambda _: library.folder.exists() and library.folder.rename(library.home / "away")
    )
    assert len(summary.skipped) == 2
    assert library.ids() == ids
    (library.home / "away").rename(library.folder)
    assert counts(library.index()) == {"added": 1, "changed": 1, "encoded": 2}


def test_a_missing_manifest_keeps_what_it_said_until_it_is_dropped(library):
    manifest = library.put("manifest.csv", MANIFEST)
    library.fill("a.jpg")
    manifest.unlink()
    library.move("a.jpg", "pets/a.jpg")
    assert library.index().missing_manifests == [str(manifest)]
    image = library.images()["pets/a.jpg"]
    assert (image.label, image.external_id, image.metadata) == ("cat", "A", {"by": "x"})
    library.index(manifest="")
    assert library.images()["pets/a.jpg"].label == "pets"


def test_a_default_manifest_may_change_its_name(library):
    library.put("manifest.csv", MANIFEST)
    library.fill("a.jpg")
    (library.folder / "manifest.csv").unlink()
    library.put("Manifest.CSV", MANIFEST.replace("cat", "lion"))
    assert library.index().missing_manifests == []
    assert library.images()["a.jpg"].label == "lion"


def test_a_broken_manifest_changes_nothing(library):
    library.put("manifest.csv", MANIFEST)
    library.fill("a.jpg")
    before = library.images()
    library.put("manifest.csv", "")
    with pytest.raises(ManifestError):
        library.index()
    assert library.images() == before


def test_bad_files_shift_no_picture_onto_another_path(library):
    library.put("1.jpg", b""), library.put("3.jpg", picture(7)[:900])
    library.fill("0.jpg", "2.jpg", "4.jpg")
    assert [library.search(number)[0].path for number in range(3)] == ["0.jpg", "2.jpg", "4.jpg"]


def test_a_bad_file_is_named_on_every_run_but_read_again_only_when_it_changes(library):
    bad = library.put("bad.jpg", picture(0)[:900])
    first = library.index(library.folder)
    assert [it.path for it in first.skipped] == [str(bad)]
    assert library.index(before=pytest.fail).skipped == first.skipped
    library.put("bad.jpg", 0)
    assert counts(library.index()) == {"added": 1, "encoded": 1}


def test_an_image_that_is_damaged_and_then_restored_has_its_id(library):
    ids = library.fill("a.jpg", "b.jpg")
    library.put("a.jpg", picture(0)[:900])
    assert len(library.index().skipped) == 1
    library.assert_sound()
    library.put("a.jpg", 0)
    library.index()
    assert library.ids() == ids


@pytest.mark.parametrize("mishap", ["grows", "raises"])
def test_a_file_that_misbehaves_while_it_is_encoded_is_tried_again(mishap, library, monkeypatch):
    file, detect = library.put("a.jpg", picture(0) + mishap.encode()), encoding.detect

    def meanwhile(*arguments):
        if mishap == "raises":
            raise RuntimeError("unforeseen")
        file.write_bytes(picture(1))
        return detect(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(encoding, "detect", meanwhile)
        assert len(library.index(library.folder).skipped) == 1
    assert library.index().added == 1


def test_links_caches_and_names_that_are_not_utf8(library):
    odd = os.fsdecode(b"caf\xe9/\xff.jpg")
    library.put("@eaDir/a.jpg", 2), library.put("._a.jpg", 3)
    (library.folder / "broken.JPG").symlink_to("nowhere")
    (library.folder / "loop").symlink_to(".")
    (library.folder / "second.jpg").symlink_to("a.jpg")
    assert sorted(library.fill("a.jpg", odd)) == ["a.jpg", odd]
    summary = library.index()
    assert counts(summary) == {"unchanged": 2}
    assert summary.passed_over == {"system and cache files": 2, "second paths to one file or folder": 2}
    assert [(Path(it.path).name, it.reason) for it in summary.unreadable] == [("broken.JPG", "Broken link")]
    assert library.search(1)[0].path == r"caf\xe9/\xff.jpg"


def test_a_photo_that_went_to_the_cloud_is_kept(library):
    ids = library.fill("a.jpg", "b.jpg")
    library.move("a.jpg", ".a.jpg.icloud")
    library.index()
    assert library.ids() == ids


def test_a_second_indexer_is_told_why_not(library):
    library.put("a.jpg", 0)

    def second(_):
        with pytest.raises(Unavailable, match="Another indexer"):
            library.index(library.folder)

    assert library.index(library.folder, before=second).added == 1


def test_a_newer_format_is_refused_in_plain_words(library):
    with closing(sqlite3.connect(library.root / CATALOGUE)) as connection:
        connection.execute(f"PRAGMA user_version = {catalogue.FORMAT_VERSION + 1}")
    with pytest.raises(CollectionError, match=r"newer Lookalike.*Upgrade"):
        Collection(library.root)


def test_another_process_can_write_between_the_turns_of_a_long_job(library, monkeypatch):
    written = []

    def pause(_):
        with closing(sqlite3.connect(library.root / CATALOGUE, timeout=0)) as other, other:
            written.append(other.execute("UPDATE state SET value = value").rowcount)

    library.fill("old/a.jpg", "old/b.jpg", "old/c.jpg")
    library.move("old", "new")
    monkeypatch.setattr(catalogue, "TURN_S", 0)
    monkeypatch.setattr(catalogue.time, "sleep", pause)
    assert library.index().moved == 3
    assert len(written) == 2
