"""What a file holds besides its picture, in files as programs write them."""

import io
import random

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from indexer.duplicates.inventory import CAPTURE_FORMAT, DEPTH, TRANSPARENCY
from indexer.duplicates.inventory.containers import TRAILER, file_inventory, sidecar_inventory
from indexer.hashing import file_hash
from tests.photos import photo
from tests.samples.copies import keywords, sidecar

Tag = ExifTags.Base
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "GIF", "BMP"]


def encoded(format="JPEG", picture=None, **options):
    file = io.BytesIO()
    (picture or photo("chelsea").reduce(6)).save(file, format, **options)
    return file.getvalue()


def exif(**tags):
    found = Image.Exif()
    found.update({Tag[name]: value for name, value in tags.items()})
    return found.tobytes()


@pytest.fixture
def inventory(tmp_path):
    def read(data, suffix=""):
        (file := tmp_path / f"file{suffix}").write_bytes(data.encode() if suffix else data)
        return sidecar_inventory(file) if suffix else file_inventory(file, file_hash(file))

    return read


def names(items):
    return {it.name for it in items}


@pytest.mark.parametrize("format", FORMATS)
def test_what_any_saving_writes_is_nothing(inventory, format):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tags = exif(Software="Editor 2", DateTime="2024:01:01 10:00:00", Orientation=1)
    xmp = sidecar("<xmp:CreatorTool>Editor 2</xmp:CreatorTool>").encode()
    assert inventory(encoded(format, exif=tags, xmp=xmp, icc_profile=srgb, dpi=(300, 300))) == set()


@pytest.mark.parametrize("format", FORMATS)
def test_data_after_the_picture_counts(inventory, format):
    assert names(inventory(encoded(format) + b"\0\0\x10\0mpvd" + random.Random(0).randbytes(4088))) == {
        TRAILER
    }


@pytest.mark.parametrize("format", FORMATS[:5])
def test_a_field_is_the_same_item_in_every_format(inventory, format):
    found = inventory(encoded(format, exif=exif(Copyright="Anna", DocumentName="Roll 4")))
    assert names(found) == {"a copyright", "the EXIF field DocumentName"}
    assert found == inventory(encoded(exif=exif(Copyright="Anna", DocumentName="Roll 4")))
    assert not found <= inventory(encoded(exif=exif(Copyright="Bob", DocumentName="Roll 4")))


def test_a_second_picture_more_bits_and_transparency_count(inventory):
    picture, deep = photo("chelsea").reduce(6), io.BytesIO()
    assert names(inventory(encoded("MPO", save_all=True, append_images=[picture.rotate(5)]))) == {TRAILER}
    tifffile.imwrite(deep, np.asarray(picture).astype(np.uint16) * 257, metadata=None)
    assert names(inventory(deep.getvalue())) == {DEPTH}
    picture = picture.convert("RGBA")
    assert inventory(encoded("PNG", picture)) == set()
    picture.putpixel((0, 0), (0, 0, 0, 0))
    assert names(inventory(encoded("PNG", picture))) == {TRANSPARENCY}


def test_a_heic_s_thumbnail_is_nothing_but_its_second_picture_counts(inventory):
    heif, one, two = pillow_heif.from_pillow(photo("chelsea").reduce(3)), io.BytesIO(), io.BytesIO()
    heif.info["thumbnails"] = [64]
    heif.save(one)
    heif.add_from_pillow(photo("coffee").reduce(6))
    heif.save(two)
    assert names(inventory(one.getvalue())) == {CAPTURE_FORMAT}
    assert names(inventory(two.getvalue())) == {CAPTURE_FORMAT, "further pictures"}


def test_blocks_that_nobody_knows_count(inventory):
    text = PngImagePlugin.PngInfo()
    text.add_text("parameters", "a cat, seed 7", zip=True)
    text.add(b"prIv", b"notes")
    assert names(inventory(encoded("PNG", pnginfo=text))) == {"the text parameters", "a prIv chunk"}
    assert names(inventory(encoded(extra=b"\xff\xeb\0\x07notes"))) == {"an APP11 segment"}
    assert names(inventory(encoded(xmp=b"<x:xmpmeta>cut"))) == {"metadata that cannot be read"}
    assert names(inventory(encoded("JPEG2000"))) == {"data that cannot be compared"}


def test_a_sidecar_is_covered_by_the_same_fields_however_they_are_written(inventory):
    def held(*properties):
        return inventory(sidecar(*properties), ".xmp")

    assert held(keywords("Cat")) < held(keywords("pet", "cat"))
    assert held("<xmp:CreateDate>2019-06-14T10:00:00+02:00</xmp:CreateDate>") == inventory(
        encoded(exif=exif(DateTimeOriginal="2019:06:14 10:00:00"))
    )
    as_attribute = sidecar().replace("<rdf:Description ", '<rdf:Description xmp:Label="Red" ')
    assert held("<xmp:Label>Red</xmp:Label>") == inventory(as_attribute, ".xmp") != set()


def test_another_history_of_edits_is_never_covered(inventory):
    def history(*steps):
        members = "".join(f'<rdf:li d:step="{it}"/>' for it in steps)
        return inventory(
            sidecar(f'<d:History xmlns:d="urn:editor"><rdf:Seq>{members}</rdf:Seq></d:History>'), ".xmp"
        )

    assert not history("crop") <= history("exposure", "crop")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", FORMATS)
def test_a_corrupt_file_has_an_inventory_too(inventory, format):
    chance, data = random.Random(0), encoded(format, exif=exif(Copyright="Anna"))
    for _ in range(30):
        damaged = bytearray(data)
        damaged[chance.randrange(200)] = chance.randrange(256)
        assert isinstance(inventory(bytes(damaged[: chance.randrange(100, 2 * len(data))])), frozenset)
