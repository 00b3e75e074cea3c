import io

import numpy as np
import pytest
import tifffile
from PIL import Image

from indexer.media import BadRegion, Damaged, NotMedia, TooLarge, read_media, read_picture
from indexer.media.formats import format_of


def tiff(*images, **options):
    """From (shade, NewSubfileType) pairs."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, **options) as writer:
        for shade, kind in images:
            writer.write(
                np.full((8, 12), shade, np.uint8), subfiletype=kind, compression="zlib", metadata=None
            )
    return file


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"bigtiff": True}])
def test_every_page_is_read_but_no_reduced_copy(options, tmp_path):
    path = tmp_path / "book.tif"
    path.write_bytes(tiff((5, 1), (10, 0), (15, 1), (20, 2), (30, 2), **options).getvalue())
    with path.open("rb") as file:
        assert [picture.pixels.mean() for picture in read_media(file, 64).pictures] == [10, 20, 30]
        assert len(read_media(file, 64, most_frames=2).pictures) == 2
        assert read_picture(file, 64, page=1).pixels.mean() == 20
        with pytest.raises(BadRegion, match="has 3"):
            read_picture(file, 64, page=3)


def test_pages_may_differ_in_size_and_kind(scene, saved, difference):
    pages = [
        scene.convert("L"),
        scene.rotate(90, expand=True),
        Image.new("1", (30, 30), 1),
        scene.convert("P"),
    ]
    pictures = read_media(saved(pages[0], "TIFF", save_all=True, append_images=pages[1:]), 60).pictures
    assert [(picture.width, picture.height) for picture in pictures] == [page.size for page in pages]
    assert all(difference(picture.pixels, page) < 3 for picture, page in zip(pictures, pages, strict=True))


def test_a_book_that_has_lost_its_last_pages_is_damaged():
    whole = tiff(*[(9, 0)] * 4).getvalue()
    with pytest.raises(Damaged):
        read_media(io.BytesIO(whole[: len(whole) // 2]), 64)


def test_a_big_endian_bigtiff_is_refused_by_name():
    with pytest.raises(NotMedia, match="big-endian"):
        read_media(tiff((9, 0), bigtiff=True, byteorder=">"), 64)


def test_too_many_pages_are_refused():
    with pytest.raises(TooLarge, match="1,000"):
        read_media(tiff(*[(9, 0)] * 1001), 64)


@pytest.mark.parametrize(("white", "dtype"), [(4095, np.uint16), (1, np.float32)])
def test_deep_colour_is_turned_upright_once(white, dtype, scene, difference):
    file = io.BytesIO()
    samples = (np.asarray(scene) / 255 * white).astype(dtype)
    tifffile.imwrite(file, samples, photometric="rgb", extratags=[(274, "H", 1, 6)])
    picture = read_picture(file, 60)
    assert (picture.width, picture.height) == (400, 600)
    assert difference(picture.pixels, scene.rotate(-90, expand=True)) < 3


@pytest.mark.parametrize(
    "compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg", "lzma", "zstd", "group4"]
)
def test_each_compression_is_read_on_any_page(compression, scene, saved, difference):
    page = scene.convert("L").convert("1") if compression == "group4" else scene
    file = saved(page.rotate(180), "TIFF", compression=compression, save_all=True, append_images=[page])
    assert difference(read_picture(file, 600, page=1).pixels, page) < 3


@pytest.mark.parametrize("mode", ["YCbCr", "LAB", "P", "I"])
def test_other_colour_spaces_are_read(mode, scene, saved, difference):
    stored = scene.convert(mode)
    expected = scene if mode in ("YCbCr", "LAB") else stored
    assert difference(read_picture(saved(stored, "TIFF", compression="tiff_lzw"), 600).pixels, expected) < 6


ODD_SAMPLES = {
    "half floats": lambda rgb: ((rgb / 255).astype("f2"), {"photometric": "rgb"}),
    "planar floats": lambda rgb: (
        (rgb / 255).astype("f4").transpose(2, 0, 1),
        {"photometric": "rgb", "planarconfig": "separate"},
    ),
    "white is zero": lambda rgb: (~(rgb[..., 0].astype("u2") * 257), {"photometric": "miniswhite"}),
    "deep grey with alpha": lambda rgb: (
        np.dstack([rgb[..., 0].astype("u2") * 257, np.full(rgb.shape[:2], 65535, "u2")]),
        {"photometric": "minisblack", "extrasamples": ["unassalpha"]},
    ),
    "a channel that is not alpha": lambda rgb: (
        np.dstack([rgb / 255, np.zeros(rgb.shape[:2])]).astype("f4"),
        {"photometric": "rgb", "extrasamples": ["unspecified"]},
    ),
}


@pytest.mark.parametrize("kind", ODD_SAMPLES)
def test_odd_samples_show_their_picture(kind, scene, difference):
    file, (samples, options) = io.BytesIO(), ODD_SAMPLES[kind](np.asarray(scene))
    tifffile.imwrite(file, samples, **options)
    expected = scene if options["photometric"] == "rgb" else scene.getchannel("R")
    assert difference(read_picture(file, 600).pixels, expected) < 1


def test_pixels_that_spell_a_raw_signature_are_still_a_tiff(saved):
    file = saved(Image.new("L", (40, 30), ord("I")), "TIFF", compression="packbits")
    spelled = file.getvalue()[:8] + b"IIII" + file.getvalue()[12:]
    assert format_of(spelled) == "TIFF"


def test_libvips_loads_no_other_format(scene, saved):
    from indexer.media.vips import pyvips

    with pytest.raises(pyvips.Error, match="blocked"):
        pyvips.Image.jpegload_buffer(saved(scene, "JPEG").getvalue())
