"""A snapshot's masks, and searches in which they allow more than the indexes hold."""

import numpy as np
import pytest

from indexer.catalogue import contents
from indexer.encoding.jobs import Job, encode_file
from indexer.filters.filters import EVERYTHING
from indexer.indexes.reader import Reader
from indexer.indexes.snapshot import Snapshot


@pytest.mark.parametrize("mode", ["auto", "instance", "similar", "category"])
def test_a_search_ends_when_the_only_frames_left_are_in_no_index(library, monkeypatch, mode):
    library.fill("a/0.jpg", "a/1.jpg", "b/2.jpg", "b/3.jpg")
    expected = [it.id for it in library.search(0, mode=mode)]
    monkeypatch.setattr(
        Snapshot, "mask", lambda self, _: np.ones(self.last_frame_id + 1, bool)
    )  # 0 is no frame
    assert [it.id for it in library.search(0, mode=mode)] == expected


def test_a_mask_forgets_the_frames_that_a_new_encoding_replaced(library):
    library.fill("a.jpg", "b.jpg")
    reader, catalogue = Reader(library.collection), library.collection.catalogue
    assert reader.snapshot().mask(EVERYTHING).sum() == 2
    encoded = encode_file(Job(library.collection.model, library.folder / "a.jpg"))
    with catalogue.writing():
        contents.renew(catalogue, encoded)
    assert (
        np.flatnonzero(reader.snapshot().mask(EVERYTHING)).tolist() == contents.frame_ids(catalogue).tolist()
    )
