from concurrent.futures import ThreadPoolExecutor
from threading import Event

from indexer.catalogue import contents, read_ahead, records
from indexer.catalogue.collection import Collection


def test_encodings_are_read_to_their_ends_on_other_threads(album_collection, monkeypatch):
    catalogue, found = Collection(album_collection).catalogue, []
    frame_ids, value = contents.frame_ids(catalogue)[: read_ahead.READERS], catalogue.value
    ends = [value("SELECT keypoints FROM encodings WHERE frame = ?", [it])[-1:] for it in frame_ids.tolist()]
    monkeypatch.setattr(catalogue, "value", lambda *question: found.append(value(*question)))
    with ThreadPoolExecutor(1) as readers:
        monkeypatch.setattr(read_ahead, "_readers", readers)
        read_ahead.begin_encodings(catalogue, frame_ids)
    assert found == ends


def test_descriptions_are_sampled_to_the_last_unless_the_server_stops(album_collection, monkeypatch):
    catalogue, read, stopping = Collection(album_collection).catalogue, [], Event()
    monkeypatch.setattr(read_ahead, "ROWS_APART", 2)
    monkeypatch.setattr(records, "by_frame_ids", lambda _, frame_ids: read.extend(frame_ids))
    read_ahead.descriptions(catalogue, stopping)
    stopping.set()
    read_ahead.descriptions(catalogue, stopping)
    assert read == contents.frame_ids(catalogue)[::2].tolist()
