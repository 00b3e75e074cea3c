"""Keywords, ratings and places where a file's blocks disagree or are written unusually."""

import hashlib
import io
import struct

import pytest
from PIL import Image

from indexer.media import read_annotations
from tests.indexer.annotations.test_sidecars import bag, packet
from tests.indexer.media.test_embedded import GPS, exif_bytes

RATING = 'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="{}"'


def jpeg(**options):
    file = io.BytesIO()
    Image.new("RGB", (32, 32), "red").save(file, "JPEG", **options)
    return file


def iptc_segment(keywords, is_in_step):
    records = b"".join(struct.pack(">BBBH", 0x1C, 2, 25, len(it)) + it for it in keywords)
    resources = {1028: records, 1061: hashlib.md5(records if is_in_step else b"before").digest()}
    body = b"Photoshop 3.0\0" + b"".join(
        struct.pack(">4sHHI", b"8BIM", number, 0, len(data)) + data + bytes(len(data) % 2)
        for number, data in resources.items()
    )
    return b"\xff\xed" + (len(body) + 2).to_bytes(2) + body


@pytest.mark.parametrize(
    ("subjects", "keywords", "is_in_step", "expected"),
    [
        (["東京", "Łódź"], [b"??", b"?\xf3d?"], True, ("東京", "Łódź")),
        (["new"], [b"old"], True, ("new",)),
        (["old", "Łódź", "x" * 70], [b"new", b"?\xf3d?", b"x" * 64], False, ("new", "Łódź", "x" * 70)),
        (["sea"], [], False, ("sea",)),
        ([], [b"caf\xe9"], True, ("café",)),
    ],
)
def test_iptc_wins_only_where_it_was_edited_after_xmp(subjects, keywords, is_in_step, expected):
    xmp = packet(bag("dc:subject", *subjects) + "<MPReg:PersonDisplayName>Ben</MPReg:PersonDisplayName>")
    file = jpeg(xmp=xmp.encode(), extra=iptc_segment(keywords, is_in_step))
    assert set(read_annotations(file).tags) == {*expected, "Ben"}


@pytest.mark.parametrize("slash", ["", "/"])
def test_microsofts_keywords_and_rating_are_read_under_either_namespace(slash):
    attributes = f'xmlns:m="http://ns.microsoft.com/photo/1.0{slash}" m:Rating="75"'
    said = read_annotations(jpeg(xmp=packet(bag("m:LastKeywordXMP", "Places/Coast"), attributes).encode()))
    assert (said.tags, said.rating) == (("Places", "Coast"), 4)


def test_stars_are_the_metadata_rating(library):
    for name, stars in {"five": "5", "real": "3.0", "none": "0", "rejected": "-1", "unstarred": "4"}.items():
        library.put(f"{name}.jpg", jpeg(xmp=packet("", RATING.format(stars)).encode()).getvalue())
    library.put("unstarred.xmp", packet("", RATING.format(0)))
    library.put("exif.jpg", jpeg(exif=exif_bytes({0x4746: 2})).getvalue())
    library.index(library.folder)
    ratings = {path: it.metadata["rating"] for path, it in library.images().items() if it.metadata}
    assert ratings == {"five.jpg": "5", "real.jpg": "3", "rejected.jpg": "-1", "exif.jpg": "2"}


def test_exif_3_text_is_utf_8():
    exif = exif_bytes({270: "東京の夜".encode()}).replace(b"\x0e\x01\x02\0", b"\x0e\x01\x81\0")
    assert b"\x0e\x01\x81\0" in exif
    assert read_annotations(jpeg(exif=exif)).caption == "東京の夜"


@pytest.mark.parametrize(("status", "is_placed"), [("A", True), ("V", False)])
def test_a_void_position_is_none(status, is_placed):
    xmp = packet("", f'e:GPSLatitude="33,30S" e:GPSLongitude="70,15W" e:GPSStatus="{status}"').encode()
    for file in jpeg(exif=exif_bytes({0x8825: GPS | {9: status}})), jpeg(xmp=xmp):
        assert bool(read_annotations(file).location) == is_placed
