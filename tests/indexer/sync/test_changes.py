"""What becomes of ids, labels and corrections as a folder changes."""

import io
import os
import shutil

import pytest
from PIL import Image, ImageEnhance, ImageOps

from indexer.catalogue import catalogue, edits, trash
from indexer.catalogue.folders import known_folders
from indexer.errors import CollectionError
from indexer.sync.plan_writer import PlanWriter
from models.location import Location
from tests.library import counts, picture


def test_an_unchanged_or_touched_folder_encodes_nothing(library):
    ids = library.fill("a.jpg", "b.jpg")
    assert counts(library.index()) == {"unchanged": 2}
    os.utime(library.folder / "a.jpg", (5, 5))
    assert counts(library.index()) == {"unchanged": 2}
    assert library.ids() == ids


def test_an_edited_file_keeps_its_id_and_is_found_by_its_new_picture(library):
    ids = library.fill("a.jpg", "b.jpg")
    library.put("a.jpg", 4)
    assert counts(library.index()) == {"changed": 1, "unchanged": 1, "encoded": 1}
    assert library.search(4)[0].id == ids["a.jpg"]
    library.assert_sound()


def test_a_renamed_subfolder_keeps_its_ids_and_its_label_follows(library):
    ids = library.fill("cats/a.jpg", "cats/b.jpg")
    library.correct(ids["cats/b.jpg"], label="lynx")
    library.move("cats", "felines")
    assert counts(library.index()) == {"moved": 2}
    assert {path: (it.id, it.label) for path, it in library.images().items()} == {
        "felines/a.jpg": (ids["cats/a.jpg"], "felines"),
        "felines/b.jpg": (ids["cats/b.jpg"], "lynx"),
    }
    library.assert_sound()


RENAMINGS = {
    "swap": [(0, 9), (1, 0), (9, 1)],
    "chain up": [(3, 4), (2, 3), (1, 2), (0, 1)],
    "chain down": [(0, 9), (1, 0), (2, 1), (3, 2)],
    "ring": [(3, 9), (2, 3), (1, 2), (0, 1), (9, 0)],
}


@pytest.mark.parametrize("stop_after", [None, 1, 2])
@pytest.mark.parametrize("renaming", RENAMINGS)
def test_ids_follow_renumbered_files_wherever_a_run_is_cut_short(renaming, stop_after, library, monkeypatch):
    ids = library.fill("0.jpg", "1.jpg", "2.jpg", "3.jpg")
    for old, new in RENAMINGS[renaming]:
        library.move(f"{old}.jpg", f"{new}.jpg")
        ids[f"{new}.jpg"] = ids.pop(f"{old}.jpg")
    if stop_after:
        with monkeypatch.context() as patch:
            settle, turns = PlanWriter._place, iter(range(stop_after))

            def settle_then_stop(*arguments):
                settle(*arguments)
                if next(turns, None) is None:
                    raise KeyboardInterrupt

            patch.setattr(PlanWriter, "_place", settle_then_stop)
            patch.setattr(catalogue, "TURN_S", 0)
            patch.setattr(catalogue, "PAUSE_S", 0)
            try:
                library.index()
            except KeyboardInterrupt:
                assert len(library.ids()) >= 3
    assert library.index().encoded == 0
    assert library.ids() == ids
    library.assert_sound()


def test_a_new_file_in_a_moved_files_place_is_another_image(library):
    ids = library.fill("a.jpg")
    library.move("a.jpg", "z.jpg")
    library.put("a.jpg", 1)
    assert counts(library.index()) == {"added": 1, "moved": 1, "encoded": 1}
    assert library.ids()["z.jpg"] == ids["a.jpg"] != library.ids()["a.jpg"]


def test_a_file_moved_over_another_removes_that_one(library):
    ids = library.fill("a.jpg", "b.jpg")
    library.move("a.jpg", "b.jpg")
    assert counts(library.index()) == {"moved": 1, "removed": 1}
    assert library.ids() == {"b.jpg": ids["a.jpg"]}
    library.assert_sound()


def test_copies_are_encoded_once_and_keep_their_own_ids_when_moved(library):
    for name in "abc":
        library.put(f"old/{name}.jpg", 0)
    assert counts(library.index(library.folder)) == {"added": 3, "encoded": 1}
    ids = library.ids()
    library.move("old", "new")
    library.put("d.jpg", 0)
    assert counts(library.index()) == {"added": 1, "moved": 3}
    assert [library.ids()[f"new/{name}.jpg"] for name in "abc"] == [ids[f"old/{name}.jpg"] for name in "abc"]


