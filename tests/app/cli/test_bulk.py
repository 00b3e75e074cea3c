"""Files and folders of queries."""

import csv
import json

import pytest

from tests.photos import save, view
from tests.running import lookalike, lookalike_json


@pytest.fixture(scope="module")
def queries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queries")
    save(view("china", 5), folder / "a.jpg")
    (folder / "b.jpg").write_bytes(b"no picture")
    save(view("brick", 5), folder / "deeper" / "c.jpg")
    return folder


def table(album, *words, file):
    lookalike(*words, "--csv", file, "--collection", album.collection)
    with file.open(encoding="utf-8-sig", newline="") as rows:
        return list(csv.DictReader(rows))


def test_search_gives_a_row_a_result_and_one_for_a_file_without_any(album, queries, tmp_path):
    rows = table(
        album, "search", queries, "absent.jpg", "-k", 2, "--min-score", 0.5, file=tmp_path / "out.csv"
    )
    found = [(it["query"].removeprefix(f"{queries}/"), it["label"], bool(it["error"])) for it in rows]
    assert found == [
        *[("a.jpg", "china", False)] * 2,
        ("b.jpg", "", True),
        ("deeper/c.jpg", "", False),
        ("absent.jpg", "", True),
    ]
    assert (rows[0]["verified"], next(iter(rows[0]))) == ("true", "query")


def test_geocode_gives_each_file_its_place_or_the_reason_and_replaces_only_its_own_table(
    album, queries, tmp_path
):
    file = tmp_path / "out.csv"
    file.write_text("path,label\n")
    assert (
        "exists"
        in lookalike("geocode", queries, "--csv", file, "--collection", album.collection, check=False).stderr
    )
    file.write_text('"query","lat"\n')
    placed, bad, stranger = table(album, "geocode", queries, file=file)
    assert float(placed["lat"]) == pytest.approx(39.9996)
    assert (bool(bad["error"]), stranger["lat"], bool(stranger["reason"])) == (True, "", True)


def test_json_lines_hold_what_each_file_gets_alone(album, queries):
    printed = lookalike("classify", queries, "--json", "--collection", album.collection).stdout
    first, bad, _ = map(json.loads, printed.splitlines())
    alone = lookalike_json("classify", queries / "a.jpg", "--collection", album.collection)
    assert (first, list(bad)) == ({"query": str(queries / "a.jpg")} | alone, ["query", "error"])


@pytest.mark.parametrize(
    "words", [["classify"], ["geocode", "a.jpg", "--unlocated"], ["classify", "a.jpg", "--accept", "0.9"]]
)
def test_paths_and_proposals_do_not_mix(words):
    assert lookalike(*words, check=False).returncode == 2
