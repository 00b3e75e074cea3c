import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps
from skimage import data

from indexer.media import to_jpeg
from models.duplicates.same_picture import same_picture
from models.duplicates.thumbnails import Thumbnail
from tests.photos import detect, photo


def are_same(*pictures):
    each = [np.asarray(it.convert("RGB")) for it in pictures]
    return bool(same_picture(*(Thumbnail.of(to_jpeg(pixels, 320), detect(pixels)) for pixels in each)))


@settings(max_examples=12)
@given(
    st.sampled_from(["astronaut", "china", "coffee"]),
    st.integers(-10, 10),
    st.integers(0, 60),
    st.booleans(),
    st.booleans(),
)
def test_edits_leave_the_same_picture_whichever_comes_first(name, degrees, margin, mirrored, grey):
    edited = ImageOps.crop(photo(name), margin).rotate(degrees, Image.Resampling.BILINEAR)
    edited = ImageOps.mirror(edited) if mirrored else ImageEnhance.Brightness(edited).enhance(1.2)
    edited = edited.convert("L") if grey else edited
    assert are_same(edited, photo(name))
    assert are_same(photo(name), edited)


def invoice(total):
    page = Image.new("RGB", (480, 400), "white")
    lines = [f"Item {number}: widget of size {number * 37}" for number in range(9)] + [total]
    ImageDraw.Draw(page).multiline_text(
        (20, 20), "\n".join(lines), "black", ImageFont.load_default(26), spacing=10
    )
    return page


def askew(picture):
    tilt = np.array([[1, 0, 0], [0, 1, 0], [1.5e-4, 0, 1]])
    return Image.fromarray(cv2.warpPerspective(np.asarray(picture), tilt, picture.size))


@pytest.mark.parametrize(
    "pair",
    [
        lambda: map(Image.fromarray, data.stereo_motorcycle()[:2]),
        lambda: (photo("china"), askew(photo("china"))),
        lambda: (photo("coffee"), Image.merge("RGB", photo("coffee").split()[::-1])),
        lambda: (invoice("Total: 1,204.50"), invoice("Total: 87.15 paid")),
        lambda: (Image.new("RGB", (300, 200), "white"), Image.new("RGB", (300, 200), "grey")),
        lambda: (photo("china"), Image.new("RGB", (900, 1), "red")),
    ],
    ids=["another viewpoint", "askew", "another colour", "another line", "blanks", "a sliver"],
)
def test_what_only_looks_the_same_is_not(pair):
    first, second = pair()
    assert not are_same(first, second)
    assert not are_same(second, first)
