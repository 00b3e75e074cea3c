from concurrent.futures import ThreadPoolExecutor

from indexer.catalogue import contents, read_ahead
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
