import re
import shutil

import pytest

from tests.app.http.calls import TOKEN
from tests.app.shoebox import fill
from tests.running import lookalike, serving, wait_until


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A client of `lookalike demo`, with its data directory as `home` and the `token` that it printed."""
    home = tmp_path_factory.mktemp("demo")
    with serving(command="demo", env={"XDG_DATA_HOME": str(home)}) as client:
        client.home, client.token = home, wait_until(lambda: re.search(r"#token=(\S+)", client.log()))[1]
        yield client


@pytest.fixture(scope="session")
def indexed_shoebox(tmp_path_factory):
    home = tmp_path_factory.mktemp("shoebox")
    fill(home / "photos")
    lookalike("index", home / "photos", "--collection", home / "collection", "--labels", "none")
    return home


@pytest.fixture(scope="module")
def shoebox(indexed_shoebox, tmp_path_factory):
    """A server of the module's own copy of that collection, at `root`. Leave the files in `folder` as they are."""
    root = shutil.copytree(indexed_shoebox / "collection", tmp_path_factory.mktemp("served") / "collection")
    with serving("--collection", root, "--token", TOKEN, "--public", "read") as client:
        client.root, client.folder, client.token = root, indexed_shoebox / "photos", TOKEN
        yield client
