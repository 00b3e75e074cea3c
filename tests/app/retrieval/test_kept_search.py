from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.retrieval.kept_search import KeptSearch
from indexer.catalogue import contents
from indexer.catalogue.collection import Collection
from indexer.filters.filters import EVERYTHING
from indexer.indexes.reader import Reader


@pytest.fixture(scope="module")
def asked(album):
    snapshot = Reader(Collection(album.collection)).snapshot()
    return snapshot, contents.keypoints(snapshot.catalogue, np.array([1]))[1]


@given(st.integers(0, 10**6), st.integers(3, 25))
def test_each_search_gives_what_a_new_one_would(asked, seed, depth):
    (snapshot, keypoints), chance, search = asked, np.random.default_rng(seed), KeptSearch(depth)
    allowed = everything = snapshot.mask(EVERYTHING)
    for _ in range(5):
        allowed = (allowed if chance.random() < 0.7 else everything) & (chance.random(len(allowed)) < 0.7)
        found = search.best(snapshot, partial(snapshot.by_words, keypoints), allowed, 3)
        expected = snapshot.by_words(keypoints, allowed, 3)
        assert (found.frame_ids.tolist(), found.scores.tolist()) == (
            expected.frame_ids.tolist(),
            expected.scores.tolist(),
        )


def test_a_narrower_search_reads_the_index_again_only_in_another_snapshot(asked, album):
    (snapshot, keypoints), search = asked, KeptSearch(100)
    everything, later = snapshot.mask(EVERYTHING), Reader(Collection(album.collection)).snapshot()
    odd = everything & (np.arange(len(everything)) % 2 == 1)
    by_words = Mock(side_effect=partial(snapshot.by_words, keypoints))
    for searched, allowed, reads in (snapshot, everything, 1), (snapshot, odd, 1), (later, odd, 2):
        search.best(searched, by_words, allowed, 3)
        assert by_words.call_count == reads
