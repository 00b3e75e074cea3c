"""A collection and a backup that release 0.2.0 wrote open whole. `format_2/make.py` says how they were used."""

import io
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from app.answers.derivations import DERIVATIONS, refresh
from app.answers.engine import Engine
from app.retrieval.search import SearchOptions
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import stale
from indexer.catalogue.migrations import FORMAT_VERSION
from indexer.indexes import picture_index
from indexer.maintenance.backup import back_up, restore
from indexer.maintenance.check import check
from indexer.passes.siglip import index as text_index
from indexer.passes.siglip import parts
from tests.indexer.catalogue.format_2.make import ROUTES, TOKEN, fill
from tests.indexer.catalogue.test_migrations import KILLED_AT_THE_END, layout, read
from tests.library import picture
from tests.running import lookalike, lookalike_json, serving

KEPT = (
    "SELECT id, path, content, state, deleted_at, label, external_id, tags, lat, corrected FROM files",
    "SELECT frame, vector FROM text_vectors",
    "SELECT frame, features, patches, keypoints FROM encodings",
    "SELECT file, content, keeper FROM copy_choices",
)


@pytest.fixture
def old(tmp_path, blank_collection):
    """Its folder is not there."""
    with tarfile.open(Path(__file__).with_name("format_2") / "hybrid.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    root, backup = tmp_path / "collection", tmp_path / "backup"
    for each in root, backup:
        shutil.copytree(blank_collection / "model", each / "model", dirs_exist_ok=True)
    return SimpleNamespace(root=root, backup=backup, **json.loads((tmp_path / "said.json").read_text()))


def kept(root):
    return [read(root, f"{sql} ORDER BY 1") for sql in KEPT]


def as_then(now, then):
    """An answer of today, without the fields that the release's lacked."""
    if isinstance(then, dict):
        return {key: as_then(now[key], value) for key, value in then.items()}
    return [as_then(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


def test_every_row_is_kept_in_the_layout_of_a_new_one_even_after_a_kill(old, blank_collection):
    before = kept(old.root)
    assert all(before)
    assert subprocess.run([sys.executable, "-c", KILLED_AT_THE_END, old.root]).returncode == 9
    assert read(old.root, "PRAGMA user_version") == [(2,)]
    assert check(Collection(old.root)).problems == []
    assert (kept(old.root), layout(old.root)) == (before, layout(blank_collection))


def test_every_files_dates_and_tags_are_due_to_be_read_again(old):
    stamps = "SELECT DISTINCT sidecars FROM files WHERE state = 'present'"
    assert read(old.root, stamps) != [(None,)]
    Collection(old.root)
    assert read(old.root, stamps) == [(None,)]


def test_a_large_one_is_searched_in_its_old_indexes_until_a_rebuild_gives_it_new_ones(old, monkeypatch):
    monkeypatch.setattr(picture_index, "SHORT_FROM", 1)
    for module in parts, text_index:
        monkeypatch.setattr(module, "DIVIDED_FROM", 1)
    engine = Engine(Collection(old.root))

    def forms_and_first_result():
        snapshot = engine.reader.snapshot()
        [found] = engine.search(
            engine.read(io.BytesIO(picture(2))), SearchOptions(k=1, mode="instance")
        ).results
        [segment], [part] = snapshot.segments, snapshot.piece(text_index.TEXT).parts
        return segment.words.is_short, part.is_divided, found.path, found.verified

    assert forms_and_first_result() == (False, False, "pets/2.jpg", True)
    assert {"segments", "text"} <= stale(engine.collection.catalogue, DERIVATIONS).keys()
    refresh(engine.collection)
    assert forms_and_first_result() == (True, True, "pets/2.jpg", True)
    assert check(engine.collection).problems == []


def test_its_backup_is_restored_and_the_restore_undone(old):
    latest, backed_up = kept(old.root), kept(old.backup)
    replaced = restore(old.backup, old.root).previous
    assert read(old.root, "PRAGMA user_version") == [(FORMAT_VERSION,)]
    assert kept(old.root) == backed_up != latest
    assert read(old.backup, "PRAGMA user_version") == [(2,)]
    restore(replaced, old.root)
    assert (kept(old.root), check(Collection(old.root)).problems) == (latest, [])


def test_its_backup_takes_the_next_one_and_keeps_its_earlier_state(old):
    backed_up = kept(old.backup)
    earlier = back_up(Collection(old.root), old.backup).previous
    assert (kept(old.backup), kept(earlier)) == (kept(old.root), backed_up)
    assert check(Collection(old.backup)).problems == []


@pytest.mark.slow
def test_it_answers_as_it_did_and_its_next_index_encodes_nothing(old, tmp_path):
    with serving("--collection", old.root, "--token", TOKEN) as client:
        client.headers["Authorization"] = f"Bearer {TOKEN}"

        def get(route, **parameters):
            return client.get(f"/api/{route}", params=parameters or None).raise_for_status().json()

        for route in "images", "trash":
            assert as_then(get(route), old.answers[route]) == old.answers[route]
        assert get("search", text="a cat")["results"][0]["path"] == "pets/2.jpg"
        assert (
            client.post("/api/classify", files={"file": picture(2)}).json()["predictions"][0]["label"]
            == "cat"
        )

        fill(tmp_path / "photos")
        lookalike("relink", "/photos", tmp_path / "photos", "--collection", old.root)
        summary = lookalike_json("index", "--collection", old.root)
        assert (summary["added"], summary["encoded"], summary["removed"]) == (0, 0, 0)
        for route in ROUTES[2:]:
            assert groups(get(route)) == groups(old.answers[route]) != []
        for name in "pets/deleted.jpg", "trashed.jpg":
            assert client.post(f"/api/images/{old.ids[name]}/restore").json()["path"] == name
        assert client.get(f"/api/images/{old.ids['trashed.jpg']}/file").content == picture(7)


def groups(answer):
    """Each group's paths, the one to keep first."""
    return [[it["path"] for it in group["images"]] for group in answer["groups"]]
