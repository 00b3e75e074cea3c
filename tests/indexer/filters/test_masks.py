import json
from dataclasses import replace
from datetime import date
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.answers.derivations import refresh
from app.parsing import FilterOptions
from indexer.catalogue import edits, records
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.description import Description
from indexer.filters import common_lookups, pairs
from indexer.filters import store as filtered
from indexer.filters.common_lookups import CommonLookups
from indexer.filters.filters import Filters
from indexer.filters.masks import Masks
from indexer.filters.pairs import Pairs
from indexer.indexes.reader import Reader
from indexer.maintenance.check import check
from models.location import Location
from models.presets.preset import DEFAULT_PRESET
from models.sphere import kilometres, to_vectors

CONTENTS = 5
KINDS = ["image", "video"]
words = st.sampled_from(["a", "b", "c"])
places = st.builds(Location, st.floats(-90, 90), st.floats(-180, 180))
prices = st.sampled_from(["9", "10", "10.0", "10,5", "010", "free"])
days = st.dates(date(2018, 6, 29), date(2018, 7, 2)).map(str)
files = st.fixed_dictionaries(
    {
        "content": st.integers(0, CONTENTS - 1),
        "state": st.sampled_from(["present", "present", "missing"]),
        "label": st.none() | words,
        "metadata": st.fixed_dictionaries({}, optional={"a": words, "a:b": words, "price": prices}),
        "place": st.none() | places,
        "taken_at": st.none() | days.map(lambda day: f"{day}T00:00:00+09:00"),
        "tags": st.lists(words.map(str.upper), unique=True),
    }
)
NUMBERS = {"9": 9, "10": 10, "10.0": 10, "10,5": 10.5}


def price(file):
    return NUMBERS.get(file["metadata"].get("price"))


def is_near(file, centre, radius_km):
    ends = file["place"] and to_vectors(np.array([(it.lat, it.lon) for it in (file["place"], centre)]))
    return file["place"] and kilometres(*ends) <= radius_km


def option(values, typed, meaning):
    """Options as typed, each with the plain definition of what passes."""
    return values.map(lambda value: (typed(value), lambda file: bool(meaning(file, value))))


def as_json(document):
    return {"filter": json.dumps(document)}


options = st.one_of(
    option(st.lists(words, min_size=1), lambda it: {"label": it}, lambda file, it: file["label"] in it),
    option(
        st.lists(words), lambda it: {"tag": it}, lambda file, it: {*map(str.upper, it)} <= {*file["tags"]}
    ),
    option(words, lambda it: {"where": [f"a:b:{it}"]}, lambda file, it: file["metadata"].get("a:b") == it),
    option(st.just(10), lambda it: {"where": ["price:10"]}, lambda file, it: price(file) == it),
    option(days, lambda it: {"taken_after": it}, lambda file, it: (file["taken_at"] or "") >= it),
    option(days, lambda it: {"taken_before": it}, lambda file, it: (file["taken_at"] or "z") < it),
    option(st.booleans(), lambda it: {"has_location": it}, lambda file, it: bool(file["place"]) == it),
    option(
        st.sampled_from(KINDS), lambda it: {"kind": it}, lambda file, it: KINDS[file["content"] % 2] == it
    ),
    option(st.just("free"), lambda it: {"q": "FREE"}, lambda file, it: file["metadata"].get("price") == it),
    option(
        st.tuples(places, st.floats(1, 25_000)),
        lambda it: {"near": f"{it[0].lat},{it[0].lon}", "radius_km": it[1]},
        lambda file, it: is_near(file, *it),
    ),
    option(
        st.integers(9, 11),
        lambda it: as_json({"price": {"$lt": it}}),
        lambda file, it: (price(file) or 99) < it,
    ),
    option(
        st.integers(9, 11), lambda it: as_json({"price": {"$ne": it}}), lambda file, it: price(file) != it
    ),
    option(
        st.lists(words),
        lambda it: as_json({"$or": [{"a": {"$nin": it}}, {"price": {"$exists": False}}]}),
        lambda file, it: file["metadata"].get("a") not in it or "price" not in file["metadata"],
    ),
)
outside = st.none() | st.tuples(st.sampled_from(["a", "label"]), st.tuples(words, words))


@st.composite
def filters(draw):
    """Filters, and their plain definition."""
    chosen = {min(typed): (typed, meaning) for typed, meaning in draw(st.lists(options, max_size=2))}.values()
    groups = draw(outside)

    def passes(file):
        grouped = groups and (file["metadata"] | {"label": file["label"]}).get(groups[0]) in groups[1]
        return file["state"] == "present" and not grouped and all(meaning(file) for _, meaning in chosen)

    parsed = FilterOptions(**{name: value for typed, _ in chosen for name, value in typed.items()}).parsed()
    return replace(parsed, outside_groups=groups), passes