def test_copies_never_get_the_picture_of_one_that_changed_meanwhile(library):
    library.put("a.jpg", 0), library.put("b.jpg", 0)
    library.index(library.folder, before=lambda job: library.put("a.jpg", 1))
    library.index()
    assert [library.search(number)[0].path for number in (0, 1)] == ["b.jpg", "a.jpg"]


def test_a_renamed_folder_is_followed_and_leaves_nothing_behind(library):
    library.put("bad.jpg", b"no picture")
    ids = library.fill("a.jpg", "b.jpg", "secret.jpg")
    edits.delete(library.collection, ids.pop("secret.jpg"))
    renamed = library.folder.rename(library.home / "renamed")
    assert counts(library.index(renamed)) == {"moved": 2}
    assert library.ids() == ids
    assert list(known_folders(library.collection.catalogue)) == [renamed]
    library.assert_sound()


@pytest.mark.parametrize("both", [True, False])
def test_a_file_moved_between_folders_keeps_its_id(both, library):
    ids = library.fill("a.jpg", "b.jpg")
    (other := library.home / "other").mkdir()
    library.index(other)
    (library.folder / "a.jpg").rename(other / "c.jpg")
    summary = library.index() if both else library.index(other)
    assert (summary.moved, summary.encoded, summary.removed) == (1, 0, 0)
    assert (library.images()["c.jpg"].id, library.images()["c.jpg"].folder) == (ids["a.jpg"], other)


@pytest.mark.parametrize("returns_as", ["a.jpg", "elsewhere/c.jpg"])
def test_a_file_that_returns_has_its_id_and_corrections(returns_as, library):
    ids = library.fill("a.jpg", "b.jpg")
    library.correct(ids["a.jpg"], label="mine", location=Location(1, 2), external_id="007")
    (library.folder / "a.jpg").unlink()
    assert counts(library.index()) == {"removed": 1, "unchanged": 1}
    assert [result.path for result in library.search(0)] == ["b.jpg"]
    library.assert_sound()
    library.put(returns_as, 0)
    library.index()
    back = library.images()[returns_as]
    assert (back.id, back.label, back.location, back.external_id) == (
        ids["a.jpg"],
        "mine",
        Location(1, 2),
        "007",
    )


def test_another_picture_under_a_removed_files_name_inherits_nothing(library):
    ids = library.fill("a.jpg", "b.jpg")
    library.correct(ids["a.jpg"], label="mine")
    (library.folder / "a.jpg").unlink()
    library.index()
    library.put("a.jpg", 5)
    library.index()
    assert library.images()["a.jpg"].label is None


def edited(number, edit=lambda it: ImageEnhance.Brightness(it).enhance(1.15)):
    file = io.BytesIO()
    edit(Image.open(io.BytesIO(picture(number)))).save(file, "JPEG", quality=85)
    return file.getvalue()


def test_a_deleted_image_stays_deleted_when_its_file_is_moved_or_edited(library):
    ids = library.fill("cats/a.jpg", "b.jpg")
    edits.delete(library.collection, ids["cats/a.jpg"])
    for change in (
        lambda: None,
        lambda: library.move("cats", "pets"),
        lambda: library.put("pets/a.jpg", edited(0)),
        lambda: (library.move("pets/a.jpg", "z.jpg"), library.put("z.jpg", edited(0, ImageOps.mirror))),
    ):
        change()
        assert library.index().passed_over == {"deleted from the collection": 1}
        assert library.ids() == {"b.jpg": ids["b.jpg"]}
    assert trash.restore(library.collection, ids["cats/a.jpg"]).path == "z.jpg"
    library.assert_sound()


@pytest.mark.parametrize("number", [1, 3], ids=["a copy of another image", "an unknown photo"])
def test_a_different_photo_at_a_deleted_image_s_path_is_a_new_image(library, number):
    ids = library.fill("a.jpg", "b.jpg")
    library.correct(ids["a.jpg"], label="old")
    edits.delete(library.collection, ids["a.jpg"])
    library.put("a.jpg", number)
    assert library.index().added == 1
    new = library.images()["a.jpg"]
    assert new.id not in ids.values()
    assert new.label is None
    library.assert_sound()


