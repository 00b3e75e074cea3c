import io
import shutil
import struct
import subprocess

import pytest
from PIL import Image, ImageFile

from indexer.annotations import Annotations
from indexer.annotations.xmp_writer import to_xmp
from indexer.media import read_annotations, read_media
from models.location import Location
from tests.indexer.media.conftest import photoshop_document
from tests.indexer.media.test_raw import camera_file
from tests.indexer.media.test_video import film, numbered

TIME, PLACE = "2019-07-14T09:30:05+02:00", Location(-22.5, -43.25)
XMP = to_xmp(Annotations("2020-01-01T10:00:00", ("sea", "Łódź"), "At the lake"))
SAID = Annotations(TIME, ("sea", "Łódź"), "At the lake", "NIKON D750", PLACE)
MAIN = {270: "OLYMPUS DIGITAL CAMERA", 271: "NIKON CORPORATION", 272: "NIKON D750"}
PHOTO = {0x9003: "2019:07:14 09:30:05", 0x9011: "+02:00"}
GPS = {1: "S", 2: (22.0, 30.0, 0.0), 3: "W", 4: (43.0, 15.0, 0.0)}


def exif_bytes(tags):
    exif = Image.Exif()
    exif.endian = "<"
    exif.update(tags)
    return exif.tobytes()


EXIF = exif_bytes(MAIN | {0x8769: PHOTO, 0x8825: GPS})


@pytest.mark.parametrize(
    ("format_", "options"),
    [*((it, {}) for it in ("JPEG", "WEBP", "AVIF", "HEIF", "JXL")), ("JXL", {"compress_metadata": True})],
)
def test_exif_and_xmp_are_read_without_decoding(format_, options, scene, saved, monkeypatch):
    file = saved(scene.resize((60, 40)), format_, exif=EXIF, xmp=XMP, **options)
    assert read_media(file, 64).annotations == SAID
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    monkeypatch.delattr(Image.Image, "load")
    assert read_annotations(file) == SAID


def test_a_photoshop_document_has_all_three_kinds(scene):
    iptc = b"\x1c\x02\x19\0\x04caf\xe9\x1c\x02\x19\0\x03SEA"
    file = io.BytesIO(photoshop_document(scene, resources={1028: iptc, 1058: EXIF[6:], 1060: XMP}))
    assert read_annotations(file) == SAID


@pytest.mark.parametrize(
    "content",
    [
        b"\0\0\0\x18ftypcrx "
        + b"".join(
            it + exif_bytes(tags)[6:] for it, tags in ((b"CMT1", MAIN), (b"CMT2", PHOTO), (b"CMT4", GPS))
        ),
        b"FUJIFILMCCD-RAW \xff\xd8\xff\xe1\0\0" + EXIF,
        b"\0MRM\0\0\0\0\0TTW\0\0\0\0" + EXIF[6:],
    ],
    ids=["CR3", "RAF", "MRW"],
)
def test_raw_files_that_are_not_tiffs_have_their_own_places(content):
    assert read_annotations(io.BytesIO(content + XMP + b"\0\xff pixels")) == SAID


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
def test_what_exiftool_writes_is_read_from_every_format(scene, saved, tmp_path):
    small = scene.resize((60, 40))
    formats = {"jpg": "JPEG", "png": "PNG", "tif": "TIFF", "jp2": "JPEG2000", "gif": "GIF"}
    contents = {suffix: saved(small, format_).getvalue() for suffix, format_ in formats.items()}
    contents |= {"psd": photoshop_document(small), "mp4": film(numbered(1)).getvalue()}
    contents["dng"] = camera_file("DNG", scene, None).getvalue()
    for suffix, content in contents.items():
        (tmp_path / f"a.{suffix}").write_bytes(content)
    tags = [
        *("-EXIF:DateTimeOriginal=2019:07:14 09:30:05", "-OffsetTimeOriginal=+02:00"),
        *("-XMP:DateCreated=2020:01:01 10:00:00", "-XMP:Subject=sea", "-IPTC:Caption-Abstract=Zoë"),
    ]
    subprocess.run(["exiftool", "-q", "-m", "-overwrite_original", *tags, tmp_path], check=True)
    for path in tmp_path.iterdir():
        file = io.BytesIO(path.read_bytes())
        only_xmp = path.suffix in (".gif", ".mp4")
        expected = ("2020-01-01T10:00:00", ("sea",), None) if only_xmp else (TIME, ("sea",), "Zoë")
        said = read_annotations(file)
        assert (said.taken_at, said.tags, said.caption) == expected, path.name
        assert read_media(file, 64).annotations == said


def test_iptc_gives_a_date_and_a_caption(scene, saved):
    fields = {55: b"19870601", 60: b"120000-0500", 120: "Café".encode()}
    iptc = b"".join(struct.pack(">BBBH", 0x1C, 2, field, len(text)) + text for field, text in fields.items())
    body = b"Photoshop 3.0\0" + b"8BIM\x04\x04\0\0" + len(iptc).to_bytes(4) + iptc
    file = saved(scene, "JPEG", extra=b"\xff\xed" + (len(body) + 2).to_bytes(2) + body)
    assert read_annotations(file) == Annotations("1987-06-01T12:00:00-05:00", caption="Café")


def test_the_time_of_the_last_change_is_not_the_time_of_capture(scene, saved):
    tags = {306: "2021:01:01 10:00:00", 0x8769: {0x9003: "0000:00:00 00:00:00"}}
    assert read_annotations(saved(scene, "JPEG", exif=exif_bytes(tags))) == Annotations()


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({}, Annotations("2019-07-14T07:30:05")),
        ({"com.samsung.android.utc_offset": "+0200"}, Annotations(TIME)),
        ({"com.apple.quicktime.creationdate": "2019-07-14T09:30:05+0200"}, Annotations(TIME)),
        (
            {"creation_time": "1970-01-01T00:00:00Z", "keywords": "sea,Anna", "com.android.model": "Pixel 8"},
            Annotations(tags=("sea", "Anna"), camera="Pixel 8"),
        ),
    ],
)
def test_a_videos_tags_are_read(tags, expected):
    tags = {"creation_time": "2019-07-14T07:30:05Z"} | tags
    file = film(numbered(1), options={"movflags": "use_metadata_tags"}, tags=tags)
    assert read_media(file, 64).annotations == read_annotations(file) == expected


def test_a_raw_file_may_keep_its_place_in_its_preview_alone():
    content = exif_bytes(MAIN | {0x8769: PHOTO}).replace(b"Exif\0\0II*", b"IIU") + exif_bytes({0x8825: GPS})
    assert read_annotations(io.BytesIO(content)) == Annotations(TIME, camera="NIKON D750", location=PLACE)
