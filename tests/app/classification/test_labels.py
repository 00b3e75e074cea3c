"""A folder's name is given as a class only as far as the pictures bear it out."""

import io
import random
import subprocess
import sys
from statistics import fmean

import pytest
from PIL import Image, ImageDraw

from app.classification.matches import SAME_CLASS
from indexer.indexes import classes
from indexer.indexes.classes import has_usable_label
from tests.library import picture
from tests.photos import photo, save, view
from tests.running import ask, environment, lookalike, serving
from tests.samples import marks
from tests.samples.messy_folders import FolderPlan, by_label, in_runs, photos, some

JUNK = {
    "100APPLE": ["astronaut", "camera", "chelsea", "china"],
    "07": ["coffee", "flower", "rocket", "brick"],
}


def drawing(kind, number):
    """Discs, lines or writing, never the same twice."""
    chance, sheet = random.Random(f"{kind} {number}"), Image.new("RGB", (240, 240), "white")
    draw = ImageDraw.Draw(sheet)
    for row in range(chance.randint(6, 12)):
        x, y, *end = (chance.randint(10, 230) for _ in range(4))
        if kind == "1":
            draw.circle((x, y), chance.randint(8, 30), marks.colour(chance))
        elif kind == "2":
            draw.line((x, y, *end), marks.colour(chance), chance.randint(2, 6))
        else:
            draw.text((5, 20 * row), marks.words(chance, 6), "black", marks.font(15))
    return sheet


def jpeg(image):
    image.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Three classes in folders of digits, a product, and two folders of bursts of this and that."""
    root = tmp_path_factory.mktemp("mixed")
    for kind in "123":
        for number in range(6):
            save(drawing(kind, number), root / "photos" / kind / f"{number}.jpg")
    for folder, names in JUNK.items():
        for name in names:
            for number in range(3):
                save(view(name, number), root / "photos" / folder / f"{name}-{number}.jpg")
    save(photo("coins"), root / "photos" / "SKU-7" / "front.jpg")
    lookalike("index", root / "photos", "--collection", root / "collection")
    with serving("--collection", root / "collection") as client:
        client.root = root / "collection"
        yield client


def best(client, image, tmp_path):
    first = ask(client, "classify", save(image, tmp_path / "query.jpg"))["predictions"][0]
    return first["label"], first["probability"]


@pytest.mark.parametrize("kind", "123")
def test_folders_of_digits_that_are_real_classes_are_predicted(mixed, tmp_path, kind):
    label, probability = best(mixed, drawing(kind, 99), tmp_path)
    assert (label, probability > 0.8) == (kind, True)


@pytest.mark.parametrize("name", ["astronaut", "china", "coffee", "rocket"])
def test_a_verified_match_does_not_carry_a_folder_of_many_things(mixed, tmp_path, name):
    answer = ask(mixed, "analyze", save(view(name, 5), tmp_path / "query.jpg"))
    match = answer["search"]["results"][0]
    assert match["verified"] and name in JUNK[match["label"]]
    assert answer["classify"]["predictions"][0]["probability"] < 0.3
    by_class = ask(mixed, "search", tmp_path / "query.jpg", mode="category")["results"]
    assert all(it["score"] < 0.3 for it in by_class if not it["path"].split("/")[1].startswith(name))


def test_a_verified_match_carries_the_label_of_one_thing(mixed, tmp_path):
    label, probability = best(mixed, view("coins", 2), tmp_path)
    assert (label, probability > 0.8) == ("SKU-7", True)


def test_junk_labels_still_filter(mixed):
    assert mixed.get("/api/images", params={"label": "100APPLE"}).json()["total"] == 12


def test_answering_does_not_load_scikit_learn(mixed, tmp_path):
    query = save(view("china", 5), tmp_path / "query.jpg")
    line = [sys.executable, "-X", "importtime", "-m", "app", "classify", query, "--collection", mixed.root]
    done = subprocess.run(line, env=environment(), capture_output=True, text=True, check=True)
    assert "onnxruntime" in done.stderr
    assert "sklearn" not in done.stderr


def likeliest(library, content):
    return library.engine.classify(library.engine.read(io.BytesIO(content))).predictions[0]


@pytest.mark.parametrize(("folders", "most_classes"), [(1, 500), (2, 500), (2, 1)])
def test_folders_of_this_and_that_are_no_classes_however_many(library, monkeypatch, folders, most_classes):
    monkeypatch.setattr(classes, "MOST_CLASSES", most_classes)
    library.fill(*(f"{number % folders}/{number}.jpg" for number in range(20)))
    assert not has_usable_label(library.collection.catalogue)
    assert max(likeliest(library, picture(number)).probability for number in range(30, 36)) < 0.3


def test_the_only_label_is_given_if_it_names_one_thing(library):
    for number in range(3):
        library.put(f"palace/{number}.jpg", 3 + 20 * number)
    library.index(library.folder)
    assert likeliest(library, picture(13)).probability > 0.8
    assert likeliest(library, picture(14)).probability < 0.1


def test_classes_too_many_for_s3r_are_still_told_from_junk(library, monkeypatch):
    monkeypatch.setattr(classes, "MOST_CLASSES", 2)
    for number in range(6):
        library.put(f"100APPLE/{number}.jpg", number)
        for kind in "12":
            library.put(f"{kind}/{number}.jpg", jpeg(drawing(kind, number)))
    library.index(library.folder)
    assert has_usable_label(library.collection.catalogue)
    member = likeliest(library, jpeg(drawing("1", 99)))
    nearest = library.search(jpeg(drawing("1", 99)))[0]
    assert (member.label, member.probability) == ("1", pytest.approx(SAME_CLASS * nearest.score, abs=0.05))
    assert likeliest(library, picture(13)).probability < 0.3


def test_a_catalogue_of_one_picture_a_label_is_usable(library):
    assert not has_usable_label(library.collection.catalogue)
    library.fill(*(f"product-{number}/front.jpg" for number in range(4)))
    assert has_usable_label(library.collection.catalogue)


def test_real_classes_among_real_holiday_folders(data, tmp_path):
    kinds, members = (
        {label: files[:8] for label, files in sorted(by_label(data / "caltech" / part).items())[::7]}
        for part in ("database", "query")
    )
    layout = FolderPlan(in_runs(photos(data / "holidays" / "database")[:60]), [], kinds)
    lookalike("index", layout.write(tmp_path / "photos"), "--collection", tmp_path / "collection")
    others = photos(data / "holidays" / "query")[:20] + some(photos(data / "world" / "query"), 20)
    with serving("--collection", tmp_path / "collection") as client:
        firsts = [
            (it, ask(client, "classify", file)["predictions"][0]) for it in members for file in members[it]
        ]
        guesses = [ask(client, "classify", file)["predictions"][0] for file in others]
    assert sum(first["label"] == label and first["probability"] > 0.5 for label, first in firsts) >= 36
    assert sum(it["probability"] >= 0.3 for it in guesses) <= 1


def test_the_served_classifier_keeps_the_papers_result_on_scene15(data, tmp_path):
    """A third of the queries are asked, so the paper's 82.86 is given one standard error of room."""
    collection = tmp_path / "collection"
    lookalike("index", data / "scene15" / "database", "--features", "sift", "--collection", collection)
    with serving("--collection", collection) as client:
        accuracies = [
            fmean(ask(client, "classify", it)["predictions"][0]["label"] == label for it in some(files, 66))
            for label, files in by_label(data / "scene15" / "query").items()
        ]
    assert min(accuracies) >= 0.5
    assert fmean(accuracies) >= 0.817
