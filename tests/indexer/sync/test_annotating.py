"""What files and their sidecars say follows the disk, and never costs an encoding."""

import pytest

from indexer.annotations import Annotations
from indexer.annotations.xmp_writer import to_xmp
from tests.library import counts


def sidecar(*tags):
    return to_xmp(Annotations(tags=tags))


def tags(library):
    return {path: record.tags for path, record in library.images().items()}


def test_a_sidecar_that_comes_changes_and_goes_is_followed(library):
    library.fill("a.jpg", "b.jpg")
    for expected in ["one"], ["two"], []:
        file = library.put("a.xmp", sidecar(*expected))
        if not expected:
            file.unlink()
        assert counts(library.index(before=pytest.fail)) == {"changed": 1, "unchanged": 1}
        assert tags(library) == {"a.jpg": expected, "b.jpg": []}
        assert counts(library.index()) == {"unchanged": 2}


def test_a_copy_has_its_own_sidecar_and_a_move_leaves_one_behind(library):
    library.put("a.jpg.xmp", sidecar("first"))
    library.fill("a.jpg")
    library.move("a.jpg", "moved.jpg")
    library.put("copy.jpg", 0)
    library.put("copy.xmp", sidecar("second"))
    library.index(before=pytest.fail)
    assert tags(library) == {"moved.jpg": [], "copy.jpg": ["second"]}


def test_a_correction_outlasts_the_sidecar(library):
    library.put("a.xmp", sidecar("old"))
    library.correct(library.fill("a.jpg")["a.jpg"], tags=("mine",))
    library.put("a.xmp", sidecar("new"))
    library.index()
    assert tags(library) == {"a.jpg": ["mine"]}


def test_a_bad_sidecar_is_named_and_costs_nothing_else(library):
    library.put("a.jpg", 0)
    library.put("a.xmp", "not XMP")
    summary = library.index(library.folder)
    assert ([it.path for it in summary.unread], summary.added) == ([str(library.folder / "a.xmp")], 1)
