import errno
import io
import pickle
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import IFDRational

from indexer.media import (
    BadRegion,
    Damaged,
    MediaError,
    NotMedia,
    OverBudget,
    Region,
    TooLarge,
    read_media,
    read_picture,
    to_jpeg,
)
from models.location import Location

# The reader silences these too, but pytest resets the filters.
pytestmark = pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "JXL", "JPEG2000", "PSD"]


def exif(orientation=1, gps=None):
    tags = Image.Exif()
    tags[0x0112] = orientation
    if gps:
        tags[0x8825] = gps
    return tags


@pytest.fixture(scope="module")
def files(scene, saved):
    return {format_: saved(scene, format_).getvalue() for format_ in FORMATS}


@pytest.mark.parametrize("format_", FORMATS)
def test_every_format_gives_the_same_picture(format_, files, scene, difference):
    media = read_media(io.BytesIO(files[format_]), 300)
    [picture] = media.pictures
    assert (media.kind, media.location, picture.time_s) == ("image", None, None)
    assert (picture.width, picture.height, picture.pixels.shape) == (600, 400, (200, 300, 3))
    assert difference(picture.pixels, scene) < (7 if format_ == "GIF" else 4)


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_region_is_cut_from_the_upright_picture(format_, orientation, scene, saved, difference):
    stored = scene.resize((180, 120))
    file = saved(stored, format_, exif=exif(orientation).tobytes())
    stored.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(stored)
    [picture] = read_media(file, 30, region=Region(10, 20, 90, 60)).pictures
    assert (picture.width, picture.height) == upright.size
    assert picture.pixels.shape[1] / picture.pixels.shape[0] == pytest.approx(1.5, abs=0.05)
    assert difference(picture.pixels, upright.crop((10, 20, 100, 80))) < 5


def test_a_small_region_of_a_large_jpeg_keeps_its_detail(scene, saved):
    file = saved(scene.resize((4000, 3000)), "JPEG")
    assert read_media(file, 512, region=Region(50, 50, 600, 300)).pictures[0].pixels.shape == (256, 512, 3)


def test_a_region_is_clipped_to_the_picture(files, scene):
    [picture] = read_media(io.BytesIO(files["PNG"]), 512, region=Region(-20, 350, 120, 900)).pictures
    assert np.array_equal(picture.pixels, np.asarray(scene)[350:, :100])


@pytest.mark.parametrize("region", [Region(600, 0, 5, 5), Region(-9, 0, 9, 5), Region(5, 5, 0, 5)])
def test_a_region_with_nothing_in_it_is_refused(region, files):
    with pytest.raises(BadRegion):
        read_media(io.BytesIO(files["JPEG"]), 512, region=region)


@given(
    size=st.tuples(*[st.sampled_from([1, 2, 7, 33, 401, 1203])] * 2),
    side=st.integers(1, 600),
    kind=st.sampled_from([("JPEG", "RGB"), ("JPEG", "L"), ("PNG", "1"), ("PNG", "LA"), ("PNG", "P")]),
)
def test_any_shape_is_shrunk_to_about_the_side_and_never_enlarged(size, side, kind, saved):
    picture = read_picture(saved(Image.new(kind[1], size), kind[0]), side)
    height, width, channels = picture.pixels.shape
    longest = min(side, max(size))
    assert (picture.width, picture.height, channels) == (*size, 3)
    assert int(0.75 * longest) <= max(width, height) <= longest
    assert min(width, height) == pytest.approx(min(size) * max(width, height) / max(size), abs=1)


def test_an_extreme_strip_is_read(saved):
    picture = read_picture(saved(Image.new("RGB", (200_000, 2), "red"), "PNG"), 512)
    assert picture.pixels.shape == (1, 512, 3)
    assert (picture.pixels == (255, 0, 0)).all()


def test_a_200_megapixel_jpeg_is_decoded_in_a_sixty_fourth_of_the_room(saved):
    file = saved(Image.new("L", (16320, 12240), 90), "JPEG")
    [picture] = read_media(file, 512, pixel_budget=3_200_000).pictures
    assert (picture.width, picture.pixels.shape, picture.pixels.mean()) == (16320, (384, 512, 3), 90)


