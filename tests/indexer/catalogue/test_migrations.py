"""Collections that a release itself wrote open whole. `format_1/make.py` says how they lived."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from indexer.annotations import Annotations
from indexer.annotations.xmp_writer import to_xmp
from indexer.catalogue.collection import CATALOGUE, Collection
from indexer.catalogue.migrations import FORMAT_VERSION
from indexer.errors import CollectionError
from models.presets.preset import PRESETS
from tests.indexer.catalogue.format_1.make import FILES, MANIFEST, TOKEN
from tests.library import picture
from tests.running import lookalike, lookalike_json, serving

KILLED_AT_THE_END = """
import os, sys, pathlib
from indexer.catalogue import migrations
from indexer.catalogue.collection import Collection
finish = migrations._finish
migrations._finish = lambda connection: (finish(connection), os._exit(9))
Collection(pathlib.Path(sys.argv[1]))
"""


@pytest.fixture(params=["hybrid", "sift"])
def old(request, tmp_path, blank_collection):
    """Its folder is not there."""
    with tarfile.open(Path(__file__).with_name("format_1") / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    root = tmp_path / "collection"
    if request.param == "hybrid":
        shutil.copytree(blank_collection / "model", root / "model", dirs_exist_ok=True)
    return SimpleNamespace(
        root=root, features=request.param, **json.loads((tmp_path / "said.json").read_text())
    )


def read(root, sql):
    with closing(sqlite3.connect(root / CATALOGUE)) as connection:
        return connection.execute(sql).fetchall()


def layout(root):
    made = read(root, "SELECT name, iif(type = 'table', '', sql) FROM sqlite_schema ORDER BY name")
    return [(name, sql, read(root, f"SELECT * FROM pragma_table_xinfo('{name}')")) for name, sql in made]


def test_with_its_photos_offline_it_is_served_as_it_was(old):
    with serving("--collection", old.root, "--token", TOKEN) as client:
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        images = client.get("/api/images").json()["images"]
        assert [{key: it[key] for key in old.images[0]} for it in images] == old.images

        def ask(route, number):
            return client.post(f"/api/{route}", files={"file": picture(number)}).json()

        assert ask("search", 3)["results"][0]["external_id"] == "palace"
        assert ask("classify", 2)["predictions"][0]["label"] == "cat"
        assert ask("geocode", 3)["estimate"]["lat"] == pytest.approx(39.9996)
        assert client.get("/api/images", params={"where": "colour:red"}).json()["total"] == 1
        upload = client.get("/api/external/dahlia").json()["id"]
        assert client.get(f"/api/images/{upload}/file").content == picture(6)
        assert client.post("/api/images", files={"file": picture(8)}).json()["id"] > old.last_id
    assert lookalike_json("check", "--collection", old.root)["problems"] == []


def test_its_next_index_encodes_nothing_again_and_keeps_what_was_corrected_or_deleted(old, tmp_path):
    folder = tmp_path / "photos"
    for number, name in enumerate(FILES):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(picture(number))
    (folder / "manifest.csv").write_text(MANIFEST)
    (folder / "people" / "0.xmp").write_bytes(to_xmp(Annotations("2018-07-14T12:00:00", ("Sally",))))
    lookalike("relink", "/photos", folder, "--collection", old.root)

    summary = lookalike_json("index", "--collection", old.root)
    assert (summary["added"], summary["encoded"], summary["removed"]) == (1, 1, 0)  # the one that returned
    present = read(
        old.root, "SELECT CAST(path AS TEXT), id, label FROM files WHERE state = 'present' AND folder"
    )
    assert {path: id_ for path, id_, _ in present} == {it: old.ids[it] for it in FILES if "deleted" not in it}
    assert {"cat", "coins"} < {label for *_, label in present}
    deleted = old.ids["pets/deleted.jpg"]
    assert lookalike_json("trash", "--restore", deleted, "--collection", old.root)["total"] == 0
    [tagged] = lookalike_json("list", "--tag", "sally", "--collection", old.root)["images"]
    assert (tagged["external_id"], tagged["taken_at"]) == ("sally", "2018-07-14T12:00:00")


def test_it_ends_laid_out_as_a_new_one_with_a_record_of_its_model(old, blank_collection):
    assert Collection(old.root).model.preset == PRESETS[old.features]
    assert layout(old.root) == layout(blank_collection)


def test_a_kill_leaves_the_old_format_whole(old):
    before = layout(old.root), read(old.root, "SELECT * FROM state")
    assert subprocess.run([sys.executable, "-c", KILLED_AT_THE_END, old.root]).returncode == 9
    assert read(old.root, "PRAGMA user_version") == [(1,)]
    assert (layout(old.root), read(old.root, "SELECT * FROM state")) == before
    assert lookalike_json("info", "--collection", old.root)["format_version"] == FORMAT_VERSION


def test_a_newer_format_is_refused_untouched(album_collection):
    read(album_collection, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(CollectionError, match="Upgrade Lookalike"):
        Collection(album_collection)
    assert read(album_collection, "PRAGMA user_version") == [(FORMAT_VERSION + 1,)]
