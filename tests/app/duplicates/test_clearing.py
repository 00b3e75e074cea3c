import io
import json
import os
import shutil
from pathlib import Path

import pytest

from app.duplicates.clearing import move_copies, put_back
from app.duplicates.groups import Options, duplicates
from indexer.catalogue import edits, trash
from indexer.catalogue.collection import Collection
from indexer.catalogue.folders import relink
from indexer.description import Description
from indexer.duplicates import clearing, move_journal
from indexer.errors import CollectionError, Unavailable
from indexer.hashing import file_hash
from models.location import Location
from tests import clearing_kills
from tests.library import InThisProcess, counts, picture
from tests.photos import photo, save
from tests.running import lookalike, lookalike_json
from tests.samples.copies import keywords, sidecar

XMP = "<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"


def files_in(folder):
    return {
        it.relative_to(folder).as_posix(): it.read_bytes() for it in folder.rglob("[!.]*") if it.is_file()
    }


def clear(library, to=None, dry_run=False, **options):
    return move_copies(library.collection, to or library.home / "out", Options(**options), dry_run)


def restore(library, source=None):
    workforce = InThisProcess(1, model=Collection(library.blank).model)
    return put_back(library.collection, source or library.home / "out", workforce=workforce)


@pytest.fixture
def twins(library):
    for path in ("DCIM/a.jpg", "Backup/a.jpg"):
        library.put(path, 0)
        library.put(f"{path}.xmp", XMP)
    library.index(library.folder)
    return library


def test_the_command_moves_copies_with_their_sidecars_and_puts_them_back(twins):
    before, ids, out = files_in(twins.folder), twins.ids(), twins.home / "out"
    line = "duplicates", "--collection", twins.root
    planned = lookalike_json(*line, "--move-to", out, "--dry-run")
    assert (files_in(twins.folder), out.exists()) == (before, False)
    said = lookalike(*line, "--move-to", out).stdout
    assert all(f"{it['source']} → {it['target']}" in said for it in planned["moved"])
    assert sorted(files_in(out)) == ["Backup/a.jpg", "Backup/a.jpg.xmp"]
    assert sorted(files_in(twins.folder)) == ["DCIM/a.jpg", "DCIM/a.jpg.xmp"]
    assert lookalike(*line, "--put-back", out).stdout.endswith("1 image put back.\n")
    assert (files_in(twins.folder), twins.ids(), list(out.iterdir())) == (before, ids, [])


def test_corrections_pass_to_the_kept_file_and_return_with_the_copy(library):
    save(photo("chelsea"), library.folder / "large.jpg")
    save(photo("chelsea").reduce(2), library.folder / "small.jpg")
    save(photo("chelsea").convert("L"), library.folder / "grey.jpg")
    library.index(library.folder)
    library.correct(library.ids()["small.jpg"], label="cat", external_id="key", tags=("small",))
    library.correct(library.ids()["large.jpg"], tags=("large",))

    def described():
        return {path: (it.id, it.label, it.external_id, it.tags) for path, it in library.images().items()}

    before = described()
    assert [it.reason for it in clear(library).left] == ["it is edited"]
    assert described() == {
        "large.jpg": (before["large.jpg"][0], "cat", "key", ["large", "small"]),
        "grey.jpg": before["grey.jpg"],
    }
    library.assert_sound()
    assert counts(library.index()) == {"unchanged": 2}
    restore(library)
    assert described() == before


def test_a_whole_folder_of_copies_goes_without_a_held_removal_and_follows_a_relink(library):
    backup = library.home / "backup"
    for number in range(25):
        library.put(f"{number}.jpg", picture(0) + bytes(number))
    shutil.copytree(library.folder, backup)
    library.index(library.folder, backup)
    assert clear(library, only_identical=True).images == 25
    assert files_in(library.home / "out" / "backup") == files_in(library.folder)
    summary = library.index()
    assert (counts(summary), bool(summary.held_back)) == ({"unchanged": 25}, False)
    relink(library.collection.catalogue, backup, backup.rename(library.home / "renamed"))
    restore(library)
    assert files_in(library.home / "renamed") == files_in(library.folder)


