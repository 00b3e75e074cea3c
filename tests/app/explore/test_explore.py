"""Clusters and layouts, from the command line, over HTTP and in the client. The album has six things, thrice each."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from app.explore.explorer import Explorer
from indexer.catalogue import contents
from indexer.catalogue.collection import Collection
from indexer.explore import making
from indexer.explore.keeping import MOST_KEPT, keep_overview, kept_overview
from indexer.explore.overview import NO_OVERVIEW, Overview
from indexer.filters.filters import Filters
from indexer.filters.masks import Masks
from lookalike_client import Client, LookalikeError
from tests.app.http.calls import TOKEN, bearer, body, detail, jpeg
from tests.running import lookalike, lookalike_json, serving, wait_until

THINGS = ["astronaut", "camera", "chelsea", "china", "coffee", "rocket"]


@pytest.fixture(scope="module")
def server(album, tmp_path_factory):
    root = shutil.copytree(album.collection, tmp_path_factory.mktemp("explore") / "collection")
    with serving("--collection", root, "--token", TOKEN, "--public", "search") as server:
        server.root = root
        yield server


@pytest.fixture
def client(server):
    with Client(str(server.base_url), TOKEN) as client:
        yield client


def folders(clusters):
    return sorted([image["path"].split("/")[0] for image in it["images"]] for it in clusters)


def kept_files(root):
    return set(root.glob("derived/overview-*/overview.npz"))


def test_the_command_finds_the_things_keeps_them_and_labels_one_whole(album_collection):
    here = "--collection", album_collection
    found = lookalike_json("clusters", *here)
    assert folders(found["clusters"]) == [[it] * 3 for it in THINGS]
    assert {it["name"] for it in found["clusters"]} == {None}
    kept, first = kept_files(album_collection), found["clusters"][0]

    changes = "--set-label", "best", "--add-tag", "seen"
    assert lookalike("clusters", "--cluster", first["id"], *changes, *here).stdout == "Updated 3 images.\n"
    changed = lookalike_json("list", "--label", "best", "--tag", "seen", *here)["images"]
    assert {it["id"] for it in changed} == {it["id"] for it in first["images"]}

    table = lookalike("clusters", *here)
    assert table.stdout.splitlines()[1].split()[:2] == [str(first["id"]), "3"]
    assert table.stderr == "6 clusters, and 0 images in none.\n"
    assert kept_files(album_collection) == kept and len(kept) == 1
    assert "need --cluster" in lookalike("clusters", *changes, *here, check=False).stderr


def test_an_empty_collection_has_no_clusters(blank_collection):
    found = lookalike_json("clusters", "--collection", blank_collection)
    assert found == {"clusters": [], "left_out": 0, "work": None}


def test_the_layout_puts_each_image_beside_its_kind(client):
    cluster_of = {image.id: it.id for it in client.clusters() for image in it.images}
    points = client.layout().points
    assert {it.id: it.cluster for it in points} == cluster_of and len(points) == 18
    positions, labels = [(it.x, it.y) for it in points], np.array([it.label for it in points])
    assert (labels[KDTree(positions).query(positions, 2)[1][:, 1]] == labels).all()


def test_filters_choose_what_is_grouped(client):
    two = client.clusters(label=["coffee", "rocket"])
    assert folders(it.model_dump() for it in two) == [["coffee"] * 3, ["rocket"] * 3]
    assert client.clusters(where={"view": 0}) == []  # one of each thing
    assert [it.cluster for it in client.layout(where={"view": 0}).points] == [None] * 6
    assert (client.clusters(label="nothing"), client.layout(label="nothing").points) == ([], [])


def test_a_cluster_is_paged_and_tagged_whole_but_only_by_its_own_id(client, server):
    first = client.clusters()[0]
    ids = [it.id for it in first.images]
    page = body(server.get(f"/api/clusters/{ids[2]}?limit=1&offset=1", headers=bearer()))
    assert (page["id"], page["size"], [it["id"] for it in page["images"]]) == (ids[0], 3, ids[1:2])

    assert client.update_cluster(first.id, {"add_tags": ["kept"]}).ids == ids
    tagged = {it.id: it.label for it in client.images(tag="kept")}
    assert tagged == {it.id: it.label for it in first.images}
    with pytest.raises(LookalikeError, match=f"There is no cluster {ids[1]}"):
        client.update_cluster(ids[1], {"label": "wrong"})
    assert "something to change" in detail(
        server.patch(f"/api/clusters/{ids[0]}", json={}, headers=bearer()), 422
    )
    assert [server.get(f"/api/{it}").status_code for it in ("clusters", "layout", "batch/images")] == [
        401
    ] * 3


def test_new_pictures_are_grouped_and_a_deleted_one_leaves_the_rest_in_place(client):
    before = client.clusters()
    added = [
        client.add(jpeg("flower", number), label=str(number)) for number in (0, 1, 2, 3, 3)
    ]  # one is a copy
    largest, *rest = client.clusters()
    assert {it.id for it in largest.images} == {it.id for it in added} and len(rest) == len(before)
    places = {it.id: (it.x, it.y) for it in client.layout().points}
    client.delete(added[0].id)
    del places[added[0].id]
    assert {it.id: (it.x, it.y) for it in client.layout().points} == places
    client.delete(*(it.id for it in added[1:]))


def test_pictures_outside_the_sample_join_their_clusters(library, monkeypatch):
    for number in range(8):
        for thing in 2, 3, 4:
            library.put(f"{thing}/{number}.jpg", 10 * number + thing)
    library.index(library.folder)
    monkeypatch.setattr(making, "SAMPLE", 18)
    monkeypatch.setattr(making, "BATCH", 4)
    catalogue, label_of = (
        library.collection.catalogue,
        {it.frame_id: it.label for it in library.images().values()},
    )
    made = making.make_overview(catalogue, contents.frame_ids(catalogue), with_siglip=False)
    pairs = set(zip(map(label_of.get, made.frame_ids), made.clusters, strict=True))
    assert len(pairs) == 3 and set(made.clusters) == {0, 1, 2}
    assert np.isfinite(made.positions).all(axis=1).sum() == 18


def test_only_the_latest_overviews_are_kept_and_a_damaged_one_is_passed_over(library):
    each = [Filters(tags=(str(it),)) for it in range(MOST_KEPT + 1)]
    for count, filters in enumerate(each):
        keep_overview(library.collection, filters, Overview.blank(np.arange(count)))
    assert kept_overview(library.collection, each[0]) is NO_OVERVIEW
    assert len(kept_overview(library.collection, each[3]).frame_ids) == 3
    assert len(kept_files(library.root)) == MOST_KEPT
    library.assert_sound()
    for file in kept_files(library.root):
        file.write_bytes(file.read_bytes()[:100])
    assert kept_overview(library.collection, each[3]) is NO_OVERVIEW


def test_a_read_only_collection_is_explored_without_keeping_anything(album_collection):
    collection = Collection(album_collection)
    collection.catalogue.is_read_only = True
    explorer, masks = Explorer(), Masks(collection.catalogue)
    wait_until(lambda: not explorer.explore(collection, masks, Filters()).work)
    assert len(explorer.latest(collection, masks, Filters()).clusters().clusters) == 6
    assert not kept_files(album_collection)


@pytest.mark.slow
def test_siglip_names_the_clusters_once_it_is_turned_on(album, album_collection):
    lookalike("clusters", "--collection", album_collection)
    lookalike("index", album.folder, "--text", "--collection", album_collection)
    found = lookalike_json("clusters", "--collection", album_collection)["clusters"]
    names = {it["images"][0]["label"]: it["name"] for it in found}
    assert (names["chelsea"], names["coffee"]) == ("cat", "coffee")


@pytest.mark.slow
def test_the_papers_features_are_clustered_too(album, tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "indexer/catalogue/format_1/sift.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")  # its codebook is trained already
    here = "--collection", tmp_path / "collection"
    lookalike("index", album.folder, *here)
    found = folders(lookalike_json("clusters", "--folder", album.folder, *here)["clusters"])
    assert len(found) >= 2 and all(len(set(it)) == 1 for it in found)
