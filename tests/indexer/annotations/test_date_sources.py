"""Which date a file gets, among those that it, its sidecars and its name give."""

import io
import itertools
import json
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from indexer.annotations.file_names import date_in_name
from indexer.media import read_annotations
from tests.indexer.annotations.test_sidecars import packet
from tests.indexer.media.test_embedded import exif_bytes
from tests.indexer.media.test_video import film, numbered
from tests.library import counts, picture

XMP_NAMES = 'xmlns:p="http://ns.adobe.com/photoshop/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"'
LOS_ANGELES = {"latitude": 34.05, "longitude": -118.24}


def photo(original=None, format_="JPEG", **options):
    file = io.BytesIO()
    exif = exif_bytes({0x8769: {0x9003: original}} if original else {})
    Image.open(io.BytesIO(picture(0))).save(file, format_, exif=exif, **options)
    return file.getvalue()


def takeout(taken, uploaded="2023-11-14T00:00", **more):
    times = {"photoTakenTime": taken, "creationTime": uploaded}
    seconds = {key: datetime.fromisoformat(it).replace(tzinfo=UTC).timestamp() for key, it in times.items()}
    return json.dumps({key: {"timestamp": f"{it:.0f}"} for key, it in seconds.items()} | more)


def dates(library):
    return {path: image.taken_at for path, image in library.images().items()}


def test_the_best_source_wins_and_a_lesser_one_adds_its_time(library):
    shot, own = photo("2019:07:14 09:30:05"), "2019-07-14T09:30:05"
    cases = [
        (shot, ".xmp", 'xmp:CreateDate="2022-01-02T03:04:05"', own),
        (photo(), ".xmp", 'xmp:CreateDate="2022-01-02T03:04:05"', "2022-01-02T03:04:05"),
        (shot, ".xmp", 'p:DateCreated="2019-07-14"', own),
        (shot, ".xmp", 'p:DateCreated="2019"', own),
        (shot, ".xmp", 'p:DateCreated="2019-01-01"', "2019-01-01T00:00:00"),
        (shot, ".json", takeout("2019-07-14T16:30:05"), own),
        (shot, ".json", takeout("1984-07-21T12:00"), "1984-07-21T12:00:00+00:00"),
        (shot, ".json", takeout("1984-07-21T12:00", geoData=LOS_ANGELES), "1984-07-21T05:00:00-07:00"),
        (shot, ".json", takeout("2023-11-14T00:00"), own),
    ]
    for number, (content, suffix, said, _) in enumerate(cases):
        library.put(f"{number}.jpg", content)
        library.put(f"{number}.jpg{suffix}", packet("", f"{XMP_NAMES} {said}") if suffix == ".xmp" else said)
    library.index(library.folder)
    assert dates(library) == {f"{number}.jpg": case[-1] for number, case in enumerate(cases)}


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
def test_dates_and_keywords_are_those_of_exiftools_working_group_tags(tmp_path):
    exif = [[], ["-EXIF:DateTimeOriginal=2001:01:02 10:00:00"]]
    xmp = [[], ["-XMP-photoshop:DateCreated=2002:01:02 10:00:00", "-XMP:Subject=new"]]
    iptc = ["-IPTC:DateCreated=2003:01:02", "-IPTC:TimeCreated=10:00:00+01:00", "-IPTC:Keywords=old"]
    digests = [[], iptc, [*iptc, "-IPTCDigest=new"], [*iptc, f"-IPTCDigest={'ab' * 16}"]]
    line = []
    for number, parts in enumerate(itertools.product(exif, xmp, digests)):
        for suffix, format_ in ("jpg", "JPEG"), ("tif", "TIFF"):
            Image.new("RGB", (8, 8)).save(file := tmp_path / f"{number}.{suffix}", format_)
            line += ["-q", "-overwrite_original", "-Artist=a", *itertools.chain(*parts), file, "-execute"]
    line += ["-j", "-MWG:DateTimeOriginal", "-MWG:Keywords", tmp_path]
    judged = json.loads(subprocess.run(["exiftool", *line], capture_output=True, check=True).stdout)
    assert len(judged) == 32
    for theirs in judged:
        ours = read_annotations(io.BytesIO((tmp_path / theirs["SourceFile"]).read_bytes()))
        time = ours.taken_at and ours.taken_at.replace("-", ":").replace("T", " ")
        assert (time, "".join(ours.tags)) == (theirs.get("DateTimeOriginal"), theirs.get("Keywords", ""))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IMG-20190614-WA0003.jpg", "2019-06-14T00:00:00"),
        ("19840721_wedding.tif", "1984-07-21T00:00:00"),
        ("Party 14.06.2019 (2).jpg", "2019-06-14T00:00:00"),
        ("Screenshot_20210305-081522.png", "2021-03-05T08:15:22"),
        ("Screenshot_2021-03-05-08-15-22-123_com.app.jpg", "2021-03-05T08:15:22"),
        ("Screenshot 2021-03-05 at 8.15.22\u202fPM.png", "2021-03-05T20:15:22"),
        ("Bildschirmfoto 2021-03-05 um 08.15.22.png", "2021-03-05T08:15:22"),
        ("Screenshot 2021-03-05 081522.png", "2021-03-05T08:15:22"),
        ("PXL_20210305_081522123.MP.jpg", "2021-03-05T08:15:22"),
        ("2019-06-14/a.jpg", None),
        ("01-02-2019.jpg", None),
        ("SKU-20190614.jpg", None),
        ("20190614af3c.jpg", None),
        ("2019061412.jpg", None),
        ("IMG_20191345_101010.jpg", None),
        ("2099-01-01.jpg", None),
        ("2019-06-14 to 2019-06-21.jpg", None),
    ],
)
def test_only_an_unambiguous_date_is_read_from_a_name(name, expected):
    assert [it.taken_at for it in date_in_name(name)] == [expected] * bool(expected)


