"""Backing up and restoring, by the commands that users run."""

import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, takewhile
from threading import Event
from types import SimpleNamespace

import pytest

from indexer.catalogue import edits
from indexer.catalogue.collection import CATALOGUE, Collection
from indexer.catalogue.folders import forget_folder
from indexer.errors import CollectionError, Unavailable
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING, Filters
from indexer.locks import locked
from indexer.maintenance.backup import EARLIER_STATES, back_up, restore
from indexer.maintenance.check import check
from indexer.maintenance.repair import repair
from tests.app.http.calls import TOKEN, bearer, body, upload
from tests.indexer.catalogue.test_edits import upload as add
from tests.library import picture
from tests.running import lookalike, lookalike_json, serving

TABLES = "folders", "contents", "frames", "encodings", "thumbnails", "files", "facts", "tags", "changes"


def rows(root, tables=TABLES):
    with closing(sqlite3.connect(root / CATALOGUE)) as connection:
        return {table: connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


def images(root):
    return filtered.page(Collection(root).catalogue, EVERYTHING, -1)


def test_a_second_backup_copies_only_what_is_new_and_equals_the_collection(library):
    ids, backup = library.fill("a.jpg", "b.jpg", "c.jpg"), library.home / "backup"
    add(library, 4, external_id="first")
    back_up(library.collection, backup)
    untouched = {it: it.stat().st_ino for it in [backup / CATALOGUE, *backup.glob("originals/*/*")]}

    library.correct(ids["a.jpg"], tags=("new",), metadata={"size": "2"})
    edits.delete(library.collection, ids["b.jpg"])
    add(library, 5)
    assert back_up(library.collection, backup).files == 1
    library.put("c.jpg", 6)
    library.index(library.folder, labels="none")
    back_up(library.collection, backup)

    assert rows(backup) == rows(library.root)
    assert {it: it.stat().st_ino for it in untouched} == untouched
    assert check(Collection(backup)).problems == []
    assert filtered.count(Collection(backup).catalogue, Filters(keywords="new")) == 1


def test_backups_made_while_a_server_writes_are_whole_and_a_clean_stop_leaves_no_log(
    album_collection, tmp_path
):
    stop = Event()
    with serving("--collection", album_collection, "--token", TOKEN) as client, ThreadPoolExecutor() as pool:

        def churn():
            for number in takewhile(lambda _: not stop.is_set(), count()):
                file = upload(picture(0) + b"%d" % number)
                added = body(client.post("/api/images", files=file, headers=bearer()), 201)
                if number % 2:
                    client.delete(f"/api/images/{added['id']}", headers=bearer())
            return number

        writing = pool.submit(churn)
        try:
            for _ in range(3):
                lookalike("backup", tmp_path / "backup", "--collection", album_collection)
                assert lookalike_json("check", "--collection", tmp_path / "backup")["problems"] == []
        finally:
            stop.set()
        assert writing.result() > 2
        refused = lookalike("restore", tmp_path / "backup", "--collection", album_collection, check=False)
        assert "Stop the server" in refused.stderr
    assert not list(tmp_path.glob("*/lookalike.sqlite-*"))


def test_restoring_over_a_damaged_catalogue_deletes_nothing(library, tmp_path):
    library.fill("a.jpg", "b.jpg")
    add(library, 4)
    back_up(library.collection, tmp_path / "backup")
    before, later = images(library.root), add(library, 5)
    root = shutil.copytree(library.root, tmp_path / "killed")  # with its log, as a kill leaves it
    (root / CATALOGUE).write_bytes(b"damaged")
    next(root.glob(f"originals/*/{before[-1].content}")).write_bytes(b"rotten")

    printed = lookalike("restore", tmp_path / "backup", "--collection", root).stdout
    assert "1 original, which `lookalike check --adopt` adds" in printed
    assert (images(root), check(Collection(root)).problems) == (before, [])
    assert Collection(root).original(later.content).read_bytes() == picture(5)
    assert [it.read_bytes() for it in root.glob(f"replaced-*/{CATALOGUE}")] == [b"damaged"]


def test_only_this_collections_untouched_backup_is_ever_written_to(library, tmp_path):
    library.fill("a.jpg")
    backup, other = tmp_path / "backup", tmp_path / "other"
    back_up(library.collection, backup)
    restore(backup, other)
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents" / "letter.txt").touch()
    for source, target, cause in [
        (backup, library.root, "no backup of this one"),
        (library.root, other, "no backup of this one"),
        (library.root, library.folder / "backup", "never written to"),
        (library.root, library.root / "backup", "apart"),
        (library.root, tmp_path / "documents", "other files"),
    ]:
        with pytest.raises(CollectionError, match=cause):
            back_up(Collection(source), target)
    edits.delete(Collection(backup), images(backup)[0].id)
    with pytest.raises(CollectionError, match="has been changed"):
        back_up(library.collection, backup)


def test_a_read_only_collection_is_searched_checked_exported_and_restored(album, small_disk, tmp_path):
    root = small_disk / "backup"
    lookalike("backup", root, "--collection", album.collection)
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    found = lookalike_json("search", album.folder / "china" / "0.jpg", "--collection", root)
    assert found["results"][0]["path"] == "china/0.jpg"
    assert lookalike_json("check", "--collection", root)["problems"] == []
    assert "18 rows" in lookalike("export", tmp_path / "export", "--collection", root).stdout
    assert "read-only" in lookalike("index", "--collection", root, check=False).stderr
    lookalike("restore", root, "--collection", tmp_path / "restored")
    assert images(tmp_path / "restored") == images(album.collection)


def test_a_write_and_its_checkpoint_wait_for_every_other_process(library):
    catalogue = library.collection.catalogue
    with (
        locked(library.root / ".write.lock"),
        pytest.raises(Unavailable, match="locked"),
        catalogue.writing(0.05),
    ):
        pytest.fail("it wrote")


def test_a_damaged_upload_is_reported_and_mended_from_whichever_side_is_sound(library, tmp_path):
    content, backup = add(library, 4).content, tmp_path / "backup"
    ours, theirs = library.collection.original(content), backup / "originals" / content[:2] / content
    ours.write_bytes(b"rotten")
    assert back_up(library.collection, backup).lost_originals == [content]
    refused = lookalike("restore", backup, "--collection", tmp_path / "restored", check=False)
    assert (refused.returncode, "damaged: 1 uploaded original" in refused.stderr) == (1, True)

    ours.write_bytes(picture(4))
    assert (back_up(library.collection, backup).lost_originals, theirs.read_bytes()) == ([], picture(4))
    for harm in lambda: ours.write_bytes(b"rotten"), ours.unlink:
        harm()
        assert back_up(library.collection, backup).mended_originals == 1
        assert ours.read_bytes() == theirs.read_bytes() == picture(4)


def test_a_restore_is_undone_by_restoring_what_it_replaced(library, tmp_path):
    ids = library.fill("a.jpg")
    back_up(library.collection, tmp_path / "backup")
    library.correct(ids["a.jpg"], label="later")
    add(library, 5)
    library.index()
    root, later = shutil.copytree(library.root, tmp_path / "copy"), images(library.root)

    replaced = restore(tmp_path / "backup", root).previous
    assert len(images(root)) == 1
    lookalike("restore", replaced, env={"XDG_DATA_HOME": str(tmp_path / "data")})
    assert (images(root), check(Collection(root)).problems) == (later, [])


def test_another_collections_backup_replaces_this_one_only_when_asked(library, album, tmp_path):
    album_collection = shutil.copytree(album.collection, tmp_path / "album")
    library.fill("a.jpg")
    back_up(library.collection, tmp_path / "backup")
    before = images(album_collection)
    with pytest.raises(CollectionError, match=r"another collection.*--replace"):
        restore(tmp_path / "backup", album_collection)
    assert images(album_collection) == before
    replaced = restore(tmp_path / "backup", album_collection, replace=True).previous
    assert images(album_collection) == images(library.root)
    restore(replaced, album_collection)
    assert (images(album_collection), check(Collection(album_collection)).problems) == (before, [])


@pytest.mark.parametrize("has_links", [True, False])
def test_a_backup_keeps_its_last_states(library, tmp_path, monkeypatch, has_links):
    def no_link(*_):
        raise PermissionError

    ids, backup, states = library.fill("a.jpg", "b.jpg"), tmp_path / "backup", []
    add(library, 4)
    if not has_links:  # as on exFAT
        monkeypatch.setattr("indexer.maintenance.copying.os", SimpleNamespace(link=no_link))
    for number in range(EARLIER_STATES + 2):
        library.correct(ids["a.jpg"], label=f"label {number}")
        back_up(library.collection, backup)
        states.append(images(library.root))
    forget_folder(library.collection.catalogue, library.folder)
    earlier = back_up(library.collection, backup).previous
    assert back_up(library.collection, backup).previous is None

    assert [images(it) for it in sorted(backup.glob("earlier-*"))] == states[-EARLIER_STATES:]
    assert restore(earlier, tmp_path / "restored").lost_originals == []
    assert images(tmp_path / "restored") == states[-1]
    assert check(Collection(tmp_path / "restored")).problems == []


def test_tables_that_the_code_does_not_name_are_backed_up_and_checked(library, tmp_path):
    library.fill("a.jpg", "b.jpg")
    catalogue, backup = library.collection.catalogue, tmp_path / "backup"
    tables = "tags_seen", "notes", "loose", "found"
    catalogue.execute("CREATE TABLE tags_seen (note INTEGER REFERENCES notes ON DELETE CASCADE, tag TEXT)")
    catalogue.execute("CREATE TABLE notes (frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE, x)")
    catalogue.execute("CREATE TABLE loose (x)")
    catalogue.execute("CREATE VIRTUAL TABLE found USING fts5 (x)")
    for text in "first", "second":
        catalogue.execute("REPLACE INTO notes SELECT id, ? FROM frames", [text])
        catalogue.execute("INSERT INTO tags_seen SELECT frame, NULL FROM notes")
        catalogue.execute("INSERT INTO loose VALUES ('twice')")
        catalogue.execute("REPLACE INTO found (rowid, x) VALUES (1, ?)", [text])
        back_up(library.collection, backup)
        assert rows(backup, tables) == rows(library.root, tables)
    assert Collection(backup).catalogue.value("SELECT rowid FROM found('second')") == 1

    with closing(sqlite3.connect(library.root / CATALOGUE)) as other, other:
        other.execute("INSERT INTO notes VALUES (99, 'of no frame')")
    assert ["table notes" in it for it in check(library.collection).problems] == [True]
    repair(library.collection)
    assert rows(backup, tables) == rows(library.root, tables)
    catalogue.execute("DROP TABLE rejections")
    assert "no table rejections" in check(library.collection).problems[0]