@pytest.mark.parametrize(("format_", "options"), [("PNG", {}), ("TIFF", {}), ("JPEG", {"progressive": True})])
def test_a_decode_that_needs_more_room_says_how_much(format_, options, scene, saved):
    file = saved(scene, format_, **options)
    with pytest.raises(OverBudget) as raised:
        read_media(file, 64, pixel_budget=100_000)
    needed = pickle.loads(pickle.dumps(raised.value)).pixels  # as between worker processes
    assert needed == 600 * 400
    assert read_media(file, 64, pixel_budget=needed).pictures


@pytest.mark.parametrize("size", [(21_000, 20_000), (900_000, 900_000), (1, 300_000_000)])
def test_a_bomb_is_refused_from_its_header(size, files):
    header = b"IHDR" + struct.pack(">II", *size) + files["PNG"][24:29]
    bomb = files["PNG"][:12] + header + struct.pack(">I", zlib.crc32(header)) + files["PNG"][33:]
    with pytest.raises(TooLarge, match="400 megapixels"):
        read_media(io.BytesIO(bomb), 512)


@pytest.mark.parametrize(
    "content", [b"", b"BMW parts list, spring edition", b"%!PS-Adobe-3.0 EPSF-3.0", b"<svg/>"]
)
def test_other_files_are_not_media(content):
    with pytest.raises(NotMedia):
        read_media(io.BytesIO(content), 512)


@pytest.mark.parametrize("format_", FORMATS)
@pytest.mark.parametrize("share", [0.05, 0.6, 0.95])
def test_a_truncated_file_is_damaged(format_, share, files):
    whole = files[format_]
    with pytest.raises(Damaged):
        read_media(io.BytesIO(whole[: int(len(whole) * share)]), 512)


@pytest.mark.parametrize("format_", FORMATS)
@given(changes=st.dictionaries(st.integers(0, 400), st.integers(0, 255), min_size=1, max_size=6))
def test_a_corrupt_file_gives_a_picture_or_a_reason(format_, files, changes, tmp_path_factory):
    content = bytearray(files[format_])
    for place, value in changes.items():
        content[place] = value
    path = tmp_path_factory.getbasetemp() / "corrupt"
    path.write_bytes(content)
    with path.open("rb") as file:
        try:
            assert read_media(file, 64, pixel_budget=10**6).pictures[0].pixels.shape[2] == 3
        except (MediaError, OverBudget) as error:
            assert str(error).endswith(".")


def test_a_heic_past_libheifs_own_limits_is_damaged_and_no_lack_of_memory(files):
    content = bytearray(files["HEIF"])
    content[content.index(b"iloc") + 20] = 1  # the high byte of its first item's count of extents
    with pytest.raises(Damaged):
        read_media(io.BytesIO(content), 64)


class FailingDrive(io.BytesIO):
    def read(self, size=-1):
        content = super().read(size)
        if self.tell() > len(self.getvalue()) // 2:
            raise OSError(errno.EIO, "Input/output error")
        return content


@pytest.mark.parametrize("format_", FORMATS)
def test_a_failing_drive_is_not_taken_for_a_damaged_file(format_, files):
    with pytest.raises(OSError, match="Input/output"):
        read_media(FailingDrive(files[format_]), 512)


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_south_and_west_are_negative(format_, scene, saved):
    tags = exif(gps={1: "S", 2: (22.0, 30.0, 0.0), 3: "W", 4: (43.0, 15.0, 0.0)})
    assert read_media(saved(scene, format_, exif=tags.tobytes()), 64).location == Location(-22.5, -43.25)


