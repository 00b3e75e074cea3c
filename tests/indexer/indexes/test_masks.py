import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.answers.derivations import refresh
from indexer.encoding.presets import DEFAULT_PRESET
from indexer.indexes import pairs
from indexer.indexes.masks import Masks
from indexer.indexes.pairs import Pairs
from indexer.indexes.reader import Reader
from indexer.maintenance.check import check
from indexer.store import edits, records
from indexer.store.catalogue import Catalogue
from indexer.store.collection import Collection
from indexer.store.records import Filters
from models.location import Location
from models.sphere import kilometres, to_vectors

CONTENTS = 5
words = st.sampled_from(["a", "b", "c"])
places = st.builds(Location, st.floats(-90, 90), st.floats(-180, 180))
files = st.fixed_dictionaries(
    {
        "content": st.integers(0, CONTENTS - 1),
        "state": st.sampled_from(["present", "present", "missing"]),
        "label": st.none() | words,
        "metadata": st.dictionaries(words, words),
        "place": places,
    }
)
filters = st.builds(Filters, where=st.tuples(st.tuples(words, words))) | st.builds(
    Filters,
    labels=st.just(()) | st.tuples(words, words),
    where=st.lists(st.tuples(words, words), max_size=2).map(tuple),
    near=st.none() | st.tuples(places, st.floats(1, 25_000)),
    outside_groups=st.none() | st.tuples(words | st.just("label"), st.tuples(words, words)),
)


def passes(file, wanted):
    said = file["metadata"] | {"label": file["label"]}
    if wanted.near:
        ends = to_vectors(np.array([(it.lat, it.lon) for it in (file["place"], wanted.near[0])]))
        if kilometres(*ends) > wanted.near[1]:
            return False
    return (
        file["state"] == "present"
        and (not wanted.labels or file["label"] in wanted.labels)
        and all(said.get(key) == value for key, value in wanted.where)
        and not (wanted.outside_groups and said.get(wanted.outside_groups[0]) in wanted.outside_groups[1])
    )


def catalogue_in(directory):
    """Content n has the frames 2n + 1 and 2n + 2."""
    Catalogue.create(directory / "catalogue", DEFAULT_PRESET)
    catalogue = Catalogue(directory / "catalogue")
    catalogue.execute("PRAGMA synchronous = OFF")
    for content in range(CONTENTS):
        catalogue.execute("INSERT INTO contents VALUES (?, 'video', 1, NULL, NULL)", [content])
        for position in (0, 1):
            catalogue.execute("INSERT INTO frames VALUES (NULL, ?, ?, 1, 1, 0)", [content, position])
    return catalogue


def write(catalogue, number, file):
    if file is None:
        catalogue.execute("DELETE FROM files WHERE id = ?", [number])
        return
    said = json.dumps({"label": file["label"], "metadata": file["metadata"], **vars(file["place"])})
    catalogue.execute(
        """INSERT INTO files (id, content, state, given) VALUES (:id, :content, :state, :given)
           ON CONFLICT (id) DO UPDATE SET content = :content, state = :state, given = :given""",
        file | {"id": number, "given": said},
    )


@given(st.lists(st.tuples(st.integers(1, 6), files | st.none(), filters), min_size=4, max_size=15))
def test_new_and_remembered_filters_follow_every_edit(tmp_path_factory, steps):
    catalogue = catalogue_in(tmp_path_factory.mktemp("masks"))
    masks, saved, stored, asked = Masks(catalogue), None, {}, []
    for number, file, new in steps:
        write(catalogue, number, file)
        stored[number] = file
        asked.append(new)
        revision, reopened = catalogue.revision(), Masks(catalogue)
        reopened.begin_from(saved)
        saved = Pairs.current(catalogue, None) if number == 1 else saved
        for wanted in asked:
            passing = [it for it in stored.values() if it and passes(it, wanted)]
            frame_ids = {2 * it["content"] + offset for it in passing for offset in (1, 2)}
            for each in masks, reopened:
                assert set(np.flatnonzero(each.get(wanted, revision, 2 * CONTENTS))) == frame_ids
            assert records.count(catalogue, wanted) == len(passing)
        assert records.label_count(catalogue) == len(records.label_counts(catalogue))


def test_a_new_reader_begins_from_the_published_pairs(album_collection, monkeypatch):
    collection, listed, since = Collection(album_collection), records.files_and_frames, []
    monkeypatch.setattr(pairs, "MOST_CHANGES", 5)
    refresh(collection)
    saved_at, (gone, *kept) = (
        collection.catalogue.revision(),
        records.page(collection.catalogue, Filters(), 99),
    )
    edits.delete(collection, gone.id)

    def noting(catalogue, changed_after):
        since.append(changed_after)
        return listed(catalogue, changed_after=changed_after)

    monkeypatch.setattr(records, "files_and_frames", noting)
    allowed = Reader(collection).snapshot().mask(Filters())
    assert set(np.flatnonzero(allowed)) >= {it.frame_id for it in kept}
    assert not allowed[gone.frame_id]
    assert since == [saved_at]
    assert (check(collection).problems, check(collection).leftovers) == ([], 0)
