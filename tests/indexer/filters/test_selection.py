from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.filters.selection import Selection

TIMES = [0, 19991231235959, 20180714120000, 20180715000000]
images = st.dictionaries(st.integers(1, 99), st.sampled_from(TIMES), max_size=30)
KEYS = {"id": lambda taken: 0, "taken_at": lambda taken: taken or np.inf, "-taken_at": lambda taken: -taken}


def selection(taken):
    return Selection(np.array(list(taken), np.int32), np.array(list(taken.values()), np.int64))


@pytest.mark.parametrize("order", KEYS)
@given(images, st.integers(1, 5), st.integers(0, 8))
def test_pages_by_offset_or_by_cursor_follow_a_plain_sort(order, taken, count, offset):
    expected = sorted(taken, key=lambda image: (KEYS[order](taken[image]), image))
    assert selection(taken).page(order, count, offset) == expected[offset : offset + count]
    for place, after in enumerate(expected, start=1):
        assert selection(taken).page(order, count, after=after) == expected[place : place + count]


@given(images)
def test_months_count_the_dated_images(taken):
    assert selection(taken).months() == Counter(
        f"{str(it)[:4]}-{str(it)[4:6]}" for it in taken.values() if it
    )
