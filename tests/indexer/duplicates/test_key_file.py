import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from indexer.duplicates.key_file import FRAMES_A_KEY, KeyFile

KEYS = [0, 1, 2**31, 2**32 - 1]


@given(st.integers(0, 10**6), st.lists(st.integers(1, 30), min_size=1, max_size=8))
def test_a_key_gives_its_newest_earlier_frames_however_they_were_added(tmp_path_factory, seed, batches):
    chance, directory = np.random.default_rng(seed), tmp_path_factory.mktemp("keys")
    frame_ids = 2**31 + np.arange(sum(batches))
    keys, key_file = chance.choice(KEYS[1:], len(frame_ids), p=[0.7, 0.2, 0.1]), KeyFile(directory, [])
    for batch in np.split(np.arange(len(frame_ids)), np.cumsum(batches)[:-1]):
        key_file.add(keys[batch], frame_ids[batch])
        if chance.random() < 0.5:
            key_file = KeyFile(directory, key_file.save())

    sought, before = chance.choice(KEYS, 20), chance.choice(frame_ids, 20)
    positions, found = key_file.earlier(sought, before)
    for position, (key, frame_id) in enumerate(zip(sought, before, strict=True)):
        expected = frame_ids[(keys == key) & (frame_ids < frame_id)][-FRAMES_A_KEY:]
        assert sorted(found[positions == position]) == expected.tolist()
