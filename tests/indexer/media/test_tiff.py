import io

import numpy as np
import pytest
import tifffile
from PIL import Image

from indexer.media import BadRegion, Damaged, NotMedia, TooLarge, read_media, read_picture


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
