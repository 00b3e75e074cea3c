"""Conversions in this process, to a stand-in for `large` that is quick to make and has another shape of grid."""

import io
import shutil
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from app.answers.engine import Engine
from app.answers.live_engine import LiveEngine
from app.answers.status import status
from app.duplicates.groups import duplicates
from app.retrieval.search import SearchOptions
from app.upkeep import conversion, indexing
from indexer.catalogue import contents, edits, records, thumbnail_fallbacks, trash
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection, ModelChoice, models_in
from indexer.description import Description
from indexer.encoding import model_files
from indexer.encoding.jobs import encode_file
from indexer.errors import CollectionError, Outdated, Unavailable
from indexer.maintenance.backup import back_up, restore
from indexer.maintenance.check import check
from indexer.passes import runner
from indexer.passes.siglip import store as text_vectors
from models.presets.preset import PRESETS
from models.words.codebook import Codebook
from tests.library import InThisProcess, picture

OLD_PATCHES, NEW_PATCHES = 144, 36


@dataclass(frozen=True)
class WithEachJobsModel(InThisProcess):
    def encode(self, jobs, sizes, at_once):
        for index, job in enumerate(jobs):
            if self.before:
                self.before(job)
            yield index, encode_file(job)


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def quick_large(monkeypatch, blank_collection):
    def link_model(directory, *_):
        for name in "dino.onnx", "positions.npy":
            (directory / name).hardlink_to(blank_collection / "model" / name)

    monkeypatch.setitem(PRESETS, "large", replace(PRESETS["hybrid"], name="large", patches=NEW_PATCHES))
    monkeypatch.setattr(model_files, "write_dino", link_model)


def request(library, features=None, before=None):
    workforce = WithEachJobsModel(1, before=before)
    return indexing.IndexRequest(library.root, model=ModelChoice(features), workforce=workforce)


def convert(library, features="large", before=None, at=None):
    """`at` has something to do, once, for some stages of progress."""
    due = dict(at or {})
    try:
        return conversion.convert(
            request(library, features, before), lambda stage, *_: due.pop(stage, lambda: None)()
        )
    finally:
        reopen(library)


def reopen(library):
    library.collection = Collection(library.root)
    vars(library).pop("engine", None)


def stop():
    raise Killed


def convert_but_for_the_end(library):
    with suppress(Killed):
        convert(library, at={"Building the new indexes": stop})


def upload(engine, number, **described):
    file = io.BytesIO(picture(number))
    content = engine.encoder.content(file)
    return edits.add(engine.collection, file, f"{number}.jpg", content, Description(**described))[0].id


def patches_a_frame(collection):
    """Of every frame, to the nearest of the two presets'."""
    frame_ids = contents.frame_ids(collection.catalogue)
    grids = contents.patches(collection.catalogue, frame_ids)
    sizes = {np.prod(grids[it].codes.shape[:2]) for it in frame_ids}
    return {OLD_PATCHES if size > 100 else NEW_PATCHES for size in sizes}


def assert_converted(library, patches=NEW_PATCHES):
    catalogue = library.collection.catalogue
    assert patches_a_frame(library.collection) == {patches}
    assert models_in(library.root) == [library.collection.model.directory]
    assert not catalogue.value("SELECT count(*) FROM next_encodings")
    library.assert_sound()


def test_ids_corrections_uploads_the_trash_and_text_vectors_are_kept(library):
    ids = library.fill("cats/a.jpg", "cats/b.jpg", "dogs/c.jpg", "dogs/d.jpg")
    kept, trashed = upload(library.engine, 5, external_id="sku"), upload(library.engine, 6)
    library.correct(ids["cats/a.jpg"], label="lion")
    for image_id in trashed, ids["dogs/d.jpg"]:
        edits.delete(library.collection, image_id, trash=True)
    catalogue, vector = library.collection.catalogue, np.linspace(-1, 1, 768)
    with catalogue.writing():
        text_vectors.store(catalogue, 1, vector)
    before = library.images()

    done = convert(library)

    assert (done.frames, done.from_thumbnails) == (6, 0)
    assert library.images() == before
    assert text_vectors.read(library.collection.catalogue, np.array([1]))[1][0] == pytest.approx(
        vector, abs=1e-3
    )
    assert_converted(library)
    for image_id in trashed, ids["dogs/d.jpg"]:
        trash.restore(library.collection, image_id)
    assert [library.search(number)[0].id for number in (0, 3, 5, 6)] == [1, ids["dogs/d.jpg"], kept, trashed]


