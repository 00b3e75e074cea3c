import io

import numpy as np

from app.answers.derivations import refresh
from app.answers.engine import Engine
from app.retrieval.search import SearchOptions
from indexer.catalogue import contents, derived, edits
from indexer.catalogue.collection import Collection
from indexer.description import Description
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from indexer.indexes import classes
from indexer.indexes.classes import ClassIndex
from indexer.indexes.reader import Reader
from tests.photos import photo


def test_only_a_change_to_the_examples_trains_again(album_collection, monkeypatch):
    collection, fit, trainings = Collection(album_collection), classes.Classifier.fit, []
    catalogue = collection.catalogue
    first, second, *_ = filtered.page(catalogue, EVERYTHING, 5)
    monkeypatch.setattr(classes.Classifier, "fit", lambda *given: trainings.append(1) or fit(*given))

    edits.correct(collection, first.id, Description(), ("label",))
    refresh(collection)
    assert len(trainings) == 1

    edits.delete(collection, first.id)
    refresh(collection)
    assert len(trainings) == 1
    assert (
        Reader(collection).snapshot().classes.index.frame_ids.tolist()
        == contents.frame_ids(catalogue).tolist()
    )

    edits.correct(collection, second.id, Description(label="another"), ("label",))
    refresh(collection)
    assert "another" in Reader(collection).snapshot().classes.labels


def test_an_extended_index_is_as_a_new_one(album):
    snapshot = Reader(Collection(album.collection)).snapshot()
    catalogue, classifier, whole = snapshot.catalogue, snapshot.classes.classifier, snapshot.classes.index
    earlier = ClassIndex.build(catalogue, classifier, whole.frame_ids[:10])
    extended = ClassIndex.build(catalogue, classifier, whole.frame_ids[3:], earlier)
    assert extended.frame_ids.tolist() == whole.frame_ids[3:].tolist()
    assert np.allclose(extended.vectors[np.arange(15)], whole.vectors[np.arange(3, 18)], atol=1e-3)


def test_a_few_new_frames_are_searched_without_writing_the_index_again(album_collection, monkeypatch):
    collection = Collection(album_collection)
    engine, before = Engine(collection), derived.published(collection.catalogue)["classes"].names
    monkeypatch.setattr(classes, "MOST_LAG", 2.5 / 18)
    for count, name in enumerate(["rocket", "coins", "moon"], start=1):
        photo(name).rotate(90).save(file := io.BytesIO(), "JPEG")
        added, _ = edits.add(collection, file, name, engine.encoder.content(file), Description())
        refresh(collection)
        assert (derived.published(collection.catalogue)["classes"].names == before) == (count < 3)
        found = engine.search(engine.read(file), SearchOptions(mode="category", k=50)).results
        assert found[0].id == added.id
        assert len(found) == filtered.count(collection.catalogue)
