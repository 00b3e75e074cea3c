"""`serve FOLDER`: a user's own files, which change under the server."""

import io
import os
import shutil

import pytest
from PIL import Image

from indexer.catalogue.collection import Collection
from tests.app.http.calls import TOKEN, bearer, body, detail, image_at, jpeg, search, upload
from tests.indexer.media.test_video import film
from tests.photos import photo, save, view
from tests.posix import make_pipe
from tests.running import lookalike, serving, wait_until

AWKWARD = "é" if os.name == "nt" else '<b>"é\n'


@pytest.fixture(scope="module")
def home(tmp_path_factory, album):
    """A home directory, served whole. The data directory is in it, and has another collection."""
    home = tmp_path_factory.mktemp("home")
    data = home / ".data"
    shutil.copytree(album.collection, data / "lookalike" / "collection")
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (10, 30, 0), 3: "E", 4: (20, 0, 0)}
    save(photo("china").resize((2000, 1335)), home / "tagged.jpg", exif=exif)
    save(photo("coins").copy(), home / "pages.tif", save_all=True, append_images=[photo("astronaut").copy()])
    (home / "film.mp4").write_bytes(film([photo("coffee")] * 10).getvalue())
    for number, name in enumerate(["swapped", "corrected", "deleted", "replaced", AWKWARD]):
        save(view("chelsea", number), home / "cats" / f"{name}.jpg")
    with serving(home, "--token", TOKEN, env={"XDG_DATA_HOME": str(data), "HOME": str(home)}) as client:
        client.headers.update(bearer())
        client.folder, (client.root,) = home, (it.parent for it in home.glob("**/folders/*/lookalike.sqlite"))
        yield client


def route(client, path, name=""):
    return f"/api/images/{image_at(client, path)['id']}{name}"


def picture(response):
    return Image.open(io.BytesIO(response.raise_for_status().content))


def test_a_served_folder_is_shown_without_any_other(home):
    assert body(home.get("/api/info"))["folders"] == [str(home.folder)]


def test_previews_and_thumbnails_carry_no_metadata(home):
    assert image_at(home, "tagged")["location"] == {"lat": 10.5, "lon": 20}
    for name, width in ("/preview", 1600), ("/thumbnail", 320):
        shown = picture(home.get(route(home, "tagged", name)))
        assert (shown.format, shown.width, len(shown.getexif())) == ("JPEG", width, 0)


def test_a_page_of_a_document_and_a_moment_of_a_video_have_previews(home):
    (found,) = search(home, jpeg("astronaut", 1), k=1)
    assert (found["path"], found["frame"]) == ("pages.tif", 1)
    assert picture(home.get(found["thumbnail_url"])).size == (320, 320)
    assert picture(home.get(route(home, "pages", "/preview?frame=1"))).size == (512, 512)
    assert picture(home.get(route(home, "film", "/preview?frame=1"))).size == (600, 400)
    assert "frame 2" in detail(home.get(route(home, "pages", "/preview?frame=2")), 404)


def test_a_video_is_sent_in_ranges(home):
    url, whole = route(home, "film", "/file"), (home.folder / "film.mp4").read_bytes()
    part = home.get(url, headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.headers["content-type"], part.content) == (
        206,
        "video/mp4",
        whole[100:200],
    )
    for bad in f"bytes={len(whole)}-", "bytes=z":
        assert str(len(whole)) in detail(home.get(url, headers={"Range": bad}), 416)


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_an_original_is_a_download_whatever_its_name(home):
    headers = home.get(route(home, "cats/<", "/file")).raise_for_status().headers
    assert headers["content-disposition"] == "attachment; filename*=utf-8''%3Cb%3E%22%C3%A9%0A.jpg"
    assert "sandbox" in headers["content-security-policy"] and headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize("stand_in", ["link", "pipe", "nothing"])
def test_only_the_bytes_that_were_indexed_are_ever_sent(home, tmp_path, stand_in):
    file, url = home.folder / "cats" / "swapped.jpg", route(home, "cats/swapped")
    status, secret = file.stat(), tmp_path / "secret"
    secret.write_bytes(b"s" * status.st_size)
    os.utime(secret, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert home.get(f"{url}/file").content == file.read_bytes()
    with Collection(home.root).lock("index"):  # which keeps the server from noticing
        file.rename(tmp_path / "aside")
        try:
            if stand_in == "link":
                file.symlink_to(secret)
            elif stand_in == "pipe":
                make_pipe(file)
            assert "original" in detail(home.get(f"{url}/file"), 404)
            assert home.get(f"{url}/preview").content == home.get(f"{url}/thumbnail").content
        finally:
            (tmp_path / "aside").replace(file)


def test_edits_outlast_indexing_and_leave_the_files_alone(home):
    cats = home.folder / "cats"
    before = {file: file.read_bytes() for file in cats.iterdir()}
    body(
        home.patch(
            route(home, "cats/corrected"), json={"label": "tabby", "external_id": "kept", "lat": 1, "lon": 2}
        )
    )
    body(home.patch(route(home, "cats/replaced"), json={"external_id": "key"}))
    assert home.delete(route(home, "cats/deleted")).status_code == 204
    same = body(home.put("/api/external/kept?label=kitten", files=upload(before[cats / "corrected.jpg"])))
    assert (same["path"], same["label"], same["location"]) == ("cats/corrected.jpg", "kitten", None)
    other = body(home.put("/api/external/key", files=upload(jpeg("rocket"))))

    for file in before:
        file.touch()
    wait_until(lambda: lookalike("index", "--collection", home.root, check=False).returncode == 0)
    assert (body(home.get("/api/external/kept")), body(home.get("/api/external/key"))) == (same, other)
    assert body(home.get("/api/images?path_prefix=cats/"))["total"] == 3
    assert {file: file.read_bytes() for file in cats.iterdir()} == before


def test_a_new_file_is_found_with_no_restart(home):
    shutil.copy(home.folder / "tagged.jpg", home.folder / "copy.jpg")
    wait_until(lambda: body(home.get("/api/images?path_prefix=copy"))["total"], 120)
    groups = body(home.get("/api/duplicates"))["groups"]
    assert ["tagged.jpg", "copy.jpg"] in [[it["path"] for it in group["images"]] for group in groups]