def test_killed_after_any_transaction_it_answers_and_goes_on(library, monkeypatch):
    ids = library.fill("a/0.jpg", "a/1.jpg", "b/2.jpg", "b/3.jpg")
    monkeypatch.setattr(runner, "COMMIT_EVERY_S", 0)
    writing, allowed, encoded, seen = Catalogue.writing, 0, [], set()

    @contextmanager
    def until_killed(catalogue):
        nonlocal left
        with writing(catalogue):
            yield
            if (left := left - 1) < 0:
                stop()

    def state():
        return library.collection.catalogue.execute("SELECT * FROM state").fetchall()

    while True:
        before, left = state(), allowed
        with suppress(Killed), monkeypatch.context() as patch:
            patch.setattr(Catalogue, "writing", until_killed)
            convert(library, before=lambda job: encoded.append(job.file.name))
            break
        allowed = allowed + 1 if state() == before else 1
        seen.add(library.collection.model.preset.name)
        assert library.search(2)[0].id == ids["b/2.jpg"]
        assert check(library.collection).problems == []

    assert seen == {"hybrid", "large"}
    assert encoded == sorted(encoded)  # it never went back
    indexing.index(request(library))
    assert_converted(library)


@pytest.mark.parametrize("most_late", [0, 20])
def test_changes_made_meanwhile_are_converted_too(library, monkeypatch, most_late):
    ids = library.fill("a.jpg", "b.jpg", "c.jpg", "d.jpg")
    monkeypatch.setattr(conversion, "MOST_LATE_FRAMES", most_late)
    old = library.engine

    def change_the_folder():
        assert status(old.collection, ready=True).work.model_dump() == {
            "stage": "Converting to large features",
            "done": 0,
            "total": 4,
        }
        library.move("a.jpg", "moved.jpg")
        library.put("b.jpg", 4)
        library.put("new.jpg", 5)
        (library.folder / "c.jpg").unlink()
        library.index()

    def upload_two():
        ids.update(sixth=upload(old, 6, label="x"), seventh=upload(old, 7, label="y"))

    done = convert(
        library,
        at={"Converting to large features": change_the_folder, "Building the new indexes": upload_two},
    )

    assert done.from_thumbnails == 0
    assert_converted(library)
    found = [library.search(number)[0].id for number in (0, 4, 5, 6, 7)]
    assert found == [ids["a.jpg"], ids["b.jpg"], library.ids()["new.jpg"], ids["sixth"], ids["seventh"]]


def test_thumbnails_stand_in_until_an_offline_folder_returns(library):
    ids = library.fill("a.jpg", "b.jpg")
    catalogue = library.collection.catalogue
    with catalogue.writing():
        text_vectors.store(catalogue, 1, np.ones(768))
    away = library.folder.rename(library.home / "away")

    assert convert(library).from_thumbnails == 2
    assert library.search(1)[0].id == ids["b.jpg"]
    assert_converted(library)

    away.rename(library.folder)
    indexing.index(request(library))
    catalogue = library.collection.catalogue
    assert library.ids() == ids and not thumbnail_fallbacks.marked(catalogue)
    frame_id = records.by_id(catalogue, ids["a.jpg"]).frame_id
    fresh = library.engine.encoder.content(io.BytesIO(picture(0))).frames[0].encoding.appearance.features
    assert contents.features(catalogue, np.array([frame_id]))[1][0] == pytest.approx(fresh, abs=1e-3)
    assert text_vectors.read(catalogue, np.array([frame_id]))[0].tolist() == [frame_id]
    library.assert_sound()


def test_a_file_that_has_become_another_picture_is_not_taken_for_the_old(library):
    ids = library.fill("a.jpg", "b.jpg")
    size = len(picture(0))
    library.put("a.jpg", picture(9)[:size].ljust(size, b"\0"))
    assert convert(library).from_thumbnails == 1
    assert library.search(0)[0].id == ids["a.jpg"]


