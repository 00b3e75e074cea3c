from threading import Event

import pytest

from indexer.catalogue import contents
from indexer.catalogue.collection import Collection
from indexer.filters import store as filtered
from indexer.indexes import preloading


@pytest.mark.parametrize("stopped", [False, True])
def test_every_index_is_read_though_one_is_empty_unless_the_server_stops(
    album_collection, monkeypatch, stopped
):
    collection, touch, read, stopping = (
        Collection(album_collection),
        preloading._touch_every_page,
        set(),
        Event(),
    )
    emptied, *others = sorted(collection.derived.glob("*/*"))
    emptied.write_bytes(b"")
    monkeypatch.setattr(preloading, "_touch_every_page", lambda file: (touch(file), read.add(file)))
    if stopped:
        stopping.set()
    preloading.preload(collection, stopping)
    assert read == (set() if stopped else set(others))


def test_descriptions_are_sampled_to_the_last_unless_the_server_stops(album_collection, monkeypatch):
    catalogue, read, stopping = Collection(album_collection).catalogue, [], Event()
    monkeypatch.setattr(preloading, "ROWS_APART", 2)
    monkeypatch.setattr(filtered, "by_frame_ids", lambda _, frame_ids: read.extend(frame_ids))
    preloading._read_descriptions(catalogue, stopping)
    stopping.set()
    preloading._read_descriptions(catalogue, stopping)
    assert read == contents.frame_ids(catalogue)[::2].tolist()
