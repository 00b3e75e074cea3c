import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from indexer.media import Damaged, read_annotations, read_media, read_picture, video
from indexer.media.shots import PROBE_EVERY_S, probe_times
from tests.photos import NAMES, photo
from tests.samples.edited_videos import RATE, edited, share_found

QUICK = {"preset": "superfast"}
NO_CUTS = QUICK | {"sc_threshold": "0"}
ENCODINGS = {
    "keyframes at cuts": ("mp4", "libx264", QUICK),
    "few keyframes": ("matroska", "libx264", NO_CUTS),
    "phone": ("mov", "libx264", NO_CUTS | {"g": "25"}),
    "AVCHD": ("mpegts", "libx264", NO_CUTS | {"g": "40"}),
    "HDV": ("mpegts", "mpeg2video", {"g": "15", "bf": "2"}),
    "motion JPEG": ("avi", "mjpeg", {}),
    "DivX": ("avi", "mpeg4", {"g": "100", "bf": "2"}),
    "H.264 in AVI": ("avi", "libx264", NO_CUTS),
}
LENGTHS = [25, 50, 25, 31, 25, 25, 44, 25, 60, 25] * 2


@pytest.fixture(scope="module")
def photos():
    return [photo(name) for name in NAMES] + [photo(name).rotate(180) for name in NAMES]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_shot_of_a_second_gets_a_frame_that_can_be_shown_again(encoding, photos):
    file = edited(photos, LENGTHS, *ENCODINGS[encoding])
    pictures = read_media(file, 64).pictures
    assert share_found(pictures, LENGTHS) >= 0.95
    assert len(pictures) <= 1.2 * len(LENGTHS)
    for picture in pictures[::3]:
        again = read_picture(file, 64, time_s=picture.time_s)
        assert again.time_s == picture.time_s
        assert np.array_equal(again.pixels, picture.pixels)
    assert len(read_media(file, 64, most_frames=5).pictures) == 5


def test_each_shot_is_found_by_search(library, photos):
    library.put("film.mp4", edited(photos[:10], [2 * RATE] * 10, "mp4", "libx264", NO_CUTS).getvalue())
    library.index(library.folder)
    shots = [int(library.search(number)[0].time_s // 2) for number in range(10)]
    assert shots == list(range(10))


def test_one_long_shot_gets_only_its_regular_samples(photos):
    file = edited([photos[4]] * 20, [RATE] * 20, "mp4", "libx264", QUICK)
    assert len(read_media(file, 64).pictures) == 5


def test_the_bounds_on_frames_and_on_decoding_hold(photos, monkeypatch):
    file = edited(photos, LENGTHS, "mp4", "libx264", NO_CUTS | {"g": "75"})
    monkeypatch.setattr(video, "MOST_SAMPLES", 12)
    assert len(read_media(file, 64).pictures) == 12
    monkeypatch.setattr(video, "MOST_DECODED_PIXELS", 100 * 640 * 360)
    assert [picture.time_s for picture in read_media(file, 64).pictures] == list(range(0, 27, 3))


@given(st.sampled_from([2, 12, 29.97, 60]), st.integers(200, 900), st.sets(st.integers(0, 199)))
def test_no_second_passes_without_a_probe(rate, count, keyframes):
    times = np.arange(count) / rate
    probes = probe_times(times, times[sorted(keyframes | {0})], 10**6)
    assert 0 < np.diff(probes).min() <= np.diff([*probes, times[-1]]).max() <= PROBE_EVERY_S


def test_a_camcorders_stream_has_longer_packets_and_its_time(photos, difference):
    plain = edited(photos[:1], [RATE], "mpegts", "libx264", QUICK).getvalue()
    time = b"MDPM\x02\x18\x02\x20\x09\x07\x19\x14\x09\x30\x05"

    place = plain.index(b"x264 - core")  # the encoder's own user data
    plain = plain[:place] + time + plain[place + len(time) :]
    file = io.BytesIO(b"".join(bytes(4) + plain[start : start + 188] for start in range(0, len(plain), 188)))
    media = read_media(file, 64)
    assert (media.kind, len(media.pictures)) == ("video", 5)
    assert (
        difference(media.pictures[0].pixels, Image.fromarray(read_picture(io.BytesIO(plain), 64).pixels)) < 9
    )
    assert media.annotations.taken_at == read_annotations(file).taken_at == "2009-07-14T09:30:05"


def test_half_an_avi_is_damaged(photos):
    whole = edited(photos[:2], [RATE] * 2, "avi", "mjpeg", {}).getvalue()
    with pytest.raises(Damaged, match="cut short"):
        read_media(io.BytesIO(whole[: len(whole) // 2]), 64)
