"""A real server, in a Python that is made to behave as macOS and Windows are documented to."""

import pytest

from tests.app.http.calls import image_at
from tests.running import serving

pytest.importorskip("resource", reason="it imitates other systems on a POSIX one")

IMITATION = """
import builtins, io, mimetypes, os, resource, sys

def as_on_macos(real_open, from_descriptor):
    "fd(4): opening /dev/fd/N duplicates the descriptor, so the two share one offset."
    def open_path(path, *arguments, **options):
        if str(path).startswith("/dev/fd/"):
            return from_descriptor(os.dup(int(os.path.basename(path))), *arguments)
        return real_open(path, *arguments, **options)
    return open_path

os.open = as_on_macos(os.open, lambda descriptor, *_: descriptor)
builtins.open = io.open = as_on_macos(io.open, io.open)

def set_limit(kind, limits):
    "setrlimit(2): macOS refuses more open files than OPEN_MAX, whatever ceiling it reports."
    if kind == resource.RLIMIT_NOFILE:
        if limits[0] > 10240:
            raise ValueError("current limit exceeds maximum limit")
        print("Open files:", limits[0], file=sys.stderr)

get_limit = resource.getrlimit
resource.getrlimit = lambda kind: (256, 2**63 - 1) if kind == resource.RLIMIT_NOFILE else get_limit(kind)
resource.setrlimit = set_limit

for suffix in ".js", ".css", ".svg", ".html":  # as Windows' registry may have it
    mimetypes.add_type("text/plain", suffix)
"""


@pytest.fixture(scope="module")
def elsewhere(copy_of_album, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(IMITATION)
    with serving("--collection", copy_of_album(), env={"PYTHONPATH": str(site)}) as client:
        yield client


def test_an_original_comes_whole_and_in_ranges(elsewhere, album):
    url = f"/api/images/{image_at(elsewhere, 'rocket/0.jpg')['id']}/file"
    whole = (album.folder / "rocket" / "0.jpg").read_bytes()
    for _ in "hashed now", "hashed before":
        assert elsewhere.get(url).content == whole
    assert elsewhere.get(url, headers={"Range": "bytes=10-9999"}).content == whole[10:10000]


def test_as_many_files_may_be_open_as_macos_allows(elsewhere):
    assert "Open files: 10240" in elsewhere.log()


def test_the_page_has_its_own_types(elsewhere):
    types = {
        "/": "text/html",
        "/js/main.js": "text/javascript",
        "/css/base.css": "text/css",
        "/icon.svg": "image/svg+xml",
    }
    assert {path: elsewhere.get(path).headers["content-type"].split(";")[0] for path in types} == types
