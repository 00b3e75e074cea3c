import json
import shutil
import xml.dom.minidom
from base64 import b64decode
from html.parser import HTMLParser

import pytest
from PIL import ExifTags, Image
from typer.testing import CliRunner

from app.cli.commands import cli
from indexer.errors import CollectionError
from tests.photos import save, view
from tests.running import lookalike

MARKUP = "<script>alert(1)</script> & $x$"


@pytest.fixture(scope="module")
def queries(tmp_path_factory):
    """Numbered by name. 1 is mislabelled and a degree north of its place, and 3 has only a GPS tag."""
    folder, exif = tmp_path_factory.mktemp("queries"), Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (39.9996, 0, 0), 3: "E", 4: (116.2687, 0, 0)}
    save(view("china", 4), folder / "0.jpg")
    save(view("china", 5), folder / "1.jpg")
    (folder / "2.jpg").write_bytes((folder / "1.jpg").read_bytes()[:2000])
    save(view("china", 6), folder / "3.jpg", exif=exif)
    save(view("coffee", 4), folder / "4.jpg")
    rows = ["path,label,lat,lon", "0.jpg,china,39.9996,116.2687", "1.jpg,rocket,40.9996,116.2687"]
    (folder / "manifest.csv").write_text(
        "\n".join([*rows, "2.jpg,china,,", "3.jpg,china,,", f"4.jpg,{MARKUP},,"])
    )
    return folder


