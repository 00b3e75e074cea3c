"""A folder that is up to date is only walked through, and yet nothing goes unnoticed."""

import os
from dataclasses import asdict

import pytest

from app.cli.summary import Summary
from app.upkeep.indexing import IndexRequest, preview
from indexer.catalogue import edits, trash
from tests.library import counts

MANIFEST = "path,label,lat,lon\na.jpg,cat,1,\nnowhere.jpg,dog,,\n"
XMP = "<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"


def is_cached(library):
    return [bool(it.cached) for it in preview(IndexRequest(library.root)).sources] == [True]


@pytest.fixture
def cached(library):
    for path, content in {"manifest.csv": MANIFEST, "a.xmp": XMP, "bad.jpg": "?", "notes.txt": ""}.items():
        library.put(path, content)
    (library.folder / "broken.jpg").symlink_to("nowhere")
    edits.delete(library.collection, library.fill("a.jpg", "trip/b.jpg", "c.jpg")["c.jpg"])
    library.index()
    assert is_cached(library)
    return library


def rewrite_unseen(file, old, new):
    """With the same size and time."""
    status = file.stat()
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {
    "nothing": lambda it: None,
    "edit in place": lambda it: it.put("trip/b.jpg", 5),
    "touch": lambda it: os.utime(it.folder / "a.jpg", (5, 5)),
    "new file": lambda it: it.put("trip/d.JPEG", 5),
    "new file without a suffix": lambda it: it.put("d", 5),
    "other file": lambda it: it.put("more.txt", ""),
    "removal": lambda it: (it.folder / "a.jpg").unlink(),
    "renamed subfolder": lambda it: it.move("trip", "journey"),
    "new sidecar": lambda it: it.put("trip/b.jpg.json", "{}"),
    "edited sidecar": lambda it: it.put("a.xmp", XMP),
    "edited manifest": lambda it: rewrite_unseen(it.folder / "manifest.csv", "cat", "cow"),
    "removed manifest": lambda it: (it.folder / "manifest.csv").unlink(),
    "mended file": lambda it: it.put("bad.jpg", 5),
    "deletion": lambda it: edits.delete(it.collection, it.ids()["a.jpg"]),
    "restoring": lambda it: trash.restore(it.collection, trash.page(it.collection.catalogue, 1)[0].id),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_plan_is_that_of_a_full_comparison(change, cached):
    CHANGES[change](cached)
    assert is_cached(cached) == (change == "nothing")
    quick = Summary.of(preview(IndexRequest(cached.root)), None)
    with cached.collection.catalogue.writing():
        cached.collection.catalogue.put("scan_cache", None)
    assert asdict(quick) == asdict(Summary.of(preview(IndexRequest(cached.root)), None))
    cached.index()
    assert is_cached(cached)


def test_new_options_are_followed(cached):
    assert counts(cached.index(labels="none")) == {"changed": 1, "unchanged": 1}


def test_held_removals_are_reported_by_every_run(library):
    library.fill("a.jpg")
    (library.folder / "a.jpg").unlink()
    assert library.index().held_back == library.index().held_back == {str(library.folder): 1}


def test_a_file_that_left_a_cached_folder_is_known_when_it_turns_up_in_another(library):
    ids, other = library.fill("a.jpg", "b.jpg"), library.home / "other"
    other.mkdir()
    (library.folder / "a.jpg").rename(library.home / "a.jpg")
    library.index(library.folder, other)
    (library.home / "a.jpg").rename(other / "a.jpg")
    library.index()
    assert library.ids() == ids
