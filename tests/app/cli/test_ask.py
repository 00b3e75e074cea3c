import io
import shutil
import subprocess
import sys

import av
import pytest
from PIL import Image

from app.cli.terminal import printable
from indexer.catalogue.collection import Collection
from indexer.encoding.model_files import read_codebooks
from indexer.indexes.reader import Reader
from tests.library import picture
from tests.photos import photo, save, view
from tests.running import ask, environment, serving


@pytest.fixture
def query(tmp_path):
    return save(view("china", 5), tmp_path / "query.jpg")


def test_json_is_the_body_that_http_gives(album, query, cli):
    filters = {"label": "china", "path_prefix": "ch", "where": "view:1", "near": "40,116", "radius_km": 50}
    questions = [
        ("search", {"k": 3, "offset": 1, "mode": "similar", "region": "10,10,300,200"}),
        ("search", {"group_by": "label", "min_score": 0.5}),
        ("search", filters),
        ("classify", {"k": 2}),
        ("geocode", {}),
    ]
    with serving("--collection", album.collection) as client:
        for command, options in questions:
            flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
            printed = cli(command, query, *flags, "--json", "--collection", album.collection)
            assert printed.get("results", True)
            assert printed | {"took_ms": 0} == ask(client, command, query, **options) | {"took_ms": 0}
        assert cli("info", "--json", "--collection", album.collection) == client.get("/api/info").json()


@pytest.mark.parametrize(
    ("command", "best"), [("search", "/china/"), ("classify", "china"), ("geocode", "40.000,116.269")]
)
def test_a_table_has_the_best_answer_first(command, best, album, query, cli):
    assert best in cli(command, query, "--collection", album.collection).out.splitlines()[1]


def test_names_and_labels_stay_text(library, cli):
    library.put("bad\x1b[2J\n.jpg", b"")
    library.fill("[bold]x\x1b]0;title\x07/a\u202e.jpg")
    shown = cli("search", library.put("../query.jpg", 0)).out + cli("index").out + cli("check").out
    assert r"[bold]x\x1b]0;title\x07/a\u202e.jpg" in shown
    assert shown.count(r"bad\x1b[2J\x0a.jpg") == 2
    assert all(line.isprintable() for line in shown.split("\n"))


def test_ordinary_text_is_printed_as_it_is():
    assert printable("Größe 東京 [a] 👩‍🚀") == "Größe 東京 [a] 👩‍🚀"


@pytest.mark.parametrize(
    ("line", "spared"),
    [
        ("--help", "numpy"),
        ("search --help", "numpy"),
        ("--version", "numpy"),
        ("info", "numpy"),
        ("index", "numpy"),
    ],
)
def test_quick_commands_load_nothing_heavy(line, spared, library):
    library.fill("a.jpg")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "app", *line.split()],
        env=environment(LOOKALIKE_COLLECTION=str(library.root)),
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {spared, "faiss", "cv2", "onnxruntime", "sklearn", "scipy", "numba", "av", "fastapi"}


def test_a_photo_finds_its_video_and_moment_and_its_page_of_a_tiff(library, cli):
    with av.open(library.folder / "film.mp4", "w") as film:
        stream = film.add_stream("libx264", 1)
        stream.width, stream.height = 240, 160
        for name in ["coffee"] * 8 + ["rocket"] * 6 + ["flower"] * 6:
            film.mux(stream.encode(av.VideoFrame.from_image(photo(name).resize((240, 160)))))
        film.mux(stream.encode())
    first, *rest = (Image.open(io.BytesIO(picture(number))) for number in range(3))
    first.save(library.folder / "book.tif", save_all=True, append_images=rest)
    library.index(library.folder)

    film = library.search(7)[0]
    assert (film.path, film.kind) == ("film.mp4", "video") and 8 <= film.time_s < 14
    assert [(best.path, best.frame) for page in range(3) for best in library.search(page, k=1)] == [
        ("book.tif", page) for page in range(3)
    ]
    assert "page 3" in cli("search", library.put("../query.jpg", 2), "-k", 1).out


FORMS = [
    {
        "orient_1.jpg",
        "orient_2.jpg",
        "orient_6.jpg",
        "orient_8.jpg",
        "made_grey16.png",
        "made_progressive.jpg",
        "made_gps_south_west.jpg",
    },
    {"iphone_arrow.heic", "made_12mp_orient6.jpg"},
    {f"pillow_hopper{ending}" for ending in (".avif", ".bmp", ".jpg", ".webp", "_orientation_6.webp")},
    {"pillow_16bit.MM.cropped.tif", "pillow_16bit.cropped.tif"},
]


def test_each_form_of_a_picture_finds_the_others_first(data, library):
    summary = library.index(data / "formats")
    assert (summary.added, summary.skipped) == (len(list((data / "formats").iterdir())), [])
    for forms in FORMS:
        for name in forms:
            found = library.search((data / "formats" / name).read_bytes(), k=len(forms))
            assert {result.path for result in found} == forms, name


def test_sift_is_a_whole_product_whose_codebook_travels(library, cli, monkeypatch):
    monkeypatch.chdir(library.home)
    rows = ["path,lat,lon"]
    for label, first in (("astronaut", 0), ("china", 3)):
        for number in (first, first + 10):
            library.put(f"{label}/{number}.jpg", number)
            rows.append(f"{label}/{number}.jpg,{first + 10},20")
    library.put("manifest.csv", "\n".join(rows))
    query, sift = library.put("../query.jpg", 23), ("--collection", "sift", "--json")
    with monkeypatch.context() as patch:
        patch.setattr("indexer.encoding.model_files.find_weights", pytest.fail)
        assert cli("index", "photos", "--features", "sift", "--workers", 1, *sift)["encoded"] == 4
    for mode in ("auto", "instance", "similar", "category"):
        assert cli("search", query, "--mode", mode, *sift)["results"][0]["label"] == "china"
    assert cli("classify", query, *sift)["predictions"][0]["label"] == "china"
    assert cli("geocode", query, *sift)["estimate"]["lat"] == pytest.approx(13)

    cli("export", "--codebook", "words.npz", *sift[:2])
    given = read_codebooks(library.home / "words.npz")
    shutil.rmtree(library.folder / "astronaut")
    for features in ("sift", "hybrid"):
        root = library.home / f"borrowed-{features}"
        options = "--features", features, "--codebook", library.home / "words.npz", "--workers", 1
        cli("index", library.folder, *options, "--collection", root)
        assert (
            Reader(Collection(root)).snapshot().vocabulary.codebook.words == given["keypoint"].words
        ).all()
        assert cli("search", query, "--mode", "instance", "--collection", root, "--json")["results"][0][
            "verified"
        ]
    dense = read_codebooks(library.home / "borrowed-sift/model/codebooks.npz")["dense"]
    assert (dense.words == given["dense"].words).all()
