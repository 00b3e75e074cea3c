"""An uploaded original is the only copy that the collection has, and goes only when its image is deleted."""

import io
import sqlite3
import time
from contextlib import closing

import pytest

from app.upkeep import indexing
from indexer.catalogue import edits, originals, trash
from indexer.description import Description
from indexer.errors import Conflict
from indexer.maintenance.check import check
from tests.library import picture


def upload(library, number, **description):
    file = io.BytesIO(picture(number))
    content = library.engine.encoder.content(file)
    return edits.add(library.collection, file, "upload.jpg", content, Description(**description))[0]


def copy_catalogue(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


@pytest.fixture
def unknown_original(library):
    """Picture 1 is in the folder. It was uploaded too, and then an older catalogue was put back."""
    library.fill("a.jpg", "b.jpg")
    catalogue, backup = library.collection.catalogue.file, library.home / "backup.sqlite"
    copy_catalogue(catalogue, backup)
    original = library.collection.original(upload(library, 1).content)
    copy_catalogue(backup, catalogue)
    return original


def test_starting_and_repairing_keep_an_original_that_the_catalogue_does_not_know(library, unknown_original):
    trash.sweep(library.collection)
    indexing.mend(library.collection)
    assert unknown_original.read_bytes() == picture(1)


def test_edits_of_other_images_with_its_bytes_keep_it_too(library, unknown_original):
    edits.delete(library.collection, library.ids()["b.jpg"])
    upload(library, 2, external_id="taken")
    with pytest.raises(Conflict):
        upload(library, 1, external_id="taken")
    assert unknown_original.read_bytes() == picture(1)


def test_an_erasure_that_was_cut_short_is_finished_at_the_next_start(library, monkeypatch):
    record = upload(library, 3)
    original = library.collection.original(record.content)
    with monkeypatch.context() as killed:
        killed.setattr(originals, "erase_scheduled", lambda collection: None)
        edits.delete(library.collection, record.id)
    assert original.exists()
    trash.sweep(library.collection)
    assert not original.exists()


def test_an_unknown_original_is_reported_and_can_be_adopted(library, unknown_original):
    assert check(library.collection).unknown_originals == [str(unknown_original)]
    assert indexing.adopt_originals(library.collection) == (1, {})
    assert check(library.collection).unknown_originals == []
    assert [it.content for it in library.images().values() if not it.folder] == [unknown_original.name]


def test_an_upload_stays_in_the_trash_for_thirty_days(library, monkeypatch):
    record, now = upload(library, 3), time.time()
    edits.delete(library.collection, record.id, trash=True)
    for days, is_kept in (29.9, True), (30.1, False):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 24 * 3600)
        trash.sweep(library.collection)
        assert library.collection.original(record.content).exists() == is_kept
    library.assert_sound()