def test_each_page_gets_its_own_encoding_even_if_the_file_is_now_sampled_otherwise(library):
    for name, numbers in {"a.tif": (0, 1), "b.tif": (2, 3)}.items():
        first, second = (Image.open(io.BytesIO(picture(it))) for it in numbers)
        first.save(library.folder / name, save_all=True, append_images=[second])
    library.index(library.folder)
    with library.collection.catalogue.writing():
        library.collection.catalogue.execute("UPDATE frames SET time_s = 7 WHERE id = 4")

    done = convert(library)

    assert (done.frames, done.from_thumbnails) == (4, 0)
    assert contents.frame_ids(library.collection.catalogue).tolist() == [1, 2, 5, 6]
    found = [library.search(number, mode="similar")[0] for number in range(4)]
    assert [(it.id, it.frame) for it in found] == [(1, 0), (1, 1), (2, 0), (2, 1)]


def test_a_given_codebook_is_kept_by_the_next_conversion(library):
    library.fill("a.jpg")
    given, file = (
        Codebook.kmeans(np.random.default_rng(0).random((200, 128), np.float32), 16),
        library.home / "words",
    )
    model_files.write_codebooks(file, {"keypoint": given})
    conversion.convert(replace(request(library), model=ModelChoice("large", file)))
    convert(library, "hybrid")
    assert np.array_equal(library.engine.reader.snapshot().vocabulary.codebook.words, given.words)


def test_what_holds_the_old_model_can_neither_read_nor_write_and_a_live_engine_begins_again(library):
    ids = library.fill("a.jpg", "b.jpg")
    old, presets = library.engine, []
    live = LiveEngine(old)

    def search():
        engine = live.engine
        presets.append(engine.encoder.preset.name)
        query = engine.read(io.BytesIO(picture(1)))
        convert(library)
        return engine.search(query, SearchOptions()).results[0].id

    assert live.across_change_over(search) == ids["b.jpg"]
    assert presets == ["hybrid", "large"]
    with pytest.raises(Outdated):
        old.recall(ids["a.jpg"])
    with pytest.raises(Outdated):
        upload(old, 5)
    library.assert_sound()


def test_naming_the_present_features_gives_a_conversion_up(library):
    library.fill("a.jpg", "b.jpg")
    convert_but_for_the_end(library)
    indexing.mend(library.collection)
    assert conversion.preview(request(library, "large")).frames == 0  # a repair has spared its work
    assert convert(library, "hybrid") is None
    assert_converted(library, OLD_PATCHES)


def test_a_damaged_next_model_is_made_again(library):
    library.fill("a.jpg", "b.jpg")
    convert_but_for_the_end(library)
    (Collection(library.root, upcoming=True).model.directory / "positions.npy").unlink()
    assert convert(library).frames == 2
    assert_converted(library)


def test_a_backup_follows_a_conversion_and_restores_either_side_of_it(library):
    library.fill("a.jpg", "b.jpg")
    backup, earlier = library.home / "backup", library.home / "earlier"
    convert_but_for_the_end(library)
    for target in backup, earlier:
        back_up(library.collection, target)
    convert(library)
    back_up(library.collection, backup)
    assert patches_a_frame(Collection(backup)) == {NEW_PATCHES} and len(models_in(backup)) == 1
    assert check(Collection(backup)).problems == []

    restore(earlier, library.root)
    reopen(library)
    assert patches_a_frame(library.collection) == {OLD_PATCHES}
    assert convert(library).frames == 0
    assert_converted(library)


def test_a_second_conversion_and_a_restore_are_refused_meanwhile(library):
    library.fill("a.jpg")
    back_up(library.collection, library.home / "backup")

    def interfere():
        with pytest.raises(Unavailable, match="A conversion is at work"):
            conversion.convert(request(library, "sift"))
        with pytest.raises(Unavailable, match="A conversion is at work"):
            restore(library.home / "backup", library.root)

    assert convert(library, at={"Converting to large features": interfere}).frames == 1


def test_without_room_it_does_not_begin(library, monkeypatch):
    library.fill("a.jpg")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50_000_000))
    with pytest.raises(CollectionError, match=r"about 200 MB more.* 50 MB free"):
        convert(library)
    assert_converted(library, OLD_PATCHES)


def test_every_frame_is_checked_for_copies_again(library):
    library.fill("a.jpg", "b.jpg")
    stages = []
    duplicates(library.collection)
    convert(library)
    duplicates(library.collection, progress=lambda *said: stages.append(said))
    assert ("Looking for copies", 2, 2) in stages


def test_an_empty_collection_is_converted(library):
    assert convert(library).frames == 0
    assert Engine(library.collection).encoder.preset.name == "large"
