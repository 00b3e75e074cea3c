import shutil

import pytest

from tests.app.http.calls import READ_TOKEN, TOKEN, bearer
from tests.running import serving


@pytest.fixture(scope="session")
def copy_of_album(album, tmp_path_factory):
    return lambda: shutil.copytree(album.collection, tmp_path_factory.mktemp("served") / "collection")


@pytest.fixture(scope="session")
def local(copy_of_album):
    """The album, served with the default settings. Leave its images as they are."""
    with serving("--collection", copy_of_album()) as client:
        yield client


@pytest.fixture(scope="session")
def public(copy_of_album):
    """The album, with both tokens, search open to all, and small limits. Leave its images as they are."""
    settings = {
        "LOOKALIKE_TOKEN": TOKEN,
        "LOOKALIKE_READ_TOKEN": READ_TOKEN,
        "LOOKALIKE_TILE_URL": "https://{s}.tiles.example/{z}/{x}/{y}.png",
        "LOOKALIKE_MAX_WAITING": "1",
        "LOOKALIKE_MAX_UPLOAD_MB": "1",
        "LOOKALIKE_MAX_MEGAPIXELS": "50",
    }
    with serving(
        "--collection", copy_of_album(), "--public", "search", "--threads", 1, env=settings
    ) as client:
        yield client


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A collection that `serve` itself makes, empty, and a client that sends the token. Change it at will."""
    root = tmp_path_factory.mktemp("shop") / "collection"
    with serving("--collection", root, "--token", TOKEN) as client:
        client.headers.update(bearer())
        client.root = root
        yield client
