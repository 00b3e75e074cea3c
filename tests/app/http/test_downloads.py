"""Many originals as one ZIP file."""

import io
import os
import tracemalloc
import zipfile

import pytest

from app.http.zip_stream import ZipStream
from lookalike_client import Client, LookalikeError
from tests.app.http.calls import TOKEN, body, detail, jpeg, upload
from tests.library import Library, picture
from tests.running import serving

ODD = os.fsdecode(b"trip/caf\xe9: 1?.jpg")


@pytest.fixture(scope="module")
def messy(blank_collection, tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("messy"), blank_collection)
    ids = library.fill("trip/a.jpg", "trip/A.jpg", ODD, "uploads/b.jpg", "gone.jpg", "changed.jpg")
    (library.folder / "gone.jpg").unlink()
    library.put("changed.jpg", 9)
    os.utime(library.folder / "trip/a.jpg", (0, 0))
    with serving("--collection", library.root, "--token", TOKEN, "--public", "search") as server:
        server.ids = ids
        server.headers["Authorization"] = f"Bearer {TOKEN}"
        server.uploaded = body(server.post("/api/images", files=upload(jpeg("china"), "b.jpg")), 201)["id"]
        yield server


def files_in(response):
    assert response.headers["content-disposition"].startswith("attachment"), response.text
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    return {name: archive.read(name) for name in archive.namelist()}


def test_names_never_clash_and_files_out_of_reach_are_reported(messy):
    files = files_in(messy.get("/api/download"))
    note = sorted(files.pop("NOT-INCLUDED.txt").decode().splitlines())
    assert [line.partition(":")[0] for line in note] == ["changed.jpg", "gone.jpg"]
    assert "has changed" in note[0]
    assert files == {
        "trip/A.jpg": picture(1),
        f"trip/a ({messy.ids['trip/a.jpg']}).jpg": picture(0),
        "trip/caf_xe9_ 1_.jpg": picture(2),
        "uploads/b.jpg": picture(3),
        f"uploads/b ({messy.uploaded}).jpg": jpeg("china"),
    }


def test_it_takes_filters_or_ids_and_refuses_to_send_nothing(messy):
    assert len(files_in(messy.get("/api/download", params={"folder": "trip"}))) == 3
    one = {"trip/a.jpg": picture(0)}
    assert files_in(messy.post("/api/download/form", data={"ids": messy.ids["trip/a.jpg"]})) == one
    chosen = {"ids": [messy.ids["trip/a.jpg"]] * 2 + [999]}
    assert files_in(messy.post("/api/download", json=chosen)) == one | {
        "NOT-INCLUDED.txt": b"There is no image 999.\n"
    }
    assert "nothing to download" in detail(messy.get("/api/download", params={"tag": "none"}), 404)
    assert "`ids`" in detail(messy.post("/api/download", json={"ids": []}), 422)
    assert "`ids`" in detail(messy.post("/api/download/form", data={"ids": "1,x"}), 422)
    assert messy.get("/api/download", headers={"Authorization": ""}).status_code == 401


def test_the_client_saves_a_new_file_and_says_what_it_lacks(messy, tmp_path):
    with Client(str(messy.base_url), TOKEN) as client:
        assert client.download(tmp_path / "trip.zip", folder="trip") == []
        assert zipfile.ZipFile(tmp_path / "trip.zip").read("trip/A.jpg") == picture(1)
        [line] = client.download(tmp_path / "two.zip", [messy.uploaded, messy.ids["gone.jpg"]])
        assert line.startswith("gone.jpg: ")
        with pytest.raises(FileExistsError):
            client.download(tmp_path / "trip.zip")
        with pytest.raises(LookalikeError, match="nothing to download"):
            client.download(tmp_path / "none.zip", tag="none")
    assert sorted(it.name for it in tmp_path.iterdir()) == ["trip.zip", "two.zip"]


@pytest.mark.slow
def test_a_file_past_4_gb_is_streamed_in_little_memory(tmp_path):
    """Both files are sparse, so the disk holds next to nothing."""
    size, stream = (1 << 32) + 5, ZipStream()
    with (tmp_path / "film").open("w+b") as film, (tmp_path / "all.zip").open("wb") as target:
        film.truncate(size)
        tracemalloc.start()
        for chunk in stream.add("film", film, 0):
            target.seek(len(chunk), os.SEEK_CUR) if chunk == bytes(len(chunk)) else target.write(chunk)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        target.writelines([*stream.add("last", io.BytesIO(b"after it"), 0), stream.end()])
    archive = zipfile.ZipFile(tmp_path / "all.zip")
    assert (archive.getinfo("film").file_size, archive.read("last")) == (size, b"after it")
    assert peak < 10_000_000
