import io
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance

from indexer.encoding.encoder import THUMBNAIL_SIDE
from indexer.encoding.presets import DEFAULT_PRESET
from indexer.media import read_media, to_jpeg
from models.matching.copies import Thumbnail, copied_share
from models.matching.copy_keys import FILED_POINTS, layout_keys, point_keys
from tests.photos import detect, photo, view


def sample(picture, quality=90):
    """As the indexer would keep it, had it been saved as a JPEG."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    pixels = read_media(file, DEFAULT_PRESET.side).pictures[0].pixels
    return Thumbnail.of(to_jpeg(pixels, THUMBNAIL_SIDE), detect(pixels))


def shot(picture, seed):
    """With a sensor's noise."""
    noise = np.random.default_rng(seed).normal(0, 3, (picture.height, picture.width, 3))
    return sample(Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8)))


def invoice(seed, total="1,204.50"):
    words, page = random.Random(seed), Image.new("RGB", (827, 1169), "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 827, 60), "navy")
    for y in range(100, 600, 30):
        draw.text((50, y), "".join(words.choices("abdeghilmnorstu   ", k=80)), "black", font_size=15)
    draw.text((600, 700), f"Total {total}", "black", font_size=15)
    return page


@pytest.mark.parametrize("name", ["astronaut", "camera", "chelsea", "coffee", "flower"])
def test_a_photo_saved_again_or_shrunk_is_a_copy_of_the_whole(name):
    original = sample(photo(name))
    assert copied_share(original, sample(photo(name), quality=50)) == 1
    assert copied_share(original, sample(photo(name).reduce(3))) == 1


@settings(max_examples=10)
@given(st.tuples(*[st.integers(10, 120)] * 4))
def test_a_crop_is_found_from_either_side_with_its_share_of_the_scene(margins):
    left, top, right, bottom = margins
    crop = photo("astronaut").crop((left, top, 512 - right, 512 - bottom))
    whole, part, share = sample(photo("astronaut")), sample(crop), crop.width * crop.height / 512**2
    assert copied_share(whole, part) == pytest.approx(share, abs=0.01)
    assert 1 / copied_share(part, whole) == pytest.approx(share, abs=0.01)
    assert len(set(point_keys(whole)[:FILED_POINTS]) & set(point_keys(part))) > 1


def test_crops_that_only_overlap_are_no_copies():
    left, right = (sample(photo("coffee").crop((x, 0, x + 560, 400))) for x in (0, 12))
    assert copied_share(left, right) is None


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "china"])
def test_another_view_or_exposure_is_no_copy(name):
    original = sample(photo(name))
    assert copied_share(original, sample(view(name, 1))) is None
    assert copied_share(original, sample(ImageEnhance.Brightness(photo(name)).enhance(1.07))) is None


@pytest.mark.parametrize("box", [(175, 70, 275, 170), (195, 92, 215, 110)], ids=["face", "eye"])
def test_a_tripod_shot_in_which_one_thing_moved_two_pixels_is_no_copy(box):
    later = photo("astronaut").copy()
    later.paste(later.crop(box), (box[0], box[1] + 2))
    assert copied_share(shot(photo("astronaut"), 0), shot(later, 1)) is None


def test_pages_of_one_layout_are_copies_only_if_their_text_is_the_same():
    first = sample(invoice(0))
    assert copied_share(first, sample(invoice(0), quality=70)) == 1
    assert copied_share(first, sample(invoice(1))) is None
    assert copied_share(first, sample(invoice(0, total="1,204.10"))) is None
    assert copied_share(shot(invoice(0), 0), shot(invoice(0, total="7,381.96"), 1)) is None


def test_a_colour_variant_of_equal_brightness_is_no_copy():
    pixels = np.array(photo("coffee").convert("YCbCr"))
    pixels[150:190, 250:290, 1] += 20
    variant = Image.frombytes("YCbCr", photo("coffee").size, pixels.tobytes())
    assert copied_share(sample(photo("coffee")), sample(variant)) is None


def test_a_picture_without_keypoints_is_matched_by_its_layout():
    sky = Image.linear_gradient("L").resize((600, 400)).convert("RGB")
    whole, small = sample(sky), sample(sky.reduce(2))
    assert len(whole.keypoints) < 4
    assert set(layout_keys(whole)) & set(layout_keys(small))
    assert copied_share(whole, small) == 1
    assert copied_share(whole, sample(sky.rotate(180))) is None


@pytest.mark.parametrize("size", [(600, 400), (1, 1), (2000, 3)])
def test_blank_pictures_are_never_called_copies(size):
    blank = sample(Image.new("RGB", size, "white"))
    assert copied_share(blank, blank) is None
    assert (len(point_keys(blank)), len(layout_keys(blank))) == (0, 4)
