import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.arrays import unit
from models.siglip.window_codes import WINDOW_CODES, decode, encode
from models.siglip.windows import GRID, sliding, token_masks

sides = st.integers(1, GRID)


@given(sides, sides, st.data())
def test_sliding_windows_cover_the_grid_and_each_holds_its_own_tokens(width, height, data):
    windows = sliding(width, height, data.draw(st.integers(1, min(width, height))))
    masks = token_masks(windows).reshape(-1, GRID, GRID)
    assert masks.any(axis=0).all() and len(np.unique(windows, axis=0)) == len(windows)
    for (left, top, right, bottom), mask in zip(windows, masks, strict=True):
        assert mask[top:bottom, left:right].sum() == mask.sum() == width * height


@pytest.mark.parametrize("spread", [0, 0.02])
def test_stored_windows_come_back_nearly_the_same_despite_large_channels(spread):
    random = np.random.default_rng(0)
    whole, differences = unit(random.standard_normal(768)), spread * random.standard_normal((9, 768))
    differences[:, ::256] *= 10
    windows = unit(whole + differences)
    [restored] = decode(whole[None], np.frombuffer(encode(whole, windows), WINDOW_CODES))
    assert (restored * windows).sum(axis=1).min() > 0.997
