import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from app.answers.duplicates import duplicates
from indexer.duplicates import checking
from indexer.duplicates.grouping import gather
from indexer.errors import Unavailable
from indexer.store import edits
from indexer.store.collection import Collection
from indexer.store.copy_search import DIRECTORY, Link
from tests.library import Library
from tests.photos import photo, save, view
from tests.running import lookalike, lookalike_json

FRAMES = 9
COFFEE = [
    ("coffee.png", "original"),
    ("coffee.jpg", "re-encoded"),
    ("coffee-small.jpg", "resized"),
    ("coffee-left.jpg", "cropped"),
    ("coffee-right.jpg", "cropped"),
]
CAT = [("cat.jpg", "original"), ("more/cat.jpg", "identical")]


@pytest.fixture(scope="module")
def built(blank_collection, tmp_path_factory):
    """The originals are removed once they are indexed, so nothing here can read them."""
    library, coffee = Library(tmp_path_factory.mktemp("duplicates"), blank_collection), photo("coffee")
    pictures = {
        "coffee.png": coffee,
        "coffee.jpg": coffee,
        "coffee-small.jpg": coffee.reduce(2),
        "coffee-left.jpg": coffee.crop((0, 0, 480, 400)),
        "coffee-right.jpg": coffee.crop((180, 30, 600, 400)),
        "coffee-view.jpg": view("coffee", 1),
        "cat.jpg": photo("chelsea"),
        "more/cat.jpg": photo("chelsea"),
    }
    for name, picture in pictures.items():
        save(picture, library.folder / name)
    save(coffee.reduce(2), library.folder / "pages.tiff", save_all=True, append_images=[coffee.reduce(4)])
    library.index(library.folder)
    shutil.rmtree(library.folder)
    return library.root


@pytest.fixture
def collection(built, tmp_path):
    return Collection(shutil.copytree(built, tmp_path / "collection"))


@pytest.fixture
def one_at_a_time(monkeypatch):
    monkeypatch.setattr(checking, "BATCH", 1)


def listed(found):
    return [[(image.path, image.relation) for image in group.images] for group in found.groups]


def test_the_command_lists_each_group_best_first_with_pixels_and_bytes(collection):
    body = lookalike_json("duplicates", "--collection", collection.root)
    assert [group["kind"] for group in body["groups"]] == ["copies", "identical"]
    assert [[(it["path"], it["relation"]) for it in group["images"]] for group in body["groups"]] == [
        COFFEE,
        CAT,
    ]
    small = body["groups"][0]["images"][2]
    lines = lookalike("duplicates", "--collection", collection.root).stdout.splitlines()
    assert lines[3].split()[:6] == ["1", "resized", "300", "×", "200", f"{small['bytes']:,}"]
    assert lines[-1] == "2 groups of duplicates."


def test_pages_share_out_the_groups(collection):
    pages = [duplicates(collection, limit=1, offset=offset) for offset in range(3)]
    assert [listed(page) for page in pages] == [[COFFEE], [CAT], []]
    assert {page.total for page in pages} == {2}


def test_each_call_with_a_budget_goes_on_from_the_last(collection, one_at_a_time):
    calls = [duplicates(collection, budget_s=0) for _ in range(FRAMES)]
    assert [call.checked for call in calls] == list(range(1, FRAMES + 1))
    assert [call.complete for call in calls] == [False] * (FRAMES - 1) + [True]
    assert listed(calls[0]) == [CAT]
    assert listed(calls[-1]) == [COFFEE, CAT]
    assert len(list((collection.root / DIRECTORY).glob("*.npy"))) <= 3, "merged files of keys are removed"


def test_a_caller_with_a_budget_does_not_wait_for_another(collection):
    with FileLock(collection.root / ".duplicates.lock"):
        found = duplicates(collection, budget_s=0.05)
    assert (found.checked, found.complete) == (0, False)


