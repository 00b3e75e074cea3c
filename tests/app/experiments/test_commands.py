import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from skimage import data as photos
from typer.testing import CliRunner

from app.experiments.commands import experiments

QUICK = ["--words", "64", "--repeats", "2"]
AWKWARD_LABEL = "$_$ [red] & co"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three classes of eight overlapping crops each, half in database/ and half in query/."""
    root, rng = tmp_path_factory.mktemp("crops"), np.random.default_rng(0)
    for label, photo in {
        "brick": photos.brick(),
        "grass": photos.grass(),
        AWKWARD_LABEL: photos.camera(),
    }.items():
        for number, (y, x) in enumerate(rng.integers(100, 140, (8, 2))):
            place = root / ("database", "query")[number % 2] / label
            place.mkdir(parents=True, exist_ok=True)
            Image.fromarray(photo[y : y + 100, x : x + 120]).save(place / f"{number}.png")
    return root


def invoke(*arguments):
    return CliRunner().invoke(experiments, list(map(str, arguments)), catch_exceptions=False)


def report(*arguments):
    result = invoke(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_every_method_tells_textures_apart_at_every_training_size(folder):
    rows = report("s3r", folder, "--train", 1, "--train", 4, *QUICK)["rows"]
    assert len({(row["method"], row["coding"]) for row in rows}) == 8
    assert all(row["1 a class"]["mean"] > 80 and row["4 a class"]["runs"] == [100, 100] for row in rows)


def test_a_table_is_printed_and_labels_reach_the_plot_as_text(folder, tmp_path):
    result = invoke("s3r", folder, "--coding", "soft", "--sigma", 1, 2, "--out", tmp_path / "new", *QUICK)
    assert "100.00 ± 0.00" in result.stdout
    assert AWKWARD_LABEL in ElementTree.parse(tmp_path / "new" / "s3r.svg").getroot().itertext()
    assert "visual_sigma = 2.0" in json.loads((tmp_path / "new" / "s3r.json").read_text())["method"]


def test_the_sparse_choice_runs_up_to_all_sub_spaces(folder, tmp_path):
    rows = report("sparse", folder, "--subspaces", 2, "--out", tmp_path, *QUICK)["rows"]
    assert [row["sub-spaces kept"] for row in rows] == [2, 3, 4, 5, 6]
    assert rows[1]["chosen"]["mean"] == 100


def test_a_codebook_from_one_class_serves_the_others(folder):
    rows = report("codebooks", folder, "--source", folder / "query", *QUICK)["rows"]
    assert [row["codebook from"].split()[0] for row in rows] == ["1", "3", "own"]
    assert all(row["accuracy"]["mean"] > 90 for row in rows)


def test_wsa_has_four_values_a_word_and_classifies(folder):
    rows = report("wsa", folder, *QUICK)["rows"]
    assert [row["vector size"] for row in rows] == [64, 64, 21 * 64, 4 * 64, 84 * 64]
    assert all(row["accuracy"]["mean"] > 90 for row in rows)


def test_retrieval_finds_the_other_crops_and_never_the_query_itself(folder, tmp_path):
    outcome = report("pooling", folder, folder / "query", "--words", 1000, "--repeats", 1, "--out", tmp_path)
    row = next(row for row in outcome["rows"] if row["pooling"] == "max")
    assert row["mAP"]["mean"] > 95
    assert row["P@10"]["mean"] == pytest.approx(70)
    assert {len(curve) for panel in outcome["panels"] for curve in panel["curves"].values()} == {12}


def test_s3r_separates_classes_that_descriptors_do_not(folder):
    overlaps = {
        row["space"]: row["overlap"]["mean"] for row in report("separability", folder, *QUICK)["rows"]
    }
    assert overlaps["S3R"] == 0 < overlaps["descriptors"]


def test_the_seed_alone_decides_the_outcome(folder):
    first, again, other = (report("separability", folder, "--seed", seed, *QUICK) for seed in (1, 1, 7))
    assert first == again
    assert first["panels"] != other["panels"]


def test_a_damaged_file_is_named_and_a_folder_given_twice_counts_once(folder, tmp_path):
    (tmp_path / "brick").mkdir()
    (tmp_path / "brick" / "torn.png").write_bytes(next(folder.rglob("*.png")).read_bytes()[:200])
    result = invoke("wsa", folder, folder / "query", tmp_path, "--json", *QUICK)
    assert "torn.png" in result.stderr
    assert "24 images in 3 classes" in json.loads(result.stdout)["method"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["s3r", ".", "--train", "8"], "nothing to test"),
        (["s3r", "query/brick"], "No labelled image"),
        (["s3r", ".", "--sigma", "0", "1"], "above zero"),
        (["s3r", ".", "--c", "inf"], "finite"),
        (["separability", ".", "--train", "7"], "two test images"),
        (["pooling", "query", "query/brick"], "No query shares"),
    ],
)
def test_what_cannot_be_run_is_refused_with_its_cause(folder, monkeypatch, arguments, cause):
    monkeypatch.chdir(folder)
    result = invoke(*arguments)
    assert result.exit_code != 0
    assert cause in result.stderr


def test_listing_the_commands_loads_nothing_numeric():
    code = "import sys, app.experiments.commands; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_s3r_knows_real_scenes_from_ten_examples_each(data, tmp_path):
    for scene in (data / "scene15" / "database").glob("*/"):
        (tmp_path / scene.name).mkdir()
        for file in sorted(scene.iterdir())[::5]:
            (tmp_path / scene.name / file.name).write_bytes(file.read_bytes())
    rows = report("s3r", tmp_path, "--coding", "llc", "--codebook", "random", "--repeats", 2)["rows"]
    assert rows[-1]["method"] == "S3R"
    assert rows[-1]["10 a class"]["mean"] > 55
