"""Rarer formats, and ordinary ones with a flaw beside their pixels."""

import io
import struct

import numpy as np
import pillow_jxl
import pytest
import rawpy
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageOps, PngImagePlugin

from indexer.media import Damaged, TooLarge, Unsupported, read_media, read_picture
from indexer.media.gamut import coded_to_srgb
from models.location import Location
from tests.indexer.media.conftest import photoshop_document
from tests.indexer.media.test_raw import camera_file
from tests.indexer.media.test_stills import exif

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")

JPEG_OPTIONS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]
TRAILER = b"\0\0\xe1\x08Motion_Panorama\0\0\0 ftypisom\xff\xc4\0\x05abc\xff\xd8\xff\x02SEFT"


@pytest.mark.parametrize("options", JPEG_OPTIONS)
@pytest.mark.parametrize("trailer", [b"", TRAILER, TRAILER.replace(b"\xff\xc4", b"\xff\x23")])
def test_a_jpeg_needs_its_whole_scan_but_not_its_end_marker(options, trailer, scene, saved):
    whole = saved(scene, "JPEG", exif=exif(6), **options).getvalue()
    expected = read_picture(io.BytesIO(whole), 300).pixels
    assert np.array_equal(read_picture(io.BytesIO(whole[:-2] + trailer), 300).pixels, expected)
    for end in (len(whole) - 400, whole.rindex(b"\xff\xda"), len(whole) // 2):
        with pytest.raises(Damaged):
            read_picture(io.BytesIO(whole[:end]), 300)


@pytest.mark.parametrize("segment", [b"\xff\xe0\0\x06JFIF", b"\xff\xe2\0\x0eICC_PROFILE\0"])
def test_a_jpeg_with_a_stunted_segment_is_read_upright(segment, scene, saved):
    whole = saved(scene, "JPEG", exif=exif(6)).getvalue()
    assert read_picture(io.BytesIO(whole[:2] + segment + whole[2:]), 64).height == 600


@pytest.mark.parametrize("spoil", [False, True])
def test_a_png_is_read_whatever_its_notes(spoil, scene, saved):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Comment", "spoil me")
    notes.add_itxt("XML:com.adobe.xmp", "<a>" + " " * (9 if spoil else 3_000_000) + "</a>", zip=True)
    whole = saved(scene, "PNG", pnginfo=notes, exif=exif(3)).getvalue()
    file = io.BytesIO(whole.replace(b"spoil me", b"spoiled!") if spoil else whole)
    assert np.array_equal(read_picture(file, 600).pixels, scene.rotate(180))


@pytest.mark.parametrize("format_", ["PNG", "WEBP", "AVIF", "HEIF"])
def test_corrupt_exif_never_costs_the_picture(format_, scene, saved):
    whole = saved(scene, format_, exif=exif(gps={1: "N"}).tobytes()).getvalue()
    start = whole.index(b"MM\0*")
    for junk in (b"junkjunk", b"MM\0*\xff\xff\xff\xff", b"MM\0*\0\0\0\x08\xff\xff"):
        spoiled = whole[:start] + junk + whole[start + len(junk) :]
        assert read_media(io.BytesIO(spoiled), 64).pictures[0].width == 600


@pytest.mark.parametrize("tag", [274, 282, 700, 33723, 34377, 34665, 34675, 34853])
@pytest.mark.parametrize("value", [("s", 0, "text"), ("H", 3, (9, 9, 9)), ("I", 1, 10**9), ("d", 1, 0.5)])
def test_a_tiff_tag_of_the_wrong_type_never_costs_the_picture(tag, value, scene):
    file = io.BytesIO()
    tifffile.imwrite(file, np.asarray(scene)[:8, :12], byteorder="<", extratags=[(65000, *value)])
    spoiled = file.getvalue().replace(struct.pack("<H", 65000), struct.pack("<H", tag), 1)
    assert np.array_equal(read_media(io.BytesIO(spoiled), 64).pictures[0].pixels, np.asarray(scene)[:8, :12])


def test_gps_may_be_stored_as_doubles(scene, saved):
    entries = [(1, 2, 2, ord("S")), (2, 12, 3, 80), (3, 2, 2, ord("W")), (4, 12, 3, 104)]
    tiff = b"II*\0" + struct.pack("<IHHHIII", 8, 1, 0x8825, 4, 1, 26, 0) + struct.pack("<H", 4)
    tiff += b"".join(struct.pack("<HHII", *entry) for entry in entries) + bytes(4)
    tiff += struct.pack("<6d", 33, 30, 0, 70, 15, 0)
    assert read_media(saved(scene, "JPEG", exif=b"Exif\0\0" + tiff), 64).location == Location(-33.5, -70.25)


def test_raw_whose_preview_is_hevc_is_developed(scene, monkeypatch):
    class WithHevcPreview(rawpy.RawPy):
        def extract_thumb(self):
            raise NotImplementedError("thumb type: 6")

    def imread(file):
        raw = WithHevcPreview()
        raw.open_buffer(file)
        return raw

    monkeypatch.setattr(rawpy, "imread", imread)
    pixels = read_picture(camera_file("DNG", scene, None), 600).pixels
    assert np.corrcoef(pixels.ravel(), np.ravel(scene))[0, 1] > 0.9


def test_an_unsupported_variant_is_called_that(scene, saved):
    jpeg = saved(scene, "JPEG").getvalue().replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c")
    tiff = saved(scene, "TIFF").getvalue()
    tiff = tiff.replace(struct.pack("<HHIH", 259, 3, 1, 1), struct.pack("<HHIH", 259, 3, 1, 34712))
    flat = photoshop_document(scene, resources={1057: bytes(5)})
    for content, name in ((jpeg, "12-bit JPEG"), (tiff, "compression number 34712"), (flat, "Compatibility")):
        with pytest.raises(Unsupported, match=f"{name}.* is not supported"):
            read_media(io.BytesIO(content), 64)


def test_hdr_avif_is_brought_to_srgb(scene, saved, difference):
    plain = saved(scene, "AVIF", quality=95).getvalue()
    codes = plain.index(b"colrnclx") + 8
    hdr = plain[:codes] + struct.pack(">HH", 9, 16) + plain[codes + 4 :]
    expected = Image.fromarray(coded_to_srgb(np.asarray(scene), 9, 16))
    assert (
        difference(read_picture(io.BytesIO(hdr), 600).pixels, expected)
        < 8
        < difference(np.asarray(scene), expected)
    )


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize(
    "options", [{}, {"depth": 16}, {"packed": True, "extra": 2}, {"packed": True, "version": 2}]
)
def test_a_photoshop_document_gives_its_composite(mode, options, scene):
    image = scene.resize((90, 60)).convert(mode)
    stored = ImageChops.invert(image) if mode == "CMYK" else image
    pixels = read_picture(io.BytesIO(photoshop_document(stored, **options)), 90).pixels
    assert np.array_equal(pixels, image.convert("RGB"))


@given(st.tuples(st.integers(40, 300), st.integers(40, 300)), st.integers(8, 200), st.sampled_from([1, 3, 6]))
def test_jpeg_2000_of_any_size_and_resolutions_is_read(scene, saved, difference, size, side, resolutions):
    image = scene.resize(size)
    picture = read_picture(saved(image, "JPEG2000", num_resolutions=resolutions, no_jp2=side % 2), side)
    assert (picture.width, picture.height) == size
    assert difference(picture.pixels, image) < 5 + 400 / min(picture.pixels.shape[:2])


def test_jpeg_2000_is_decoded_at_reduced_scale(scene, saved):
    assert read_picture(saved(scene, "JPEG2000"), 75, pixel_budget=20_000).pixels.shape == (50, 75, 3)


@pytest.mark.parametrize("mode", ["L", "RGBA", "I;16"])
def test_jpeg_xl_of_other_depths_is_read(mode, scene, saved, difference):
    image = scene.resize((64, 48)).convert("RGBA" if mode == "RGBA" else "L")
    light = ((np.asarray(image) / 255 + 0.055) / 1.055) ** 2.4  # the encoder calls deep samples linear
    stored = Image.fromarray((light * 65535).astype(np.uint16)) if mode == "I;16" else image
    assert difference(read_picture(saved(stored, "JXL", lossless=True), 64).pixels, image) < 2


def test_a_jpeg_repacked_as_jpeg_xl_is_turned_once(scene, saved, difference):
    jpeg = saved(scene, "JPEG", exif=exif(6))
    repacked = pillow_jxl.Encoder(mode="RGB", lossless=True, use_container=True)(
        jpeg.getvalue(), 600, 400, jpeg_encode=True
    )
    assert (
        difference(read_picture(io.BytesIO(repacked), 600).pixels, ImageOps.exif_transpose(Image.open(jpeg)))
        < 2
    )


def test_a_jpeg_xl_bomb_is_refused_from_its_header():
    square_of_30_000 = (2 << 1 | 29_999 << 3 | 1 << 21).to_bytes(14, "little")
    with pytest.raises(TooLarge, match="30,000 × 30,000"):
        read_media(io.BytesIO(b"\xff\x0a" + square_of_30_000), 64)