def test_callers_at_the_same_time_get_the_same_groups(collection):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: listed(duplicates(collection)), range(4))) == [[COFFEE, CAT]] * 4


def test_groups_follow_deletions_and_two_crops_part_without_their_original(collection):
    ids = {image.path: image.id for group in duplicates(collection).groups for image in group.images}
    for path in ("coffee.png", "cat.jpg"):
        edits.delete(collection, ids[path])
    assert listed(duplicates(collection)) == [[("coffee.jpg", "original"), *COFFEE[2:]]]
    for path in ("coffee.jpg", "coffee-small.jpg"):
        edits.delete(collection, ids[path])
    assert listed(duplicates(collection)) == []


def test_only_new_frames_are_checked(library, one_at_a_time):
    save(photo("chelsea").reduce(2), library.folder / "small.jpg")
    library.fill("astronaut.jpg", "camera.jpg")
    assert listed(duplicates(library.collection)) == []
    save(photo("chelsea"), library.folder / "large.jpg")
    library.index()
    found = duplicates(library.collection, budget_s=0)
    assert found.complete
    assert listed(found) == [[("large.jpg", "original"), ("small.jpg", "resized")]]


def test_two_shots_of_a_still_scene_are_no_copies_but_a_file_with_new_tags_is(library):
    scene = np.asarray(photo("chelsea"))
    noises = np.random.default_rng(0).normal(0, 2, (2, *scene.shape))
    first, second = (Image.fromarray((scene + noise).clip(0, 255).astype(np.uint8)) for noise in noises)
    save(first, library.folder / "first.jpg", quality=90)
    save(first, library.folder / "tagged.jpg", quality=90, comment="Chelsea")
    save(second, library.folder / "second.jpg", quality=90)
    library.index(library.folder)
    assert listed(duplicates(library.collection)) == [
        [("tagged.jpg", "original"), ("first.jpg", "re-encoded")]
    ]


def test_findings_from_another_history_of_the_catalogue_are_checked_again(collection, one_at_a_time):
    duplicates(collection)
    with collection.catalogue.writing():
        collection.catalogue.execute("DELETE FROM frames WHERE id > 4")
        collection.catalogue.execute("UPDATE sqlite_sequence SET seq = 4 WHERE name = 'frames'")
    assert duplicates(collection, budget_s=0).checked == 1


@pytest.mark.parametrize("names", ["*.sqlite", "*.npy"])
@pytest.mark.parametrize(
    "left", [b"nonsense" * 300, 140, 20], ids=["overwritten", "cut short", "cut shorter"]
)
def test_damaged_findings_are_named_and_may_be_deleted(collection, names, left):
    duplicates(collection)
    [file] = (collection.root / DIRECTORY).glob(names)
    file.write_bytes(left if isinstance(left, bytes) else file.read_bytes()[:left])
    with pytest.raises(Unavailable, match=DIRECTORY) as refusal:
        duplicates(collection)
    assert str(collection.root) not in str(refusal.value)
    shutil.rmtree(collection.root / DIRECTORY)
    assert listed(duplicates(collection)) == [COFFEE, CAT]


def test_a_crop_that_two_shots_share_does_not_join_them():
    links = [Link("first", "crop", 0.3), Link("second", "crop", 0.3)]
    assert gather(["crop", "first", "second"], links) == [{"first": 1, "crop": 0.3}, {"second": 1}]


CONTENTS = st.sampled_from("abcdefgh")


@given(
    st.permutations("abcdef"),
    st.lists(
        st.builds(Link, CONTENTS, CONTENTS, st.sampled_from([0.5, 1])).filter(
            lambda it: it.better != it.lesser
        )
    ),
)
def test_each_content_is_in_one_group_and_is_linked_to_its_best_directly(contents, links):
    groups = gather(contents, links)
    assert sorted(content for group in groups for content in group) == sorted(contents)
    for best, *others in groups:
        assert set(others) <= {link.lesser for link in links if link.better == best}