@pytest.mark.parametrize(
    "edit",
    [ImageOps.grayscale, ImageOps.mirror, lambda it: ImageOps.crop(it, 12)],
    ids=["grey", "mirror", "crop"],
)
def test_a_file_that_is_renamed_and_edited_keeps_its_id(library, edit):
    ids = library.fill("a.jpg", "b.jpg", "c.jpg")
    library.correct(ids["a.jpg"], label="mine")
    (library.folder / "a.jpg").unlink(), (library.folder / "c.jpg").unlink()
    library.put("best/a-final.jpg", edited(0, edit)), library.put("stranger.jpg", 4)
    assert counts(library.index()) == {"added": 1, "changed": 1, "removed": 1, "unchanged": 1, "encoded": 2}
    images = library.images()
    assert (images["best/a-final.jpg"].id, images["best/a-final.jpg"].label) == (ids["a.jpg"], "mine")
    assert images["stranger.jpg"].id not in ids.values()
    library.assert_sound()


def test_a_renamed_and_edited_file_is_known_after_a_run_that_was_stopped(library):
    ids = library.fill("a.jpg", "b.jpg")
    library.move("a.jpg", "z.jpg"), library.put("z.jpg", edited(0))

    def stop(job):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.index(before=stop)
    library.index()
    assert library.ids()["z.jpg"] == ids["a.jpg"]


def test_a_deletion_and_a_correction_made_during_a_run_outlast_it(library):
    ids = library.fill("a.jpg", "b.jpg")
    library.put("a.jpg", 2), library.put("b.jpg", 3)

    def meanwhile(job):
        if job.file.name == "a.jpg":
            edits.delete(library.collection, ids["a.jpg"])
            library.correct(ids["b.jpg"], label="mine")

    library.index(before=meanwhile)
    assert {path: it.label for path, it in library.images().items()} == {"b.jpg": "mine"}
    library.assert_sound()


def test_a_changed_manifest_encodes_nothing_and_keeps_the_corrections_of_other_cells(library):
    library.put("manifest.csv", "path,label,lat,lon,by\na.jpg,cat,1,2,x\nb.jpg,dog,,,\n")
    ids = library.fill("a.jpg", "b.jpg")
    library.correct(ids["b.jpg"], label="wolf")
    library.put("manifest.csv", "path,label,by\na.jpg,lion,y\nb.jpg,dog,z\nnone.jpg,,\n")
    summary = library.index()
    assert counts(summary) == {"changed": 2}
    assert [(row.row, row.path) for row in summary.unmatched_rows] == [(4, "none.jpg")]
    assert [(it.label, it.location, it.metadata) for it in library.images().values()] == [
        ("lion", None, {"by": "y"}),
        ("wolf", None, {"by": "z"}),
    ]


@pytest.mark.parametrize("swapped", ["keys", "files"])
def test_keys_may_be_swapped(swapped, library):
    library.put("manifest.csv", "path,external_id\na.jpg,A\nb.jpg,B\n")
    library.fill("a.jpg", "b.jpg")
    if swapped == "keys":
        library.put("manifest.csv", "path,external_id\na.jpg,B\nb.jpg,A\n")
    else:
        library.put("a.jpg", 1), library.put("b.jpg", 0)
    assert library.index().keys_in_use == []
    assert [edits.find(library.collection, key).id for key in "AB"] == [2, 1]


def test_a_key_that_another_image_has_is_reported_and_given_once_it_is_free(library):
    library.correct(library.fill("a.jpg")["a.jpg"], external_id="K")
    library.put("b.jpg", 1), library.put("manifest.csv", "path,label,external_id\nb.jpg,cat,K\n")
    assert library.index().keys_in_use == ["K"]
    assert [(it.external_id, it.label) for it in library.images().values()] == [("K", None), (None, "cat")]
    library.correct(library.ids()["a.jpg"], external_id=None)
    assert library.index().keys_in_use == []
    assert library.images()["b.jpg"].external_id == "K"


def test_a_folders_options_are_remembered(library):
    library.put("cats/a.jpg", 0), library.put("drafts/b.jpg", 1)
    library.index(library.folder, labels="none", exclude=["drafts"])
    assert library.index().passed_over == {"excluded": 1}
    assert {path: it.label for path, it in library.images().items()} == {"cats/a.jpg": None}


def test_a_manifest_cannot_be_given_to_several_folders_at_once(library):
    library.fill("a.jpg")
    shutil.copytree(library.folder, library.home / "other")
    library.index(library.home / "other")
    with pytest.raises(CollectionError, match="one folder"):
        library.index(manifest=str(library.put("list.csv", "path\n")))


def test_a_part_of_an_indexed_folder_is_refused_and_an_indexed_part_is_not_taken_twice(library):
    library.put("inner/a.jpg", 0), library.put("other/b.jpg", 1)
    library.index(library.folder / "inner")
    library.index(library.folder)
    assert sorted(library.images()) == ["a.jpg", "other/b.jpg"]
    with pytest.raises(CollectionError, match="is part of"):
        library.index(library.folder / "other")