@pytest.mark.parametrize(
    ("lat", "lon", "expected"),
    [
        ((51.0, 30.0, 0.0), (0.0, 0.0, 0.0), Location(51.5, 0)),
        ((51.0, 30.0, IFDRational(0, 0)), (1.0, 0.0, 0.0), Location(51.5, 1)),
        ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0), None),
        ((IFDRational(0, 0),) * 3, (1.0, 0.0, 0.0), None),
        ((95.0, 0.0, 0.0), (1.0, 0.0, 0.0), None),
    ],
)
def test_only_an_impossible_location_or_zero_zero_is_missing(lat, lon, expected, scene, saved):
    file = saved(scene, "JPEG", exif=exif(gps={1: "N", 2: lat, 3: "E", 4: lon}))
    assert read_media(file, 64).location == expected


@given(junk=st.binary(max_size=80), start=st.sampled_from([b"", b"II*\0\x08\0\0\0\x02\0\x25\x88"]))
def test_bad_metadata_never_costs_the_picture(junk, start, scene, saved):
    file = saved(scene, "JPEG", exif=b"Exif\0\0" + start + junk, icc_profile=junk)
    assert read_picture(file, 64).width == 600


def test_an_animation_gives_its_first_frame(saved):
    red, blue = Image.new("RGB", (9, 9), "red"), Image.new("RGB", (9, 9), "blue")
    [picture] = read_media(saved(red, "GIF", save_all=True, append_images=[blue]), 64).pictures
    assert (picture.pixels == (255, 0, 0)).all()


def test_a_heic_thumbnail_is_used_only_if_it_is_large_enough(scene, saved):
    file = saved(scene, "HEIF", thumbnails=[150])
    assert read_media(file, 150, pixel_budget=20_000).pictures[0].width == 600
    assert read_picture(file, 300).pixels.shape == (200, 300, 3)


def test_a_thumbnail_is_small_and_carries_no_metadata(scene, difference):
    thumbnail = Image.open(io.BytesIO(to_jpeg(np.asarray(scene), 300)))
    assert thumbnail.size == (300, 200)
    assert [marker for marker, _ in thumbnail.applist] == ["APP0"]
    assert difference(np.asarray(thumbnail), scene) < 3


def test_a_jpeg_loads_no_other_decoder(files, pytestconfig):
    script = (
        "import io, sys; from indexer.media import read_media;"
        "read_media(io.BytesIO(sys.stdin.buffer.read()), 512);"
        "assert not {'av', 'lxml', 'pillow_jxl', 'pillow_heif', 'rawpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], input=files["JPEG"], cwd=pytestconfig.rootpath, check=True)


def test_real_files_are_read_and_forms_of_one_picture_agree(data, difference):
    media = {
        path.name: read_media(io.BytesIO(path.read_bytes()), 128) for path in (data / "formats").iterdir()
    }
    for first, *others in [
        ("orient_1.jpg", "orient_2.jpg", "orient_6.jpg", "orient_8.jpg", "made_progressive.jpg"),
        ("iphone_arrow.heic", "made_12mp_orient6.jpg"),
        ("pillow_hopper.bmp", "pillow_hopper.avif", "pillow_hopper_orientation_6.webp"),
        ("pillow_16bit.cropped.tif", "pillow_16bit.MM.cropped.tif"),
        ("pillow_transparent.png", "pillow_transparent.webp"),
    ]:
        expected = Image.fromarray(media[first].pictures[0].pixels)
        for name in others:
            assert difference(media[name].pictures[0].pixels, expected) < 8, name
    place = media["made_gps_south_west.jpg"].location
    assert (place.lat, place.lon) == pytest.approx((-22.95194, -43.21056), abs=1e-5)


@pytest.mark.parametrize("states_length", [True, False])
@pytest.mark.parametrize("lost", [40, 3000])
def test_a_tiled_heic_that_lacks_its_last_tiles_is_damaged(states_length, lost, scene, saved):
    whole = bytearray(saved(scene, "HEIF", tile_size=128, thumbnails=[100]).getvalue())
    if not states_length:
        whole[whole.index(b"mdat") - 4 : whole.index(b"mdat")] = bytes(4)
    assert read_picture(io.BytesIO(whole + b"a trailer"), 600).width == 600
    for side in (64, 600):
        with pytest.raises(Damaged, match="cut short"):
            read_media(io.BytesIO(whole[:-lost]), side)
