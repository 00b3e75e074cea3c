from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.annotations import Annotations
from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.encoding.encoder import Appearance, Content, Encoding, Frame
from models.features.keypoints import Keypoints
from models.presets.preset import DEFAULT_PRESET


@given(st.integers(0, 10**6), st.integers(0, 20), st.sampled_from([[1, 1, 1], [1, 0, 0], [0, 0, 1]]))
def test_keypoints_come_back_with_the_same_codes_at_nearly_the_same_places(
    tmp_path_factory, seed, count, mix
):
    chance, file = np.random.default_rng(seed), tmp_path_factory.mktemp("contents") / "catalogue"
    levels = chance.choice(3, (count, 128), p=np.divide(mix, sum(mix)))
    codes = np.packbits(np.hstack([levels > 0, levels > 1]), axis=1)
    points = Keypoints(
        chance.random((count, 2)), chance.uniform(0.01, 1, count), chance.uniform(0, 6, count), codes
    )
    frame = Frame(Encoding(Appearance(np.ones(4), None), points), b"", 1, 1, None)
    Catalogue.create(file, DEFAULT_PRESET)
    contents.store(catalogue := Catalogue(file), Content("hash", 1, "image", Annotations(), [frame]))

    [stored] = contents.keypoints(catalogue, contents.frame_ids(catalogue)).values()
    assert np.array_equal(stored.codes, codes)
    assert stored.positions == pytest.approx(points.positions, abs=1e-5)
    assert stored.scales == pytest.approx(points.scales, rel=0.025)
    assert stored.angles == pytest.approx(points.angles, abs=0.013)


def test_encodings_are_read_to_their_ends_on_other_threads(album_collection, monkeypatch):
    catalogue, found = Collection(album_collection).catalogue, []
    frame_ids, value = contents.frame_ids(catalogue)[: contents.READ_AHEAD_THREADS], catalogue.value
    ends = [value("SELECT keypoints FROM encodings WHERE frame = ?", [it])[-1:] for it in frame_ids.tolist()]
    monkeypatch.setattr(catalogue, "value", lambda *question: found.append(value(*question)))
    with ThreadPoolExecutor(1) as readers:
        monkeypatch.setattr(contents, "_read_ahead", readers)
        contents.read_ahead(catalogue, frame_ids)
    assert found == ends
