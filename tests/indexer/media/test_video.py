import errno
import io
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from indexer.media import (
    Damaged,
    MediaError,
    NotMedia,
    OverBudget,
    Region,
    TooLarge,
    read_media,
    read_picture,
    video,
)
from models.location import Location

CODECS = {"mp4": "libx264", "mov": "mpeg4", "webm": "libvpx", "matroska": "libx264"}


def numbered(count):
    """Frames that spell their own number in sixteen black and white bars."""
    for number in range(count):
        bars = (255 * (number >> np.arange(16) & 1)).astype(np.uint8)
        yield Image.fromarray(np.tile(bars.repeat(8), (32, 1))).convert("RGB")


def number_of(picture):
    return int((picture.pixels[16, 4::8, 0] > 128) @ (1 << np.arange(16)))


def film(images, format_="mp4", rate=10, gop=12, options=None, tags=None, prepare=None, first=0):
    file = io.BytesIO()
    images = list(images)
    with av.open(file, "w", format_, container_options=options or {}) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(CODECS[format_], rate, options={"g": str(gop), "sc_threshold": "0"})
        if format_ == "mov":
            stream.options = {"g": str(gop)}
        stream.width, stream.height = images[0].size
        if prepare:
            prepare(stream)
        for number, image in enumerate(images, first):
            frame = av.VideoFrame.from_image(image)
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file


@pytest.mark.parametrize("format_", CODECS)
@pytest.mark.parametrize("rate", [1, 30])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_clip_of_up_to_five_frames_gives_them_all(format_, rate, count):
    media = read_media(film(numbered(count), format_, rate), 512)
    assert media.kind == "video"
    assert [number_of(picture) for picture in media.pictures] == list(range(count))


@pytest.mark.parametrize(
    ("format_", "settings"),
    [
        *[(format_, {"gop": gop}) for format_ in CODECS for gop in (12, 600)],
        ("webm", {"options": {"live": "1"}}),  # no duration and no index, as a browser records it
        ("mp4", {"options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("matroska", {"first": 300}),
    ],
)
def test_a_minute_gives_a_frame_every_four_seconds_with_its_true_time(format_, settings):
    file = film(numbered(600), format_, **settings)
    pictures = read_media(file, 512, most_frames=100).pictures
    times = [picture.time_s for picture in pictures]
    assert len(pictures) in (15, 16)
    assert times == pytest.approx([number_of(picture) / 10 for picture in pictures], abs=0.001)
    assert np.diff(times) == pytest.approx(4, abs=2)
    at_cuts = read_media(file, 512).pictures  # to which each change of the bars is a cut
    assert [it.time_s for it in at_cuts] == pytest.approx([number_of(it) / 10 for it in at_cuts], abs=0.001)
    assert np.diff([0, *(it.time_s for it in at_cuts), 60]).max() <= 6
    for picture in pictures[::4]:
        assert number_of(read_picture(file, 512, time_s=picture.time_s)) == number_of(picture)


@pytest.mark.parametrize(
    ("count", "gop", "numbers"),
    [
        (5, 100, [0, 1, 2, 3, 4]),
        (10, 100, [0]),
        (21, 10, [0, 10, 20]),
        (50, 10, [0, 10, 20, 30, 40]),
        (50, 100, [0, 15, 25, 35, 45]),
    ],
)
def test_a_costly_query_takes_keyframes_that_are_near_its_moments(count, gop, numbers, monkeypatch):
    monkeypatch.setattr(video, "CHEAP_PIXELS", 0)
    file = film(numbered(count), gop=gop)
    assert [number_of(picture) for picture in read_media(file, 512, most_frames=12).pictures] == numbers
    assert len(read_media(file, 512).pictures) >= video.LEAST_SAMPLES


def test_a_moment_outside_the_video_gives_its_nearest_end():
    file = film(numbered(30))
    assert [number_of(read_picture(file, 512, time_s=time_s)) for time_s in (None, -5, 1e30)] == [0, 0, 29]


def test_an_hour_is_sampled_from_end_to_end_within_the_bound():
    file = film(numbered(3600), rate=1)
    assert len(read_media(file, 16).pictures) == video.MOST_SAMPLES
    times = [picture.time_s for picture in read_media(file, 16, most_frames=6).pictures]
    assert times == pytest.approx([300, 900, 1500, 2100, 2700, 3300], abs=12)


@pytest.mark.parametrize(("gop", "numbers"), [(100, [0, 100, 200, 300, 400, 500]), (600, None)])
def test_a_video_too_costly_to_decode_gives_its_keyframes_or_its_start(gop, numbers, monkeypatch):
    monkeypatch.setattr(video, "MOST_DECODED_PIXELS", 100 * 640 * 360)
    found = [number_of(picture) for picture in read_media(film(numbered(600), gop=gop), 512).pictures]
    assert found == numbers if numbers else len(found) >= 5 and max(found) < 100


@pytest.mark.parametrize("options", [{}, {"live": "1"}])
def test_a_video_past_the_length_limit_is_refused(options):
    with pytest.raises(TooLarge, match="12 hours"):
        read_media(film(numbered(60), "matroska", Fraction(1, 1000), options=options), 512)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_frames_are_turned_upright(degrees, mirrored, scene, difference):
    file = film([scene], prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored))
    upright = scene.rotate(degrees, expand=True)
    upright = upright.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else upright
    [picture] = read_media(file, 100, region=Region(0, 100, 300, 200)).pictures
    assert (picture.width, picture.height) == upright.size
    assert difference(picture.pixels, upright.crop((0, 100, 300, 300))) < 5


def test_wide_pixels_are_made_square(scene):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    picture = read_picture(film([scene], prepare=widen), 200)
    assert (picture.width, picture.height, picture.pixels.shape) == (800, 400, (100, 200, 3))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-22.5000-043.2500+012.000/", Location(-22.5, -43.25)),
        ("+4030-07415/", Location(40.5, -74.25)),
        ("+00.0000+000.0000/", None),
        ("my garden", None),
    ],
)
def test_the_location_tag_is_read(text, expected):
    assert read_media(film(numbered(1), "matroska", tags={"location": text}), 64).location == expected