@pytest.mark.parametrize("glob", ["Backup", "backup/*", "/Backup/a.jpg", "photos/Backup"])
def test_prefer_names_the_file_to_keep(twins, glob):
    clear(twins, prefer=[glob])
    assert list(twins.ids()) == ["Backup/a.jpg"]


def test_a_sidecar_that_a_staying_file_shares_stays(library):
    library.put("a.jpg", 0), library.put("a.xmp", XMP)
    library.put("old/b.jpg", 0), library.put("old/b.png", 1), library.put("old/b.xmp", XMP)
    library.index(library.folder, exclude=["*.png"])
    clear(library)
    assert list(files_in(library.home / "out")) == ["old/b.jpg"]


@pytest.mark.parametrize("is_same", [True, False])
def test_a_stacked_file_goes_only_if_the_kept_one_has_it_too(library, data, is_same):
    for place in ("DCIM", "Backup"):
        shutil.copytree(
            data / "reported" / "raw-subfolder", library.folder / place, copy_function=shutil.copyfile
        )
    raw = library.folder / "Backup/RAW/DSC_1.DNG"
    if not is_same:
        changed = bytearray(raw.read_bytes())
        changed[len(changed) // 2] ^= 1
        raw.write_bytes(changed)
    library.index(library.folder)
    assert len(clear(library).refused) == (not is_same)
    assert sorted(files_in(library.home / "out")) == ["Backup/DSC_1.JPG", "Backup/RAW/DSC_1.DNG"] * is_same


@pytest.mark.parametrize("path", ["DCIM/a.jpg", "Backup/a.jpg"])
def test_a_file_that_changed_behind_its_size_and_time_stops_the_move(twins, path):
    file = twins.folder / path
    status = file.stat()
    file.write_bytes(file.read_bytes()[::-1])
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    [refused] = clear(twins).refused
    assert "has changed" in refused.reason
    assert len(files_in(twins.folder)) == 4


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_file_and_a_link_to_it_are_no_copies(library, link):
    real, other = library.put("Backup/a.jpg", 0), library.home / "DCIM"
    other.mkdir()
    link(real, other / "a.jpg")
    library.index(other, library.folder)
    assert (duplicates(library.collection).groups, clear(library).moved) == ([], [])


def test_a_copy_that_is_reached_through_a_link_stays(library):
    library.put("a.jpg", 0)
    (elsewhere := library.home / "elsewhere").mkdir()
    (elsewhere / "a.jpg").write_bytes(picture(0))
    (library.folder / "Backup").symlink_to(elsewhere)
    library.index(library.folder)
    assert "through a link" in clear(library).left[0].reason
    assert (elsewhere / "a.jpg").exists()


def test_an_upload_is_never_moved(twins):
    file = io.BytesIO(picture(0))
    record, _ = edits.add(twins.collection, file, "up.jpg", twins.engine.encoder.content(file), Description())
    clear(twins)
    assert sorted(twins.ids()) == ["DCIM/a.jpg", "up.jpg"]
    assert twins.collection.original(record.content).exists()


@pytest.mark.parametrize("place", ["photos", "photos/spare", "link/spare", "collection/spare"])
def test_the_place_may_not_be_in_an_indexed_folder_or_the_collection(twins, place):
    (twins.home / "link").symlink_to(twins.folder)
    with pytest.raises(CollectionError, match="is within"):
        clear(twins, twins.home / place)


def test_nothing_is_overwritten_either_way(twins):
    obstacle = twins.home / "out/Backup/a.jpg"
    obstacle.parent.mkdir(parents=True)
    obstacle.write_text("another")
    assert "in the way" in clear(twins).refused[0].reason
    assert (len(files_in(twins.folder)), obstacle.read_text()) == (4, "another")
    obstacle.unlink()
    clear(twins)
    newcomer = twins.put("Backup/a.jpg", 1)
    assert "in the way" in restore(twins).refused[0].reason
    assert newcomer.read_bytes() == picture(1)
    newcomer.unlink()
    assert restore(twins).images == 1


def test_a_file_that_a_link_leads_to_stays(twins):
    (twins.folder / "best.jpg").symlink_to(twins.folder / "Backup/a.jpg")
    twins.index()
    assert "best.jpg leads to it" in clear(twins).left[0].reason
    assert (twins.folder / "best.jpg").exists()


def test_a_link_to_outside_does_not_replace_the_only_real_file(library):
    library.put("Backup/a (1).jpg", 0)
    (outside := library.home / "outside.jpg").write_bytes(picture(0))
    (library.folder / "a.jpg").symlink_to(outside)
    library.index(library.folder)
    assert clear(library).moved == []


def test_a_file_that_was_at_the_destination_before_stays_there(twins):
    before, earlier = files_in(twins.folder), twins.home / "out/Backup/a.jpg"
    earlier.parent.mkdir(parents=True)
    earlier.write_bytes(picture(0))
    assert (clear(twins).images, restore(twins).images) == (1, 1)
    assert (files_in(twins.folder), files_in(twins.home / "out")) == (before, {"Backup/a.jpg": picture(0)})


def test_putting_back_names_a_missing_file_and_takes_it_once_it_is_found(twins):
    clear(twins)
    away = (moved := twins.home / "out/Backup/a.jpg").rename(twins.home / "away.jpg")
    assert [(it.file, it.reason) for it in restore(twins).refused] == [(str(moved), "it is missing")]
    moved.parent.mkdir(exist_ok=True)
    away.rename(moved)
    assert (restore(twins).images, len(files_in(twins.folder))) == (1, 4)


@pytest.mark.parametrize("name", ["a.jpg.xmp", "a.xmp", "a.jpg.pp3", "a.aae", "a_01.jpg.xmp", "a.jpg.json"])
def test_a_sidecar_that_was_added_since_the_last_index_is_not_lost(library, name):
    library.put("DCIM/a.jpg", 0), library.put("Backup/a.jpg", 0)
    library.index(library.folder)
    library.put(f"Backup/{name}", sidecar('<crs:Exposure2012 xmlns:crs="urn:crs">+1</crs:Exposure2012>'))
    clear(library)
    assert sorted(files_in(library.folder)) == sorted(["Backup/a.jpg", f"Backup/{name}"])


def test_an_unknown_sidecar_that_both_have_goes_along(twins):
    twins.put("DCIM/a.jpg.pp3", "Exposure=1"), twins.put("Backup/a.jpg.pp3", "Exposure=1")
    clear(twins)
    assert sorted(files_in(twins.home / "out")) == ["Backup/a.jpg", "Backup/a.jpg.pp3", "Backup/a.jpg.xmp"]


@pytest.mark.parametrize("is_cleared", [True, False], ids=["cleared", "deleted from the disk"])
def test_the_kept_file_keeps_its_own_tags_and_gains_the_others(twins, is_cleared):
    twins.put("DCIM/a.jpg.xmp", sidecar(keywords("anna", "wedding")))
    twins.index()
    twins.correct(twins.ids()["Backup/a.jpg"], tags=("fav",))
    if is_cleared:
        clear(twins)
    else:
        (twins.folder / "Backup/a.jpg").unlink()
        twins.index()
    assert [it.tags for it in twins.images().values()] == [["anna", "wedding", "fav"]]


@pytest.mark.parametrize(
    ("field", "values", "words"),
    [
        ("location", [Location(1, 2), Location(3, 4)], "places"),
        ("taken_at", ["2019-01-01T10:00:00", "2020-01-01T10:00:00"], "dates"),
        ("external_id", ["a", "b"], "keys"),
        ("label", ["cat", "dog"], "labels"),
        ("metadata", [{"price": "1"}, {"price": "2"}], "values of price"),
    ],
)
def test_twins_that_disagree_both_stay(twins, field, values, words):
    for image_id, value in zip(twins.ids().values(), values, strict=True):
        twins.correct(image_id, **{field: value})
    moves = clear(twins)
    assert (moves.moved, [it.reason for it in moves.left]) == ([], [f"their {words} differ"])


@pytest.mark.parametrize(
    ("manifest", "moved"), [("path,label\ncat/a.jpg,cat\ndog/a.jpg,dog", 0), ("path,size\ncat/a.jpg,1", 1)]
)
def test_labels_count_if_a_manifest_gave_them(library, manifest, moved):
    library.put("cat/a.jpg", 0), library.put("dog/a.jpg", 0), library.put("manifest.csv", manifest)
    library.index(library.folder)
    assert clear(library).images == moved


def test_a_spare_that_was_deleted_in_the_page_is_cleared_and_returns_to_the_trash(library):
    save(photo("chelsea"), library.folder / "large.jpg")
    save(photo("chelsea").reduce(2), library.folder / "small.jpg")
    library.put("only.jpg", 0)
    library.index(library.folder)
    ids = library.ids()
    library.correct(ids["small.jpg"], tags=("fav",))
    edits.delete_each(library.collection, [ids["small.jpg"], ids["only.jpg"]], trash=True)
    clear(library)
    assert (list(files_in(library.home / "out")), library.images()["large.jpg"].tags) == (
        ["small.jpg"],
        ["fav"],
    )
    library.assert_sound()
    restore(library)
    assert {it.id for it in trash.page(library.collection.catalogue, -1)} == {
        ids["small.jpg"],
        ids["only.jpg"],
    }
    assert [(it.path, it.tags) for it in library.images().values()] == [("large.jpg", [])]


def test_the_command_keeps_a_spare_too_until_that_is_undone(twins):
    twins.put("old/a.jpg", 0)
    twins.index()
    line, spare = (
        ("duplicates", "--collection", twins.root, "--only", "identical"),
        twins.folder / "Backup/a.jpg",
    )
    lookalike(*line, "--keep-too", spare, "--move-to", twins.home / "out")
    assert sorted(twins.ids()) == ["Backup/a.jpg", "DCIM/a.jpg"]
    [group] = lookalike_json(*line, "--undo-choice", spare)["groups"]
    assert [it["spare"] for it in group["images"]] == [False, True]


def test_a_journal_that_0_2_0_wrote_is_put_back(twins):
    """The state is made by hand, as that release left it: the keeper has the copy's tag."""
    written = json.loads(line := Path(__file__).with_name("moves-0.2.0.jsonl").read_text())
    before, ids = files_in(twins.folder), twins.ids()
    assert (ids["Backup/a.jpg"], ids["DCIM/a.jpg"]) == (written["image_id"], written["heir"])
    (out := twins.home / "out").mkdir()
    (twins.folder / "Backup").rename(out / "Backup")
    twins.index()
    twins.correct(ids["DCIM/a.jpg"], tags=("fav",))
    # Another build of libjpeg may give the picture other bytes.
    line = line.replace(written["files"]["Backup/a.jpg"], file_hash(out / "Backup/a.jpg"))
    (out / move_journal.JOURNAL).write_text(line)
    assert restore(twins).images == 1
    assert (files_in(twins.folder), twins.ids(), twins.images()["DCIM/a.jpg"].tags) == (before, ids, [])


def test_a_place_without_a_record_is_refused(twins):
    with pytest.raises(CollectionError, match="no record"):
        restore(twins, twins.folder)


def test_a_move_that_the_catalogue_missed_is_recorded_by_the_next_run(twins, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(clearing.Clearing, "_record", lambda *_: None)
        clear(twins)
    with (twins.home / "out" / move_journal.JOURNAL).open("a") as journal:
        journal.write('\n{"image_id": 7, "fol')
    clear(twins)
    assert list(twins.ids()) == ["DCIM/a.jpg"]


def test_a_full_drive_loses_nothing_and_the_run_goes_on_once_there_is_room(twins, small_disk):
    before, time = files_in(twins.folder), (twins.folder / "Backup/a.jpg").stat().st_mtime_ns
    filler = small_disk / "filler"
    filler.write_bytes(
        bytes(shutil.disk_usage(small_disk).free - 8192)
    )  # room for the journal and the sidecar
    with pytest.raises(Unavailable, match="full"):
        clear(twins, small_disk / "out")
    assert (files_in(twins.folder), len(twins.ids())) == (before, 2)
    filler.unlink()
    assert clear(twins, small_disk / "out").images == 1
    restore(twins, small_disk / "out")
    assert files_in(twins.folder) == before
    assert (twins.folder / "Backup/a.jpg").stat().st_mtime_ns == time


def test_kills_lose_nothing(tmp_path, small_disk):
    assert clearing_kills.run(tmp_path, 4, other_drive=small_disk).total() >= 4
