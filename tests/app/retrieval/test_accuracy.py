"""Accuracy on real photos, through a real server. The floors sit a little under the figures in docs/accuracy.md."""

import csv
import random
from collections import Counter
from statistics import fmean

import numpy as np
import pytest
from PIL import Image

from app.evaluate import metrics
from tests.photos import save
from tests.running import ask, lookalike, manifest_rows, serving
from tests.samples.edits import EDITS


@pytest.fixture(scope="module")
def served(data, tmp_path_factory):
    def serve(name, keep=lambda rows: rows, options=()):
        """A server of a set's database, or of the part of it to keep."""
        root, database = tmp_path_factory.mktemp(name), data / name / "database"
        rows = keep(manifest_rows(database))
        for row in rows:
            link = root / "photos" / row["path"]
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(database / row["path"])
        with (root / "photos" / "manifest.csv").open("w", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
        lookalike("index", root / "photos", "--collection", root / "collection", *options)
        return serving("--collection", root / "collection")

    return serve


def queries(data, name):
    folder = data / name / "query"
    return [(folder / row["path"], row) for row in manifest_rows(folder)]


def searches(client, data, name, step):
    """The mAP, and each query's label with its results."""
    relevant = Counter(row["label"] for row in manifest_rows(data / name / "database"))
    found = [
        (row["label"], ask(client, "search", file, k=100)["results"])
        for file, row in queries(data, name)[::step]
    ]
    hits = [([it["label"] == label for it in results], relevant[label]) for label, results in found]
    return 100 * fmean(metrics.average_precision(*pair) for pair in hits), found


@pytest.mark.parametrize(
    ("name", "step", "floor"), [("holidays", 1, 96), ("ukbench", 2, 99), ("oxford", 1, 79)]
)
def test_the_same_scene_or_object_is_found(served, data, name, step, floor):
    with served(name) as client:
        assert searches(client, data, name, step)[0] >= floor


@pytest.fixture(scope="module")
def covers(served):
    with served("covers") as client:
        yield client


def test_covers_are_found_and_verified_and_wrong_ones_are_not(covers, data):
    score, found = searches(covers, data, "covers", 2)
    right, wrong = (
        [it for label, results in found for it in results if (it["label"] == label) == same]
        for same in (True, False)
    )
    assert score >= 98.5
    assert fmean(it["verified"] for it in right) >= 0.95
    assert fmean(it["verified"] for it in wrong) < 0.001


def test_results_agree_with_their_comparisons(served, data):
    agreeing = []
    with served("oxford", lambda rows: rows[::4]) as client:
        for file, _ in queries(data, "oxford")[::15]:
            for result in ask(client, "search", file)["results"]:
                pair = client.post(
                    "/api/compare", params={"b_id": result["id"]}, files={"a": file.read_bytes()}
                ).json()
                agreeing.append(
                    pair["verified"] == result["verified"] and abs(pair["score"] - result["score"]) <= 0.02
                )
    assert len(agreeing) == 60 and fmean(agreeing) >= 0.95


def test_products_are_found_with_the_text_model_and_scores_say_when(served, data):
    with served("grocery", options=["--text"]) as client:
        firsts = [
            (row["label"], ask(client, "search", file)["results"][0])
            for file, row in queries(data, "grocery")[::7]
        ]
    assert fmean(it["label"] == label for label, it in firsts) >= 0.75
    assert fmean(it["label"] == label for label, it in firsts if it["score"] > 0.5) >= 0.85


def test_a_stranger_gets_low_scores_no_verification_and_no_confident_class(covers, data):
    for file, _ in queries(data, "holidays")[::10]:
        answer = ask(covers, "analyze", file)
        assert answer["search"]["results"][0]["score"] < 0.25
        assert not any(it["verified"] for it in answer["search"]["results"])
        assert answer["classify"]["predictions"][0]["probability"] < 0.25


@pytest.mark.parametrize("kind", EDITS)
def test_an_edited_copy_finds_its_original_first(covers, data, tmp_path, kind):
    chance = random.Random(kind)
    for original in chance.sample(sorted((data / "covers" / "database").glob("*.jpg")), 5):
        copy = save(EDITS[kind](Image.open(original).convert("RGB"), chance), tmp_path / "copy.jpg")
        assert ask(covers, "search", copy, k=1)["results"][0]["path"] == original.name


def test_scenes_are_classified_with_honest_probabilities(served, data):
    with served("scene15", lambda rows: rows[::4]) as client:
        asked = [
            (row["label"], ask(client, "classify", file)["predictions"][0])
            for file, row in queries(data, "scene15")[::15]
        ]
    truths, guesses = [label for label, _ in asked], [it["label"] for _, it in asked]
    right = np.equal(truths, guesses).tolist()
    assert metrics.mean_class_accuracy(truths, guesses) >= 0.92
    assert metrics.calibration_error([it["probability"] for _, it in asked], right) < 0.1
