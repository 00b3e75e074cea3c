import io

import numpy as np
import pytest

from app.answers.derivations import refresh
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from app.upkeep.indexing import IndexRequest
from app.upkeep.passes import run_passes
from indexer.catalogue import contents, pass_state
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.errors import Conflict
from indexer.passes import runner
from indexer.passes.siglip import SIGLIP, model
from indexer.passes.siglip import store as text_vectors
from indexer.passes.siglip.index import WINDOWS
from indexer.passes.siglip.joint_classes import JOINT_CLASSES
from indexer.sync.update import Workforce
from models.sphere import kilometres, to_vectors
from tests.app.http.calls import jpeg
from tests.dask_cluster import dask_cluster
from tests.running import lookalike

pytestmark = pytest.mark.slow


def update(library, progress=lambda *_: None, **workforce):
    runner.turn(SIGLIP, library.collection.catalogue, on=True)
    run_passes(IndexRequest(library.root, workforce=Workforce(1, **workforce)), progress)


def find(library, text):
    return library.engine.search(Query([]), SearchOptions(text=text))


def vectors(catalogue):
    return text_vectors.read(catalogue, contents.frame_ids(catalogue))[1]


def test_a_stopped_pass_answers_from_what_is_done_and_resumes_without_originals(library, monkeypatch):
    library.fill(*(f"{number}.jpg" for number in range(10)))
    library.folder.rename(library.home / "unplugged")
    monkeypatch.setattr(runner, "COMMIT_EVERY_S", 0)
    counted = []

    def stop_at_eight(stage, done=0, total=0):
        if done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        update(library, stop_at_eight)
    found = find(library, "a cat")
    assert (found.coverage.done, found.coverage.total, len(found.results)) == (4, 10, 4)
    assert found.results[0].path == "2.jpg"
    unreached = library.engine.recall(library.ids()["9.jpg"])
    assert len(library.engine.search(unreached, SearchOptions(text="in red")).results) == 4

    update(library, lambda stage, done=0, total=0: total and counted.append(done))
    assert counted == [4, 8, 10]
    assert find(library, "a rocket").results[0].path == "7.jpg"
    library.assert_sound()


def test_with_no_labels_and_no_places_everyday_things_and_the_world_answer(library):
    library.fill("a.jpg")
    update(library)
    engine = library.engine
    named = engine.classify(engine.read(io.BytesIO(jpeg("chelsea"))))
    assert (named.source, named.predictions[0].label) == ("everyday", "cat")
    guess = engine.geocode(engine.read(io.BytesIO(jpeg("china")))).estimate
    apart = kilometres(*to_vectors(np.array([(guess.lat, guess.lon), (39.9996, 116.2687)])))
    assert guess.source == "world" and apart < 25 < guess.radius_km and guess.place == "in or near China"


def test_the_text_vectors_join_the_classes_where_they_help_and_leave_with_no_text(library, data):
    """Scenes that are easily confused, from the set whose figure is in the manual."""
    for label in ("Bedroom", "LivingRoom", "Kitchen", "Industrial", "InsideCity", "Store"):
        for file in sorted((data / "scene15" / "database" / label).iterdir())[:25]:
            library.put(f"{label}/{file.name}", file.read_bytes())
    library.index(library.folder)
    engine, file = library.engine, min((data / "scene15" / "query" / "Kitchen").iterdir())

    def best():
        return engine.classify(engine.read(io.BytesIO(file.read_bytes()))).predictions[0]

    plain = best()
    update(library)
    assert engine.reader.snapshot().piece(JOINT_CLASSES).classifier
    assert best().label == "Kitchen" and best() != plain
    runner.turn(SIGLIP, library.collection.catalogue, on=False)
    library.index()
    assert best() == plain and not list(library.root.glob("derived/joint*"))


def test_a_damaged_thumbnail_is_passed_over(library):
    library.fill("a.jpg", "b.jpg")
    library.collection.catalogue.execute("UPDATE thumbnails SET jpeg = x'FFD8' WHERE frame = 1")
    update(library)
    assert [it.path for it in find(library, "a man").results] == ["b.jpg"]


def test_a_borrowed_content_brings_its_vector(library, tmp_path):
    library.fill("a.jpg")
    update(library)
    lender, borrower = (
        library.collection.catalogue,
        Collection.create(tmp_path / "b", ModelChoice()).catalogue,
    )
    with borrower.writing():
        contents.copy(lender, borrower, library.images()["a.jpg"].content)
    assert np.array_equal(vectors(borrower), vectors(lender))
    assert text_vectors.thumbnails_to_encode(borrower, [1]) == [(1, None)]


def test_a_question_never_starts_the_download(library, tmp_path, monkeypatch):
    library.fill("a.jpg")
    update(library)
    monkeypatch.setattr(model, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    for _ in ("missing", "damaged"):
        with pytest.raises(Conflict, match="not on this machine"):
            find(library, "a cat")
        assert not model.is_converted()
        (model.cache_directory() / "towers").mkdir(parents=True)


def test_vectors_without_windows_stay_searchable_while_they_gain_them(library, monkeypatch):
    library.fill(*(f"{number}.jpg" for number in range(10)))
    update(library)
    catalogue = library.collection.catalogue
    with catalogue.writing():  # as format 2 left it
        catalogue.execute("UPDATE text_vectors SET windows = NULL")
        pass_state.reset(catalogue, SIGLIP.name)
        catalogue.put("text_passed", 10)
    refresh(library.collection, afresh=True)
    monkeypatch.setattr(runner, "COMMIT_EVERY_S", 0)
    seen = []

    def look(stage, done=0, total=0):
        found, windows = find(library, "a rocket"), library.engine.reader.snapshot().piece(WINDOWS)
        seen.append((found.coverage.done, found.results[0].path, windows.size))

    update(library, look)
    assert set(seen) == {(10, "7.jpg", size) for size in (0, 4, 8, 10)}


def test_neither_index_nor_a_search_waits_for_the_built_in_lists(library, monkeypatch):
    monkeypatch.setattr(model.TextModel, "remembered", lambda *_: pytest.fail("a list was asked for"))
    monkeypatch.setattr(model, "has_lists", lambda: False)
    library.fill("a.jpg", "b.jpg", "cat.jpg")
    update(library)
    assert find(library, "a cat").results[0].path == "cat.jpg"
    with library.collection.served(alone=False):
        found = library.engine.analyze(library.engine.read(io.BytesIO(jpeg("chelsea"))), SearchOptions())
    assert found.search.results[0].path == "cat.jpg" and found.classify is None


def test_dask_workers_give_the_same_vectors(library):
    library.fill(*(f"{number}.jpg" for number in range(6)))
    catalogue = library.collection.catalogue
    with dask_cluster() as cluster:
        cluster.staff(1)
        update(library, scheduler=cluster.address)
    from_cluster = vectors(catalogue)
    catalogue.execute("DELETE FROM text_vectors")
    pass_state.reset(catalogue, SIGLIP.name)
    update(library)
    assert len(from_cluster) == 6 and np.array_equal(from_cluster, vectors(catalogue))


def test_index_remembers_text_and_an_unchanged_run_loads_no_model(library):
    library.fill("a.jpg")
    lookalike("index", "--collection", library.root, "--text")
    library.put("cat.jpg", 2)
    lookalike("index", "--collection", library.root)
    assert find(library, "a cat").results[0].path == "cat.jpg"
    imports = lookalike("index", "--collection", library.root, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "sqlite3" in imports and "onnxruntime" not in imports and "faiss" not in imports