def invoke(*arguments):
    return CliRunner().invoke(cli, ["evaluate", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def evaluate(album, album_collection, queries):
    def output(task, *options):
        done = invoke(task, album.folder, queries, "--collection", album_collection, *options)
        assert done.exit_code == 0, done.output
        assert "0 encoded" in done.stderr
        return json.loads(done.stdout) if "--json" in options else done.stdout

    return output


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


def test_search_scores_even_and_odd_queries_apart_and_reports_those_left_out(evaluate):
    body = evaluate("search", "--json")
    even, odd = body["figures"]["even"], body["figures"]["odd"]
    assert even == {
        "queries": 1,
        "map": 1,
        "precision_at_10": 0.3,
        "recall_at_1": 1,
        "recall_at_5": 1,
        "recall_at_10": 1,
        "right_verified": 1,
        "wrong_verified": 0,
    }
    assert (odd["queries"], odd["recall_at_1"], odd["right_verified"]) == (2, 0.5, 0.5)
    assert odd["wrong_verified"] == pytest.approx(3 / 30)
    assert [it["number"] for it in body["skipped"]] == [2, 4]
    assert body["settings"][:2] == ["--features=hybrid", "--no-text"]
    assert "No other image" in body["skipped"][1]["reason"]


@pytest.mark.slow
def test_a_manifest_of_sentences_is_asked_by_description(album, album_collection, tmp_path):
    (tmp_path / "query").mkdir()
    rows = "Text;label\na cat, tabby <b>;chelsea\na rocket;coffee\na horse;horse\n"
    (tmp_path / "query" / "manifest.csv").write_text(rows, encoding="utf-8-sig")
    options = "--collection", album_collection, "--json", "--html", tmp_path / "report.html"
    found = json.loads(invoke("search", album.folder, tmp_path / "query", *options).stdout)
    assert found["figures"]["all"]["recall_at_1"] == 0.5 and "--text" in found["settings"]
    assert (found["queries"][0]["text"], found["queries"][0]["ranks"]) == ("a cat, tabby <b>", [1, 2, 3])
    assert [it["text"] for it in found["skipped"]] == ["a horse"]
    assert "a rocket" in Page(tmp_path / "report.html").text


def test_classify_gives_accuracy_by_class_and_the_confusions(evaluate):
    figures = evaluate("classify", "--json")["figures"]["all"]
    assert figures["confusion"] == {MARKUP: {"coffee": 1}, "china": {"china": 2}, "rocket": {"china": 1}}
    assert (figures["accuracy"], figures["mean_class_accuracy"]) == (0.5, pytest.approx(1 / 3))


def test_geocode_takes_the_truth_from_a_manifest_or_a_gps_tag(evaluate, tmp_path):
    body = evaluate("geocode", "--json", "--html", tmp_path / "report.html")
    errors = {it["number"]: it["error_km"] for it in body["queries"]}
    assert errors == pytest.approx({0: 0, 1: 111.2, 3: 0}, abs=0.02)
    assert (body["figures"]["odd"]["within_0.025_km"], body["figures"]["odd"]["within_200_km"]) == (0.5, 1)
    assert "111 km off" in Page(tmp_path / "report.html").text


def test_the_report_holds_its_own_pictures_and_labels_stay_text(evaluate, tmp_path):
    printed = evaluate("classify", "--html", tmp_path / "report.html")
    assert "mean per-class accuracy 33.33% 50.00% 50.00%" in " ".join(printed.split())
    page = Page(tmp_path / "report.html")
    assert f"{MARKUP}, taken for coffee" in page.text
    assert "script" not in page.tags
    plot, *pictures = page.sources
    assert xml.dom.minidom.parseString(b64decode(plot.split(",")[1])).documentElement.tagName == "svg"
    assert len(pictures) == 12
    assert all(source.startswith("data:image/jpeg;base64,/9j/") for source in pictures)


def test_by_default_nothing_is_left_behind_and_the_users_collection_is_untouched(album, tmp_path):
    for label in ("china", "coffee"):
        shutil.copytree(album.folder / label, tmp_path / "photos" / label)
    save(view("coins"), tmp_path / "photos" / "distractor.jpg")
    (tmp_path / "temporary").mkdir()
    env = {"TMPDIR": str(tmp_path / "temporary"), "LOOKALIKE_COLLECTION": str(tmp_path / "mine")}
    done = lookalike("evaluate", "search", tmp_path / "photos", tmp_path / "photos", "--json", env=env)
    body = json.loads(done.stdout)
    # Nor is a query that is in the database an answer to itself.
    assert [(it["relevant"], it["ranks"]) for it in body["queries"]] == [(2, [1, 2])] * 6
    assert [it["reason"] for it in body["skipped"]] == ["It has no label."]
    assert not (tmp_path / "mine").exists()
    assert not list((tmp_path / "temporary").glob("lookalike-*"))


@pytest.mark.parametrize("task", ["search", "classify", "geocode"])
def test_queries_that_are_in_the_database_are_counted_and_left_out(
    album, album_collection, queries, tmp_path, task
):
    leaky = shutil.copytree(queries, tmp_path / "leaky")
    shutil.copy(album.folder / "china" / "1.jpg", leaky / "0.jpg")
    arguments = task, album.folder, leaky, "--collection", album_collection
    assert "byte for byte in the database: 1 of 5 queries" in invoke(*arguments).stdout
    body = json.loads(invoke(*arguments, "--json").stdout)
    assert body["in_database"] == 1
    assert 0 not in [it["number"] for it in body["queries"]]


def test_a_collection_of_other_folders_is_refused(album_collection, queries):
    with pytest.raises(CollectionError, match="would change the figures"):
        invoke("search", queries, queries, "--collection", album_collection)


def test_the_default_collection_is_refused(album, album_collection, queries, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_COLLECTION", str(album_collection))
    with pytest.raises(CollectionError, match="default collection"):
        invoke("search", album.folder, queries, "--collection", album_collection)


@pytest.mark.parametrize("task", ["classify", "geocode"])
def test_queries_that_would_be_learnt_from_are_refused(album, task):
    with pytest.raises(CollectionError, match="overlap"):
        invoke(task, album.folder, album.folder / "china")


def test_slips_are_told_before_anything_is_indexed(album, queries, tmp_path):
    done = invoke("search", album.folder, queries, "--html", tmp_path / "absent" / "report.html")
    assert (done.exit_code, "There is no folder" in done.stderr) == (2, True)
    with pytest.raises(CollectionError, match="no image or video"):
        invoke("search", album.folder, tmp_path, "--collection", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_the_papers_experiments_are_in_the_same_group():
    assert "sub-spaces" in invoke("sparse", "--help").stdout


def test_the_video_experiment_counts_clips_for_every_dictionary_and_bag(album, album_collection, tmp_path):
    rows = ["path,lat,lon,clip"]
    for number in range(4, 7):
        # The second is wrong, and the third a stranger.
        for name, place in ("china", "39.9996,116.2687"), ("rocket", "0,1"), ("flower", "39.9996,116.2687"):
            save(view(name, number), tmp_path / "clips" / f"{name}-{number}.jpg")
            rows.append(f"{name}-{number}.jpg,{place},{name}")
    (tmp_path / "clips" / "manifest.csv").write_text("\n".join(rows))
    options = "--collection", album_collection, "--scenes", 5, "--repeats", 2, "--out", tmp_path / "out"
    invoke("video", album.folder, tmp_path / "clips", *options)
    table = json.loads((tmp_path / "out" / "video.json").read_text())["rows"]
    assert {(row["Scenes"], row["25 m"]) for row in table} == {
        ("all 6", "1"),
        ("random 5", "1.0 ± 0.0"),
        ("guided 5", "1.0 ± 0.0"),
    }
    assert len(table) == 15
    assert {row["No estimate"] for row in table if row["Scenes"] == "all 6"} == {"1"}
