import io
import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from indexer.catalogue import edits
from indexer.catalogue.collection import CATALOGUE
from indexer.description import Description
from indexer.encoding.jobs import load_encoder
from indexer.maintenance import export
from tests.library import picture


@pytest.fixture
def stocked(library):
    """Four files in two classes, and an upload."""
    library.fill("cats/a.jpg", "cats/b.jpg", "dogs/c.jpg", "dogs/d.jpg")
    file = io.BytesIO(picture(4))
    edits.add(
        library.collection,
        file,
        "up.jpg",
        load_encoder(library.collection.model).content(file),
        Description(),
    )
    return library


def flip(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.unlink()  # it may be a link to a file that other tests share
    file.write_bytes(data)


def sql(statement):
    return lambda library: library.collection.catalogue.execute(statement)


MENDABLE = {
    "no indexes": lambda library: shutil.rmtree(library.root / "derived"),
    "a flipped bit": lambda library: flip(next(library.root.glob("derived/segment-*/vectors.faiss"))),
    "no segment": sql(
        "UPDATE state SET value = json_remove(value, '$.segments.names[1]') WHERE key = 'published'"
    ),
    "a cut encoding": sql("UPDATE encodings SET keypoints = x'00' WHERE frame = 1"),
    "an upload's encoding": sql("DELETE FROM encodings WHERE frame = 5"),
    "no thumbnail": sql("DELETE FROM thumbnails WHERE frame = 2"),
    "no frame": sql("DELETE FROM frames WHERE id = 3"),
    "a wrong count": sql("UPDATE state SET value = 99 WHERE key = 'images'"),
}


@pytest.mark.parametrize("damage", MENDABLE)
def test_check_finds_damage_and_repair_mends_it(damage, stocked, cli):
    ids = stocked.ids()
    MENDABLE[damage](stocked)
    assert "--repair" in cli("check", fails=True).out
    assert "sound: 5 images" in cli("check", "--repair").out
    assert [stocked.search(number)[0].id for number in range(5)] == list(ids.values())
    assert stocked.engine.classify(stocked.engine.read(io.BytesIO(picture(2)))).predictions[0].label == "dogs"


@pytest.mark.parametrize("pattern", ["model/dino.onnx", "originals/*/*"])
def test_what_only_a_backup_can_mend_is_said_to_be_so(pattern, stocked, cli):
    flip(next(stocked.root.glob(pattern)))
    assert "backup" in cli("check", "--repair", fails=True).out


def test_a_damaged_catalogue_is_reported_and_not_written_to(stocked, cli):
    copy = stocked.home / "copy"
    copy.mkdir()
    with closing(sqlite3.connect(copy / CATALOGUE)) as backup:
        stocked.collection.catalogue.execute("SELECT 1").connection.backup(backup)
        (page,) = backup.execute("SELECT rootpage FROM sqlite_master WHERE name = 'files'").fetchone()
    with (copy / CATALOGUE).open("r+b") as file:
        os.pwrite(file.fileno(), bytes(4096), (page - 1) * 4096)
    before = (copy / CATALOGUE).read_bytes()
    assert "catalogue is damaged" in cli("check", "--collection", copy, fails=True).out
    assert "catalogue is damaged" in cli("check", "--repair", "--collection", copy, fails=True).err
    assert (copy / CATALOGUE).read_bytes() == before


def test_repair_clears_leftovers_and_lets_failed_files_be_tried_again(library, cli):
    bad = library.put("bad.jpg", b"")
    library.fill("a.jpg")
    (library.root / "derived/.draft-1").mkdir()
    (library.folder / "a.jpg").rename(library.home / "a.jpg")
    found = cli("check", "--json")
    assert (found["failed"], found["leftovers"], found["absent"]) == ({str(bad): "The file is empty."}, 1, 1)
    assert cli("check", "--repair", "--json")["leftovers"] == 0
    tried = []
    library.index(before=lambda job: tried.append(job.file))
    assert tried == [bad]


def test_lost_indexes_are_rebuilt_by_index(stocked):
    shutil.rmtree(stocked.root / "derived")
    assert stocked.index().encoded == 0
    stocked.assert_sound()


def test_an_export_is_read_by_pandas_and_numpy_in_one_order(library, cli, monkeypatch):
    monkeypatch.setattr(export, "_BATCH", 2)
    pages = [Image.open(io.BytesIO(picture(number))) for number in (5, 6)]
    pages[0].save(library.folder / "book.tif", save_all=True, append_images=pages[1:])
    library.put("copy.jpg", 0)
    library.put(
        "manifest.csv", 'path,label,lat,lon,external_id,note,depth\na.jpg,café,-1.5,2,007,"x,\ny",-3\n'
    )
    ids = library.fill("a.jpg", "=1+1.jpg")
    library.correct(ids["=1+1.jpg"], label="@SUM(1)", metadata={"=key": "-2+3"})
    cli("export", library.home / "out")

    table = pd.read_csv(library.home / "out/images.csv", dtype={"external_id": str})
    assert list(table.path) == ["'=1+1.jpg", "a.jpg", "copy.jpg", "book.tif", "book.tif"]
    assert list(table.loc[0, ["label", "metadata.=key"]]) == ["'@SUM(1)", "'-2+3"]
    columns = ["label", "lat", "external_id", "metadata.note", "metadata.depth"]
    assert list(table.loc[1, columns]) == ["café", -1.5, "007", "x,\ny", -3]

    vectors, snapshot = np.load(library.home / "out/vectors.npy"), library.engine.reader.snapshot()
    for vector, number in zip(vectors, (1, 0, 0, 5, 6), strict=True):
        probe = library.engine.read(io.BytesIO(picture(number))).probes[0]
        assert vector @ snapshot.embed(probe.appearance().features) == pytest.approx(1, abs=0.01)
    assert "exists already" in cli("export", library.home / "out", fails=True).err


def test_forget_drops_one_folder_and_leaves_its_files(stocked, cli):
    stocked.index(stocked.put(stocked.home / "other/e.jpg", 0).parent)
    assert "Forgot 4 images" in cli("forget", stocked.folder).out
    assert sorted(stocked.images()) == ["e.jpg", "up.jpg"]
    assert cli("info", "--json")["folders"] == [str(stocked.home / "other")]
    assert len(list(stocked.folder.rglob("*.jpg"))) == 4
    stocked.assert_sound()


def test_a_collection_and_its_drive_can_both_move(library, cli):
    library.put("../list.csv", "path,label\na.jpg,cat\n")
    ids = library.fill("a.jpg")
    library.index(manifest=str(library.home / "list.csv"))
    moved = shutil.copytree(library.home, library.home.with_name(f"{library.home.name}-moved"))
    shutil.rmtree(library.folder), (library.home / "list.csv").unlink()
    there = "--collection", moved / "collection"
    cli("relink", library.home, moved, *there)
    summary = cli("index", *there, "--json")
    assert (summary["unchanged"], summary["missing_manifests"]) == (1, [])
    (best,) = cli("search", moved / "photos/a.jpg", *there, "--json")["results"]
    assert (best["id"], best["label"], best["folder"]) == (ids["a.jpg"], "cat", str(moved / "photos"))