def catalogue_in(directory):
    """Content n has the frames 2n + 1 and 2n + 2."""
    Catalogue.create(directory / "catalogue", DEFAULT_PRESET)
    catalogue = Catalogue(directory / "catalogue")
    catalogue.execute("PRAGMA synchronous = OFF")
    for content in range(CONTENTS):
        catalogue.execute("INSERT INTO contents VALUES (?, ?, 1)", [content, KINDS[content % 2]])
        for position in (0, 1):
            catalogue.execute("INSERT INTO frames VALUES (NULL, ?, ?, 1, 1, 0)", [content, position])
    return catalogue


def write(catalogue, number, file):
    with catalogue.writing():
        if file is None:
            catalogue.execute("DELETE FROM files WHERE id = ?", [number])
            return
        said = Description(
            file["label"], file["place"], None, file["metadata"], file["taken_at"], file["tags"]
        )
        catalogue.execute(
            """INSERT INTO files (id, content, state, given) VALUES (:id, :content, :state, :given)
               ON CONFLICT (id) DO UPDATE SET content = :content, state = :state, given = :given""",
            file | {"id": number, "given": said.to_json()},
        )


@patch.object(common_lookups, "COMMON_FROM", 1)
def published(catalogue):
    """As in a very large collection, where every term is common."""
    found = Pairs.current(catalogue, None)
    return replace(found, common=CommonLookups.build(catalogue, found.columns["file_id"]))


@given(st.lists(st.tuples(st.integers(1, 6), files | st.none(), filters()), min_size=4, max_size=15))
def test_new_and_remembered_filters_follow_every_edit(tmp_path_factory, steps):
    catalogue = catalogue_in(tmp_path_factory.mktemp("masks"))
    masks, saved, stored, asked = Masks(catalogue), None, {}, []
    for number, file, new in steps:
        write(catalogue, number, file)
        stored[number] = file
        asked.append(new)
        revision, reopened = catalogue.revision(), Masks(catalogue)
        reopened.begin_from(saved)
        saved = published(catalogue) if number <= 2 else saved
        for wanted, passes in asked:
            passing = [it for it in stored.values() if it and passes(it)]
            frame_ids = {2 * it["content"] + offset for it in passing for offset in (1, 2)}
            for each in masks, reopened:
                assert set(np.flatnonzero(each.get(wanted, revision, 2 * CONTENTS))) == frame_ids
            assert filtered.count(catalogue, wanted) == len(masks.selection(wanted).ids) == len(passing)
        assert records.label_count(catalogue) == len(records.label_counts(catalogue))


def test_a_new_reader_begins_from_the_published_pairs(album_collection, monkeypatch):
    collection, listed, since = Collection(album_collection), filtered.pairs, []
    monkeypatch.setattr(pairs, "MOST_CHANGES", 5)
    refresh(collection)
    saved_at, (gone, *kept) = (
        collection.catalogue.revision(),
        filtered.page(collection.catalogue, Filters(), 99),
    )
    edits.delete(collection, gone.id)

    def noting(catalogue, columns, condition, changed_after):
        since.append(changed_after)
        return listed(catalogue, columns, condition, changed_after)

    monkeypatch.setattr(filtered, "pairs", noting)
    allowed = Reader(collection).snapshot().mask(Filters())
    assert set(np.flatnonzero(allowed)) >= {it.frame_id for it in kept}
    assert not allowed[gone.frame_id]
    assert since == [saved_at]
    assert (check(collection).problems, check(collection).leftovers) == ([], 0)


@pytest.mark.parametrize(
    "typed",
    [
        {"q": "free"},
        {"tag": ["a"]},
        {"label": ["b"]},
        {"near": "1,2", "radius_km": 5},
        {"area": "179,0,3,1"},
        as_json({"a": {"$in": ["free", "c"]}}),
        as_json({"price": {"$gte": 10, "$exists": True}}),
    ],
)
def test_what_many_files_pass_is_not_listed_from_the_catalogue(typed, tmp_path, monkeypatch):
    catalogue, file = catalogue_in(tmp_path), {"state": "present", "taken_at": None}
    passing = {"label": "b", "place": Location(1, 2), "tags": ["A"], "metadata": {"a": "free", "price": "10"}}
    failing = {"label": "c", "place": Location(1, 9), "tags": [], "metadata": {"price": "9"}}
    write(catalogue, 1, file | passing | {"content": 0})
    write(catalogue, 2, file | passing | {"content": 1, "metadata": {"a": "c", "b": "free", "price": "11"}})
    write(catalogue, 3, file | failing | {"content": 2})
    saved, masks = published(catalogue), Masks(catalogue)
    saved.common.save(tmp_path)
    masks.begin_from(replace(saved, common=CommonLookups.load(tmp_path)))
    write(catalogue, 1, file | failing | {"content": 0})
    write(catalogue, 40, file | passing | {"content": 3})

    monkeypatch.delattr(filtered, "files_passing")
    assert sorted(masks.selection(FilterOptions(**typed).parsed()).ids) == [2, 40]
