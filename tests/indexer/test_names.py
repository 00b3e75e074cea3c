"""One folder under several names, on drives that ignore case and number their files in every way."""

import os
import unicodedata

import pytest

from app import default_collection
from app.duplicates.clearing import move_copies
from app.duplicates.groups import Options, duplicates
from app.upkeep import indexing
from indexer.catalogue import edits
from indexer.catalogue.folders import known_folders, relink
from indexer.errors import CollectionError
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.maintenance.backup import back_up
from indexer.names import is_same, true_path
from indexer.scanning.scan import scan
from indexer.scanning.skipping import SECOND_PATHS
from tests.drives import NUMBERINGS, Drive
from tests.library import counts

TRIP = unicodedata.normalize("NFD", "Café")


@pytest.fixture(params=NUMBERINGS)
def drive(request, library, monkeypatch):
    library.folder = library.home / "drive" / "Pictures"
    library.ids_at_first = library.fill("a.jpg", f"{TRIP}/b.jpg")
    return Drive(library.folder.parent, request.param, monkeypatch)


def shown(library, **filters):
    return [it.path for it in filtered.page(library.collection.catalogue, Filters(**filters), -1)]


def index_as_another_folder(library, folder):
    """As version 0.1 did. Returns the second id of b.jpg."""
    catalogue = library.collection.catalogue
    way_down = true_path(folder).relative_to(library.folder)
    prefix = os.fsencode(f"{way_down}/") if way_down.parts else b""
    with catalogue.writing():
        row = catalogue.execute("INSERT INTO folders (path, options) VALUES (?, '{}')", [os.fsencode(folder)])
        catalogue.execute(
            """INSERT INTO files (folder, path, size, mtime_ns, content, state, given, sidecars)
               SELECT ?, substr(path, ?), size, mtime_ns, content, state, given, sidecars FROM files
               WHERE substr(path, 1, ?) = ?""",
            [row.lastrowid, len(prefix) + 1, len(prefix), prefix],
        )
    return max(it.id for it in filtered.page(catalogue, Filters(), -1) if it.path.endswith("b.jpg"))


def test_another_spelling_is_the_same_folder(library, drive):
    assert counts(library.index(drive.root / "pictures", drive.root / "PICTURES")) == {"unchanged": 2}
    assert default_collection.own_collection(drive.root / "pictures") == default_collection.own_collection(
        library.folder
    )
    with pytest.raises(CollectionError, match="is part of"):
        library.index(drive.root / "pictures" / "café")
    with pytest.raises(CollectionError, match="lies inside"):
        back_up(library.collection, drive.root / "pictures" / "backup")
    assert indexing.forget(library.collection, drive.root / "pictures") == 2


def test_a_folder_is_kept_as_its_drive_spells_it(library, drive):
    (drive.root / "Moved").mkdir()
    (library.folder).rename(drive.root / "Moved" / "Pictures")
    relink(library.collection.catalogue, library.folder, drive.root / "moved" / "pictures")
    assert list(known_folders(library.collection.catalogue)) == [drive.root / "Moved" / "Pictures"]
    assert relink(library.collection.catalogue, drive.root / "MOVED", drive.root / "moved")


def test_a_folder_renamed_by_case_alone_is_still_left_to_itself(library, drive):
    os.replace(library.folder, drive.root / "pictures")  # noqa: PTH105
    assert counts(library.index(drive.root)) == {}
    assert counts(library.index(drive.root / "pictures")) == {"unchanged": 2}


@pytest.mark.parametrize("typed", ["{}/pictures/café", "{}/Pictures/CAFÉ", "café"])
def test_the_folder_filter_takes_any_spelling(typed, library, drive):
    assert shown(library, folder=typed.format(drive.root)) == [f"{TRIP}/b.jpg"]


def test_where_case_matters_two_spellings_are_two_folders(library):
    library.fill("Trip/a.jpg")
    if (library.folder / "trip").exists():
        pytest.skip("this drive ignores case")
    assert shown(library, folder="trip") == shown(library, folder=str(library.home / "PHOTOS")) == []
    library.folder = library.home / "PHOTOS"
    library.put("Trip/a.jpg", 0)
    assert counts(library.index(library.folder)) == {"added": 1}
    assert not is_same(library.folder, library.home / "photos")
    assert duplicates(library.collection).total == 1


@pytest.mark.parametrize("second", ["pictures", "pictures/café"])
def test_a_collection_that_holds_two_spellings_is_mended(second, library, drive):
    library.correct(index_as_another_folder(library, drive.root / second), label="lynx", external_id="7")
    assert duplicates(library.collection, options=Options(only_identical=True)).total == 0
    summary = library.index()
    assert (summary.added, summary.removed, summary.encoded, summary.held_back) == (0, 0, 0, {})
    images = filtered.page(library.collection.catalogue, Filters(), -1)
    assert sorted(it.id for it in images) == sorted(library.ids_at_first.values())
    assert [it.path[-5:] for it in images if (it.label, it.external_id) == ("lynx", "7")] == ["b.jpg"]
    library.assert_sound()


def test_a_photo_whose_double_was_deleted_is_still_shown(library, drive):
    index_as_another_folder(library, drive.root / "pictures")
    edits.delete(library.collection, library.ids_at_first["a.jpg"])
    assert counts(library.index()) == {"unchanged": 2}


def test_links_are_second_paths_and_true_copies_are_not(library, drive):
    original = library.folder / "a.jpg"
    copy = library.put("copy.jpg", 0)
    os.utime(copy, ns=(0, original.stat().st_mtime_ns))
    (library.folder / "0.jpg").symlink_to("a.jpg")
    (library.folder / TRIP / "loop").symlink_to("..")
    listing = scan(drive.root / "pictures")
    assert [it.path for it in listing.entries] == [f"{TRIP}/b.jpg", "a.jpg", "copy.jpg"]
    assert listing.passed_over == {SECOND_PATHS: 2}


@pytest.mark.parametrize("drive", ["ntfs"], indirect=True)
def test_a_hard_link_is_known_where_a_listing_has_no_inodes(library, drive):
    (library.folder / "z.jpg").hardlink_to(library.folder / "a.jpg")
    assert scan(library.folder).passed_over == {SECOND_PATHS: 1}


def test_true_copies_are_moved_but_never_into_their_folder(library, drive):
    library.put("a copy.jpg", 0)
    library.index()
    with pytest.raises(CollectionError, match="within an indexed folder"):
        move_copies(library.collection, drive.root / "pictures" / "out", Options(), False)
    outcome = move_copies(library.collection, drive.root / "out", Options(), False)
    assert [it.target for it in outcome.moved] == [str(drive.root / "out" / "a copy.jpg")]


@pytest.mark.parametrize("drive", ["apfs", "zeros"], indirect=True)
class TestAShareThatIsMountedTwice:
    @pytest.fixture
    def again(self, library, drive):
        drive.mounts[drive.root / "again"] = library.folder
        return drive.root / "again"

    def test_no_file_leaves_as_a_copy_of_itself(self, library, drive, again):
        library.index(again)
        outcome = move_copies(library.collection, drive.root / "out", Options(), False)
        assert (outcome.moved, len(outcome.refused)) == ([], 2)
        assert counts(library.index()) == {"unchanged": 4}

    def test_no_file_is_moved_onto_itself(self, library, again):
        copy = library.put("a copy.jpg", 0)
        library.index()
        outcome = move_copies(library.collection, again, Options(), False)
        assert copy.exists()
        assert "the very same file" in outcome.refused[0].reason
