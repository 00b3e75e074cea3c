"""Words in pictures, from `index` to the routes, the client and the exports."""

import csv
import io
import shutil
from types import SimpleNamespace

import pytest

from lookalike_client import Client
from tests.app.http.calls import TOKEN, bearer, body
from tests.dask_cluster import dask_cluster
from tests.photos import photo, save
from tests.running import lookalike, lookalike_json, serving, wait_until
from tests.samples.documents import LETTER, TICKET, printed, typed_pdf

FORMULA = "=SUM(A1) <b>bold</b>"


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    root = tmp_path_factory.mktemp("papers")
    folder = root / "folder"
    save(printed(LETTER), folder / "letter.jpg")
    save(printed([FORMULA, "Spreadsheet notes"]), folder / "notes.png")
    save(photo("chelsea"), folder / "cat.jpg")
    printed(["Contents of the book"]).save(
        folder / "book.tif", save_all=True, append_images=[printed(TICKET)]
    )
    printed(["Scanned minutes", "of the parish council"]).save(folder / "scan.pdf", resolution=200)
    (folder / "typed.pdf").write_bytes(
        typed_pdf(["Tenancy agreement for the cottage", "signed at Whitstable harbour"])
    )
    lookalike("index", folder, "--ocr", "--pdf", "--collection", root / "collection")
    return SimpleNamespace(folder=folder, collection=root / "collection")


@pytest.fixture(scope="module")
def server(papers, tmp_path_factory):
    collection = shutil.copytree(papers.collection, tmp_path_factory.mktemp("served") / "collection")
    with serving("--collection", collection, "--token", TOKEN, "--public", "search") as client:
        yield client


def found(server, q):
    return sorted(
        it["path"] for it in body(server.get("/api/images", params={"q": q}, headers=bearer()))["images"]
    )


def listed(collection, q):
    return [it["path"] for it in lookalike_json("list", "-q", q, "--collection", collection)["images"]]


@pytest.mark.parametrize(
    ("q", "paths"),
    [
        ("td01167104", ["letter.jpg"]),
        ("GALVANÍZED letter", ["letter.jpg"]),
        ("ba2490 contents", ["book.tif"]),
        ("parish", ["scan.pdf"]),
        ("harbour", ["letter.jpg", "typed.pdf"]),
        ("harbour -cottage", ["letter.jpg"]),
        ("td01167105", []),
        ("letter " * 500, ["letter.jpg"]),
    ],
    ids=lambda it: str(it)[:20],
)
def test_keywords_find_the_words_in_pictures(server, q, paths):
    assert found(server, q) == paths


def test_the_client_gets_a_pages_lines_and_which_of_them_match(server):
    with Client(str(server.base_url), TOKEN) as client:
        [book] = client.images(q="book.tif")
        words = client.words(book.id, frame=1, q="lisbon")
        assert client.words(book.id, q="lisbon").matching_frames == [1]
    assert [(it.text, it.matches) for it in words.lines] == [(it, "Lisbon" in it) for it in TICKET]
    assert words.lines[1].outline[0] == pytest.approx((38, 182), abs=10)


def test_a_stranger_can_neither_see_nor_search_them(server):
    assert server.get("/api/images/1/words").status_code == 401
    assert server.get("/api/images/1/similar", params={"q": "hinges"}).status_code == 401
    assert "hinges" not in server.get("/api/images/1/similar").text


def test_an_upload_is_read_and_its_words_go_with_it(server):
    assert found(server, "rhubarb") == []  # an answer that the server remembers
    file = io.BytesIO()
    printed(["Rhubarb crumble recipe"]).rotate(180).save(file, "WEBP")
    added = body(
        server.post("/api/images", files={"file": ("a.webp", file.getvalue())}, headers=bearer()), 201
    )
    wait_until(lambda: found(server, "rhubarb") == ["a.webp"])
    similar = server.get("/api/images/1/similar", params={"q": "rhubarb"}, headers=bearer())
    assert [it["id"] for it in body(similar)["results"]] == [added["id"]]
    server.delete(f"/api/images/{added['id']}", headers=bearer()).raise_for_status()
    assert found(server, "rhubarb") == []


def test_the_command_prints_them_and_an_export_keeps_them_as_text(papers, tmp_path):
    lookalike("export", tmp_path, "--collection", papers.collection)
    with (tmp_path / "images.csv").open(encoding="utf-8-sig", newline="") as table:
        rows = {it["path"]: it for it in csv.DictReader(table)}
    assert (rows["letter.jpg"]["words"].splitlines(), rows["cat.jpg"]["words"]) == (LETTER, "")
    assert rows["notes.png"]["words"].startswith("'=SUM")
    assert (
        lookalike("words", rows["letter.jpg"]["id"], "--collection", papers.collection).stdout.splitlines()
        == LETTER
    )


@pytest.mark.slow
def test_words_survive_a_backup(papers, tmp_path):
    lookalike("backup", tmp_path / "backup", "--collection", papers.collection)
    lookalike("restore", tmp_path / "backup", "--collection", tmp_path / "restored")
    assert listed(tmp_path / "restored", "hinges") == ["letter.jpg"]


@pytest.mark.slow
def test_an_offline_file_waits_and_is_then_read_on_dask(tmp_path):
    folder, collection = tmp_path / "drive", tmp_path / "collection"
    save(printed(LETTER), folder / "letter.png")
    (folder / "typed.pdf").write_bytes(typed_pdf(LETTER))  # which is passed over without --pdf
    lookalike("index", folder, "--no-ocr", "--collection", collection)
    assert listed(collection, "hinges") == []
    folder.rename(tmp_path / "away")
    lookalike("index", "--ocr", "--collection", collection, check=False)
    assert listed(collection, "hinges") == []
    (tmp_path / "away").rename(folder)
    with dask_cluster() as cluster:
        cluster.staff(1)
        lookalike("index", "--scheduler", cluster.address, "--collection", collection)
    assert listed(collection, "hinges") == ["letter.png"]
