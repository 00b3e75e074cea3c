import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.ocr import detection
from models.ocr.reader import Reader, preview_side
from tests.photos import photo
from tests.samples.documents import LETTER, printed


@pytest.fixture(scope="module")
def reader():
    return Reader()


def read(reader, image):
    pixels = np.asarray(image.convert("RGB"))
    return reader.read(pixels) if reader.may_hold_text(pixels, preview_side(*image.size)) else []


@pytest.mark.parametrize("angle", [0, 90, 180, 270, 6])
def test_a_page_is_read_in_order_whichever_way_it_lies(reader, angle):
    lines = read(reader, printed(LETTER).rotate(angle, expand=True, fillcolor="white"))
    assert [it.text for it in lines] == LETTER
    along = lines[0].outline[1] - lines[0].outline[0]
    assert along / np.hypot(*along) == pytest.approx(
        [np.cos(np.radians(angle)), -np.sin(np.radians(angle))], abs=0.1
    )


def test_an_outline_surrounds_its_line(reader):
    page = printed(["Galvanised hinges"], ink="white", paper="black")
    [line] = read(reader, page)
    corners = line.outline * page.size
    assert [*corners.min(axis=0), *corners.max(axis=0)] == pytest.approx(page.getbbox(), abs=12)


def test_a_long_screenshot_is_read_to_its_end_and_no_line_twice(reader):
    lines = [f"Message number {number}" for number in range(100, 124)]
    assert [it.text for it in read(reader, printed(lines, (400, 4000), 20))] == lines


@pytest.mark.parametrize("name", ["chelsea", "coffee", "flower", "grass", "brick"])
def test_a_photo_without_text_gets_no_word(reader, name):
    assert reader.read(np.asarray(photo(name).convert("RGB"))) == []


@pytest.mark.parametrize("size", [(1, 1), (10, 20_000), (20_000, 3)])
def test_any_shape_can_be_read(reader, size):
    assert reader.read(np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)) == []


@given(st.integers(1, 1000))
def test_pieces_cover_a_side_and_fit_the_network(strides):
    covered = np.zeros(strides * detection.STRIDE, bool)
    for span, kept in detection._pieces(len(covered)):
        assert len(covered[span]) % detection.STRIDE == 0
        assert 0 < len(covered[span]) <= detection.PIECE_SIDE
        covered[span][kept] = True
    assert covered.all()
