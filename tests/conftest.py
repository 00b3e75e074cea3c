from indexer.threads import limit_library_threads

limit_library_threads()  # as the command line does, before any numeric library loads

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.photos import save, view
from tests.running import lookalike

# New collections get no pass, and so need no large model, unless a test asks for one.
os.environ["LOOKALIKE_DEFAULT_PASSES"] = "none"
# The tests start Python hundreds of times, and each start would compile every library again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if {"data", "browser"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the real image sets are not at ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def album(tmp_path_factory):
    """A folder of 18 photos, `label/0.jpg` to `label/2.jpg`, with a manifest, and its collection. Read only."""
    root = tmp_path_factory.mktemp("album")
    places = {"china": "39.9996,116.2687", "rocket": "28.5621,-80.5772"}
    rows = ["path,lat,lon,external_id,view"]
    for name in ("astronaut", "camera", "chelsea", "china", "coffee", "rocket"):
        for number in range(3):
            save(view(name, number), root / "photos" / name / f"{number}.jpg", quality=90)
            rows.append(f"{name}/{number}.jpg,{places.get(name, ',')},{name}-{number},{number}")
    (root / "photos" / "manifest.csv").write_text("\n".join(rows))
    lookalike("index", root / "photos", "--collection", root / "collection")
    return SimpleNamespace(folder=root / "photos", collection=root / "collection")


@pytest.fixture
def album_collection(album, tmp_path):
    """A copy of the album's collection, to change at will."""
    return shutil.copytree(album.collection, tmp_path / "collection")


@pytest.fixture(scope="session")
def blank_collection(tmp_path_factory):
    from indexer.catalogue.collection import Collection, ModelChoice

    return Collection.create(tmp_path_factory.mktemp("blank"), ModelChoice()).root


@pytest.fixture
def library(blank_collection, tmp_path):
    """An empty folder and an empty collection, to index in this process."""
    from tests.library import Library

    return Library(tmp_path, blank_collection)


@pytest.fixture
def with_trial_pass(library, monkeypatch):
    """The library, and a command line, that have gained the pass in tests/indexer/passes/trial."""
    from tests import running
    from tests.indexer.passes.trial import MIGRATION

    library.collection.catalogue.execute(MIGRATION)
    monkeypatch.setattr(running, "COMMAND", [sys.executable, "-m", "tests.indexer.passes.trial"])
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    return library


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = shutil.which("mount") and ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]
    if not mount or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small tmpfs is not allowed here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)
