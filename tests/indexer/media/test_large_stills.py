"""The short cuts for large pictures, against the libraries that read all others."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from indexer.media import Damaged, MediaError, Region, png, read_picture, render

SIDE = 100
COLOUR_TYPES = {"L": 0, "RGB": 2, "LA": 4, "RGBA": 6}


def both_ways(file, side=SIDE, **options):
    """The difference in levels between a picture that is shrunk as it is decoded, and one decoded whole."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(render, "LARGE_PIXELS", 10**12)
        slow = read_picture(file, side, **options)
        patch.setattr(render, "LARGE_PIXELS", 0)
        quick = read_picture(file, side, **options)
    assert (quick.width, quick.height, quick.pixels.shape) == (slow.width, slow.height, slow.pixels.shape)
    return quick.pixels.astype(int) - slow.pixels


def assert_alike(errors):
    assert 0 < np.abs(errors).mean((0, 1)).max() < 2  # no difference at all: the short cut was not taken


def chunk(kind, body):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def png_of(filtered, width, layout, after=b""):
    mode, _, depth = layout.partition(";")
    header = struct.pack(">IIBBxxx", width, len(filtered), 16 if depth else 8, COLOUR_TYPES[mode])
    packed = zlib.compress(filtered.tobytes())
    pixels = chunk(b"IDAT", packed[:7]) + chunk(b"IDAT", packed[7:])
    return io.BytesIO(png.SIGNATURE + chunk(b"IHDR", header) + pixels + after + chunk(b"IEND", b""))


def random_rows(width, height, layout, seed=0):
    chance = np.random.default_rng(seed)
    rows = chance.integers(0, chance.choice([3, 256]), (height, 1 + width * len(layout)), np.uint8)
    rows[:, 0] = chance.integers(0, 5, height)
    return rows


def turn(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def heic_of(image, **options):
    file = io.BytesIO()
    pillow_heif.from_pillow(image).save(file, enc_params={"preset": "ultrafast"}, quality=80, **options)
    return file


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize("region", [None, Region(50, 70, 320, 410)])
@pytest.mark.parametrize("format_", ["PNG", "TIFF"])
def test_colours_transparency_and_turn_are_kept(format_, mode, region, scene, saved):
    picture = scene.copy()
    picture.putalpha(scene.getchannel("R"))
    assert_alike(both_ways(saved(picture.convert(mode), format_, exif=turn(6)), region=region))


def test_a_png_is_turned_by_a_note_that_follows_its_pixels(scene):
    rows = np.pad(np.asarray(scene).repeat(2, axis=2).reshape(scene.height, -1), ((0, 0), (1, 0)))
    assert_alike(both_ways(png_of(rows, scene.width, "RGB;16B", after=chunk(b"eXIf", turn(8)[6:]))))


@pytest.mark.parametrize("fault", ["cut short", "flipped bit", "unknown filter"])
def test_a_damaged_png_is_refused(fault, monkeypatch):
    monkeypatch.setattr(render, "LARGE_PIXELS", 0)
    rows = random_rows(60, 40, "RGB")
    rows[20, 0] = 9 if fault == "unknown filter" else 0
    data = bytearray(png_of(rows, 60, "RGB").getvalue())
    data[len(data) // 2] ^= fault == "flipped bit"
    with pytest.raises(Damaged):
        read_picture(io.BytesIO(data[:-200] if fault == "cut short" else data), SIDE)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiled_heic_is_turned_and_loses_its_padding(orientation, scene):
    assert_alike(both_ways(heic_of(scene, tile_size=256, exif=turn(orientation))))


@pytest.mark.parametrize("tile_size", [0, 256])
@pytest.mark.parametrize(
    "options",
    [
        {"chroma": 444},
        {"save_nclx_profile": False},
        {"matrix_coefficients": 1, "full_range_flag": 0},
        {"matrix_coefficients": 9, "color_primaries": 9, "transfer_characteristics": 18},
    ],
)
def test_a_heic_keeps_its_colours(options, tile_size, scene):
    assert_alike(both_ways(heic_of(scene, tile_size=tile_size, **options)))


def test_a_heic_of_ten_bits_is_read(scene):
    deep, file = (np.asarray(scene).astype("<u2") * 257).tobytes(), io.BytesIO()
    pillow_heif.from_bytes("RGB;16", scene.size, deep).save(file, enc_params={"preset": "ultrafast"})
    assert_alike(both_ways(file))


@pytest.mark.parametrize("options", [{"quality": 90}, {"exif": turn(5)}])
def test_a_webp_is_read_alike(options, scene, saved):
    assert_alike(both_ways(saved(scene, "WEBP", **options)))


def test_what_is_rare_is_left_to_libheif(scene, saved):
    clear = scene.copy()
    clear.putalpha(scene.getchannel("R"))
    for file in (
        heic_of(clear),
        heic_of(scene, chroma=444, matrix_coefficients=0),
    ):
        assert not both_ways(file).any()


@pytest.fixture(scope="module")
def small_files(scene, saved):
    small = scene.resize((240, 160))
    return [
        it.getvalue() for it in (heic_of(small, tile_size=128), saved(small, "WEBP"), saved(small, "PNG"))
    ]


@given(st.integers(0, 2), st.floats(0, 0.999), st.integers(0, 255))
def test_a_corrupt_file_gives_a_picture_or_a_reason(small_files, which, place, byte):
    data = bytearray(small_files[which])
    data[int(place * len(data))] = byte
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(render, "LARGE_PIXELS", 0)
        try:
            assert read_picture(io.BytesIO(data), 40).pixels.shape[2] == 3
        except MediaError as error:
            assert str(error)


@pytest.mark.parametrize("name", ["iphone_arrow.heic", "iphone_IMG_5195.HEIC"])
def test_an_iphones_photo_is_read_alike(name, data):
    assert_alike(both_ways(io.BytesIO((data / "formats" / name).read_bytes()), side=480))