@pytest.mark.parametrize(
    ("name", "size", "place"),
    [
        ("rotated_with_gps.mp4", (1080, 1920), Location(27.2939, 112.6932)),
        ("iphone_with_gps.mov", (720, 1280), Location(27.1281, 100.2508)),
    ],
)
def test_phone_clips_are_upright_and_located(name, size, place, data):
    with (data / "video" / name).open("rb") as file:
        media = read_media(file, 64)
    assert [(picture.width, picture.height) for picture in media.pictures] == [size] * 5
    assert media.location == place


@pytest.mark.parametrize("format_", CODECS)
@pytest.mark.parametrize("count", [100, 600])
def test_half_a_video_is_damaged(format_, count):
    whole = film(numbered(count), format_).getvalue()
    with pytest.raises(Damaged):
        read_media(io.BytesIO(whole[: len(whole) // 2]), 512)


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile clip.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nclip.mp4\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize(("disguise", "error"), [(b"", NotMedia), (b"\0\0\0\x08free", Damaged)])
def test_a_playlist_posing_as_a_video_is_refused(playlist, disguise, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clip.mp4").write_bytes(film(numbered(5)).getvalue())
    (tmp_path / "list.mp4").write_bytes(disguise + playlist.encode())
    with (tmp_path / "list.mp4").open("rb") as file, pytest.raises(error):
        read_media(file, 512)


@pytest.fixture(scope="module", params=CODECS)
def clip(request):
    return film(numbered(300), request.param).getvalue()


@given(changes=st.dictionaries(st.integers(-1500, 600), st.integers(0, 255), min_size=1, max_size=8))
def test_a_corrupt_video_gives_frames_or_a_reason(clip, changes):
    content = bytearray(clip)
    for place, value in changes.items():
        content[place] = value
    try:
        assert read_media(io.BytesIO(content), 64).pictures
    except MediaError as error:
        assert str(error).endswith(".")


def test_an_absurd_frame_size_is_damage_rather_than_a_lack_of_memory():
    content = bytearray(film(numbered(5)).getvalue())
    content[content.index(b"stsz") + 16] = 0x3F
    with pytest.raises(Damaged):
        read_media(io.BytesIO(content), 64)


def test_sound_alone_is_not_a_video():
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*stream.encode(silence), *stream.encode()])
    with pytest.raises(NotMedia, match="no video track"):
        read_media(file, 512)


def test_a_video_asks_for_room():
    with pytest.raises(OverBudget):
        read_media(film(numbered(5)), 512, pixel_budget=1000)


def test_a_failing_drive_is_not_taken_for_a_damaged_video():
    class FailingDrive(io.BytesIO):
        def read(self, size=-1):
            if size > 100:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    with pytest.raises(OSError, match="Input/output"):
        read_media(FailingDrive(film(numbered(5)).getvalue()), 512)
