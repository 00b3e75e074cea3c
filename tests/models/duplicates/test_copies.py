import random
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageOps

from indexer.duplicates.originals import open_original
from indexer.encoding.encoder import THUMBNAIL_SIDE
from indexer.hashing import content_hash
from indexer.media import read_picture, to_jpeg
from models.duplicates.copies import Original, compare
from models.duplicates.copy_keys import FILED_POINTS, point_keys, spectrum_keys
from models.duplicates.placement import TURNS
from models.duplicates.thumbnails import Thumbnail, is_plain_copy, place
from models.presets.preset import DEFAULT_PRESET
from tests.photos import detect, photo, view
from tests.samples.copies import captioned, document, on_a_screen, scaled


@dataclass
class Saved:
    thumbnail: Thumbnail
    original: Original

    @property
    def picture(self):
        return Image.fromarray(self.original.pixels)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A picture as the search for copies sees it, once it has been saved."""
    path = tmp_path_factory.mktemp("saved") / "picture"

    def save(picture, format="JPEG", **options):
        picture.save(path, format, **{"quality": 90} | options)
        with path.open("rb") as file:
            small, content = read_picture(file, DEFAULT_PRESET.side), content_hash(file)
        thumbnail = Thumbnail.of(to_jpeg(small.pixels, THUMBNAIL_SIDE), detect(small.pixels))
        return Saved(thumbnail, open_original(path, content, small.width, small.height))

    return save


def likeness(a, b):
    placement = place(a.thumbnail, b.thumbnail)
    return placement and compare(a.original, b.original, placement)


def share_keys(filed, sought):
    points = set(point_keys(filed.thumbnail)[:FILED_POINTS]) & set(point_keys(sought.thumbnail))
    return len(points) > 1 or bool(
        set(spectrum_keys(filed.thumbnail)[0]) & set(spectrum_keys(sought.thumbnail).flat)
    )


def noisy(picture, seed):
    noise = np.random.default_rng(seed).normal(0, 3, (picture.height, picture.width, 3))
    return Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


def invoice(seed, total="1,204.50"):
    words, page = random.Random(seed), Image.new("RGB", (827, 1169), "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 827, 60), "navy")
    for y in range(100, 600, 30):
        draw.text((50, y), "".join(words.choices("abdeghilmnorstu   ", k=80)), "black", font_size=15)
    draw.text((600, 700), f"Total {total}", "black", font_size=15)
    return page


VARIANTS = {
    "saved again": ("re-encoded", lambda it: it),
    "shrunk": ("resized", lambda it: it.reduce(3)),
    "enlarged": ("resized", lambda it: scaled(it, 2)),
    "squashed": ("stretched", lambda it: scaled(it, 1, 0.7)),
    "turned": ("turned", lambda it: it.transpose(Image.Transpose.ROTATE_90)),
    "mirrored": ("mirrored", ImageOps.mirror),
    "bordered": ("framed", lambda it: ImageOps.expand(it, 30, "white")),
    "letterboxed": ("framed", lambda it: ImageOps.pad(it, (300, 400), color="black")),
    "mirrored crop": ("cropped", lambda it: ImageOps.mirror(it.crop((20, 20, it.width - 10, it.height)))),
    "grey": ("edited", lambda it: it.convert("L")),
    "brightened": ("edited", lambda it: ImageEnhance.Brightness(it).enhance(1.25)),
    "captioned": ("edited", lambda it: captioned(it, random.Random(0))),
    "on a screen": ("edited", on_a_screen),
}


@pytest.mark.parametrize("name", ["chelsea", "coffee"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_each_kind_of_copy_is_found_and_named_with_its_source_the_earlier(saved, name, variant):
    change, make = VARIANTS[variant]
    source = saved(photo(name), quality=75)
    copy = saved(make(source.picture))
    forward, backward = likeness(source, copy), likeness(copy, source)
    assert (forward.change, forward.earlier) == (change, 1)
    assert forward.sharper >= 0
    assert backward == forward.swapped()
    assert share_keys(source, copy)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_orientation_that_is_baked_in_makes_a_later_copy(saved, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    flagged = saved(photo("chelsea"), quality=70, exif=exif)
    found = likeness(flagged, saved(flagged.picture, quality=95))
    assert (found.change, found.earlier) == ("re-encoded", 1)


@pytest.mark.parametrize("turn", TURNS)
def test_a_turn_is_recovered_whole_or_cropped_and_its_inverse_undoes_it(saved, turn):
    whole = photo("coffee")
    for part in (whole, whole.crop((60, 10, 520, 330))):
        turned = saved(Image.fromarray(turn.inverse().apply(np.asarray(part))))
        assert place(saved(whole).thumbnail, turned.thumbnail).turn == turn


@settings(max_examples=10)
@given(st.tuples(*[st.integers(10, 120)] * 4))
def test_a_crop_is_found_from_either_side_with_its_share_of_the_scene(saved, margins):
    left, top, right, bottom = margins
    crop = photo("astronaut").crop((left, top, 512 - right, 512 - bottom))
    whole, part = saved(photo("astronaut")), saved(crop)
    assert place(whole.thumbnail, part.thumbnail).box.size * 512 == pytest.approx(crop.size, abs=2)
    assert (likeness(whole, part).wider, likeness(part, whole).wider) == (1, -1)
    assert share_keys(whole, part)


def test_crops_that_only_overlap_are_no_copies(saved):
    assert likeness(*(saved(photo("coffee").crop((x, 0, x + 560, 400))) for x in (0, 12))) is None


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "china"])
def test_another_view_is_no_copy(saved, name):
    assert likeness(saved(photo(name)), saved(view(name, 1))) is None


@pytest.mark.parametrize("box", [(175, 70, 275, 170), (195, 92, 215, 110)], ids=["face", "eye"])
def test_a_tripod_shot_in_which_one_thing_moved_two_pixels_is_no_copy(saved, box):
    later = photo("astronaut").copy()
    later.paste(later.crop(box), (box[0], box[1] + 2))
    assert likeness(saved(noisy(photo("astronaut"), 0)), saved(noisy(later, 1), quality=80)) is None


@pytest.mark.parametrize("template", range(4))
def test_documents_that_differ_in_a_digit_a_word_or_a_line_are_no_copies(saved, template):
    first = saved(document(template, 3), "PNG", compress_level=1)
    assert likeness(first, saved(document(template, 8), quality=70)) is None
    assert likeness(first, saved(document(template, 3), quality=70)).change == "re-encoded"


def test_pages_of_one_layout_are_copies_only_if_their_text_is_the_same(saved):
    first = saved(invoice(0))
    assert likeness(first, saved(scaled(invoice(0), 0.7))).change == "resized"
    assert likeness(first, saved(scaled(invoice(0, total="1,204.10"), 0.7))) is None
    assert likeness(first, saved(invoice(1))) is None
    assert (
        likeness(saved(noisy(invoice(0), 0)), saved(noisy(invoice(0, total="7,381.96"), 1), quality=80))
        is None
    )
    assert not is_plain_copy(first.thumbnail, first.thumbnail), "thumbnails cannot vouch for print"


def test_a_colour_variant_of_equal_brightness_is_no_copy(saved):
    pixels = np.array(photo("coffee").convert("YCbCr"))
    pixels[150:190, 250:290, 1] += 20
    variant = Image.frombytes("YCbCr", photo("coffee").size, pixels.tobytes())
    assert likeness(saved(photo("coffee")), saved(variant, quality=80)) is None


def test_one_product_in_several_colours_is_no_copy(saved):
    def product(colour):
        backdrop = Image.new("RGB", (400, 400), "whitesmoke")
        backdrop.paste(
            ImageOps.colorize(photo("camera").convert("L").reduce(2), colour, "whitesmoke"), (70, 70)
        )
        return saved(backdrop)

    products = [product(it) for it in ("black", "grey", "crimson", "royalblue")]
    assert not any(likeness(a, b) for a, b in combinations(products, 2))


def test_a_greyed_picture_on_a_white_backdrop_is_an_edit(saved):
    cover = ImageOps.expand(photo("china").reduce(2), 40, "white")
    assert likeness(saved(cover), saved(cover.convert("L"))).change == "edited"


def test_a_picture_without_keypoints_is_matched_by_its_layout(saved):
    sky = Image.linear_gradient("L").resize((600, 400)).convert("RGB")
    whole, small = saved(sky), saved(sky.reduce(2))
    assert len(whole.thumbnail.keypoints) < 4
    assert share_keys(whole, small)
    assert likeness(whole, small).change == "resized"


@pytest.mark.parametrize("size", [(600, 400), (1, 1), (2000, 3)])
def test_blank_pictures_are_never_called_copies(saved, size):
    blank = saved(Image.new("RGB", size, "white"))
    assert likeness(blank, blank) is None
    assert (len(point_keys(blank.thumbnail)), spectrum_keys(blank.thumbnail).shape) == (0, (8, 4))
