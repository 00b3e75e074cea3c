"""Which passes a new collection gets, and what happens when a model cannot be had. None of this needs SigLIP."""

import json

import pytest

from app.upkeep.indexing import IndexRequest, open_or_create
from indexer.catalogue.collection import ModelChoice
from indexer.encoding.weights import SIGLIP_WEIGHTS, find_weights
from indexer.passes.runner import DEFAULTS_VARIABLE
from indexer.passes.siglip import SIGLIP
from tests.library import picture
from tests.running import ask, lookalike, serving, wait_until


@pytest.fixture
def offline(tmp_path):
    """The environment of a machine with no network, which has downloaded DINOv2 alone."""
    repository = find_weights(None).parents[2]
    (tmp_path / "hub").mkdir()
    (tmp_path / "hub" / repository.name).symlink_to(repository)
    hub = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    return hub | {"XDG_CACHE_HOME": str(tmp_path / "cache"), DEFAULTS_VARIABLE: "text"}


def test_text_is_the_default_for_a_new_collection_that_could_get_the_model(library, tmp_path, monkeypatch):
    monkeypatch.delenv(DEFAULTS_VARIABLE)
    models = tmp_path / "models"
    (models / "siglip").mkdir(parents=True)
    (models / "model.safetensors").symlink_to(find_weights(None))

    def has_text(root, **choice):
        return SIGLIP.is_on(open_or_create(IndexRequest(root, model=ModelChoice(**choice))).catalogue)

    assert not has_text(library.root)
    assert not has_text(tmp_path / "a", weights_folder=models)
    with (models / "siglip" / "model.safetensors").open("wb") as sparse:
        sparse.truncate(SIGLIP_WEIGHTS.size)
    assert has_text(tmp_path / "b", weights_folder=models)
    assert not has_text(tmp_path / "b", text=False) and not has_text(tmp_path / "b")


def test_the_papers_features_download_nothing(library, offline):
    library.put("a.jpg", 0)
    done = lookalike(
        "index", library.folder, "--collection", library.home / "sift", "--features", "sift", env=offline
    )
    assert "download" not in done.stderr


def test_a_failed_download_is_an_error_only_if_text_was_asked_for(library, offline):
    library.put("a.jpg", 0)
    line = "index", library.folder, "--collection", library.home / "new", "--workers", 1, "--json"
    for added in 1, 0:
        done = lookalike(*line, env=offline)
        assert json.loads(done.stdout)["added"] == added
        assert done.stderr.count("Going on without search by description") == 1
        assert done.stderr.index("a download of 1.5 GB") < done.stderr.index("could not be downloaded")
    failed = lookalike(*line, "--text", env=offline, check=False)
    assert failed.returncode and "--no-text" in failed.stderr
    assert "download" not in lookalike(*line, "--no-text", env=offline).stderr


def test_a_server_without_the_model_answers_by_picture_and_shows_the_fault(library, offline):
    ids = library.fill("a.jpg", "b.jpg")
    with serving("--collection", library.root, "--text", env=offline) as client:
        assert "could not be downloaded" in wait_until(
            lambda: client.get("/api/status").json()["text"]["fault"]
        )
        found = ask(client, "analyze", library.put("../query.jpg", picture(11)))
        assert found["search"]["results"][0]["id"] == ids["b.jpg"]
