import io

import numpy as np
import pytest

from indexer.media import BadRegion, Damaged, OverBudget, Region, read_media, read_picture
from indexer.media.pdf import page_text
from tests.indexer.media.test_stills import FailingDrive
from tests.samples.documents import LETTER, typed_pdf


@pytest.fixture(scope="module")
def scan(scene, saved):
    pages = [scene.rotate(90, expand=True)]
    return saved(scene, "PDF", resolution=200, quality=95, save_all=True, append_images=pages)


def test_each_page_is_a_picture(scan, scene, difference):
    first, second = read_media(scan, 300).pictures
    assert (first.width, first.height, second.pixels.shape) == (600, 400, (300, 200, 3))
    assert difference(first.pixels, scene) < 3
    part = read_picture(scan, 100, region=Region(300, 100, 200, 100))
    assert difference(part.pixels, scene.crop((300, 100, 500, 200))) < 3
    assert page_text(scan, 1) == []
    with pytest.raises(BadRegion, match="has 2"):
        read_picture(scan, 300, page=2)


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_pages_own_text_is_given_where_it_is_drawn(rotation):
    file = io.BytesIO(typed_pdf(LETTER, rotation))
    runs = page_text(file, 0)
    assert sorted(text for text, _ in runs) == sorted(LETTER)
    ink = np.argwhere(read_picture(file, 1000).pixels[..., 0] < 128)[:, ::-1] / 1000
    corners = np.concatenate([outline for _, outline in runs])
    assert [*corners.min(axis=0), *corners.max(axis=0)] == pytest.approx([*ink.min(0), *ink.max(0)], abs=0.01)


def test_faults_name_their_cause(scan):
    with pytest.raises(Damaged):
        read_media(io.BytesIO(scan.getvalue()[:5000]), 64)
    with pytest.raises(OSError, match="Input/output"):
        read_media(FailingDrive(scan.getvalue()), 64)
    with pytest.raises(OverBudget):
        read_media(scan, 64, pixel_budget=100_000)