@settings(derandomize=True)
@given(
    st.datetimes(datetime(1981, 1, 1), datetime(2025, 1, 1)),
    st.sampled_from(["VID_%Y%m%d_%H%M%S", "photo_%Y-%m-%d_%H-%M-%S", "%Y-%m-%d %H.%M.%S-1", "%Y%m%d%H%M%S"]),
)
def test_any_time_that_a_phone_writes_in_a_name_is_read_back(moment, form):
    [date] = date_in_name(f"{moment:{form}}.jpg")
    assert date.taken_at == moment.isoformat(timespec="seconds")


def test_a_name_comes_last_and_is_followed_without_encoding(library):
    library.put("IMG-20190614-WA0003.jpg", 0)
    library.put("2020-02-03.jpg", photo("2019:07:14 09:30:05"))
    library.index(library.folder)
    assert set(dates(library).values()) == {"2019-06-14T00:00:00", "2019-07-14T09:30:05"}
    assert counts(library.index()) == {"unchanged": 2}
    library.move("IMG-20190614-WA0003.jpg", "cake.jpg")
    library.index(before=pytest.fail)
    assert dates(library)["cake.jpg"] is None


def test_iclouds_list_dates_the_photos_beside_it(library):
    library.fill("Photos/a.JPG", "Photos/twice.JPG", "a.JPG")
    rows = [("a.JPG", "Saturday June 15"), ("twice.JPG", "Sunday June 16"), ("twice.JPG", "Monday June 17")]
    table = "".join(f'{name},no,"{day},2019 4:20 PM GMT"\n' for name, day in rows)
    library.put("Photos/Photo Details-1.csv", f"imgName,favorite,originalCreationDate\n{table}")
    library.index(before=pytest.fail)
    assert dates(library) == {
        "Photos/a.JPG": "2019-06-15T16:20:00+00:00",
        "Photos/twice.JPG": None,
        "a.JPG": None,
    }


@pytest.mark.parametrize(
    ("text", "offset"),
    [
        ("2021:04:18 16:05:09", ""),
        ("Sun, 18 Apr 2021 16:05:09 +0200", "+02:00"),
        ("Sun 18 Apr 2021 04:05:09 PM CEST", ""),
    ],
)
def test_a_pngs_creation_time_is_read(text, offset):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Creation Time", text)
    assert (
        read_annotations(io.BytesIO(photo(None, "PNG", pnginfo=notes))).taken_at
        == f"2021-04-18T16:05:09{offset}"
    )


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("+34.0522-118.2437/", "2022-12-31T20:30:00-08:00"),
        ("+27.7172+085.3240/", "2023-01-01T10:15:00+05:45"),
        ("-40.0000-130.0000/", "2023-01-01T04:30:00"),
        ("", "2023-01-01T04:30:00"),
    ],
)
def test_a_video_has_the_time_of_its_place_and_else_claims_no_offset(place, expected):
    file = film(numbered(1), tags={"creation_time": "2023-01-01T04:30:00Z", "location": place})
    assert read_annotations(file).taken_at == expected


@pytest.mark.parametrize(
    ("time", "is_set"),
    [("1965-08-19T15:00:00", True), ("1958-08-19T15:00:00", True), ("1904-01-01T00:02:00", False)],
)
def test_a_video_from_before_1970_keeps_its_year(time, is_set):
    content = bytearray(film(numbered(1)).getvalue())
    start = content.index(b"mvhd") + 8
    content[start : start + 4] = int(
        (datetime.fromisoformat(time) - datetime(1904, 1, 1)).total_seconds()
    ).to_bytes(4)
    assert read_annotations(io.BytesIO(content)).taken_at == (time if is_set else None)
