"""Copies of videos, through the groups that users see."""

import av
import numpy as np
import pytest

from app.duplicates.groups import duplicates
from tests.photos import photo
from tests.samples.edited_videos import RATE, panning

SECONDS = 3


def film(
    file, shots=("coffee", "chelsea"), size=(384, 216), crf=18, every=1, tune=None, seconds=SECONDS, **tags
):
    """Each shot pans over a photo. `tune` seeds the sound, and `every` drops frames."""
    frames = [it for name in shots for it in panning(photo(name), seconds * RATE // len(shots), (384, 216))]
    with av.open(file, "w") as container:
        container.metadata.update(tags)
        options = {"crf": str(crf), "preset": "veryfast"}
        video = container.add_stream("libx264", RATE, options=options, width=size[0], height=size[1])
        sound = container.add_stream("aac", 8000, layout="mono") if tune is not None else None
        for number in range(0, len(frames), every):
            frame = av.VideoFrame.from_image(frames[number].resize(size))
            frame.pts = number
            container.mux(video.encode(frame))
        container.mux(video.encode())
        if sound:
            levels = np.random.default_rng(tune).random(4 * seconds).repeat(2000)
            wave = (levels * np.sin(np.arange(len(levels)) / 3)).astype(np.float32)
            samples = av.AudioFrame.from_ndarray(wave[None], "fltp", "mono")
            samples.sample_rate = 8000
            container.mux([*sound.encode(samples), *sound.encode()])


def remux(source, target, **tags):
    with av.open(source) as old, av.open(target, "w") as new:
        new.metadata.update(tags)
        streams = [new.add_stream_from_template(it) for it in old.streams]
        for packet in (it for it in old.demux() if it.size):
            packet.stream = streams[packet.stream.index]
            new.mux(packet)


def verdicts(library):
    library.index(library.folder)
    return [
        {it.path: (it.relation, it.spare) for it in group.images}
        for group in duplicates(library.collection).groups
    ]


@pytest.mark.slow
def test_remuxed_retagged_and_shrunken_videos_are_copies_and_other_work_stays(library):
    folder = library.folder
    film(folder / "clip.mp4", tune=1)
    remux(folder / "clip.mp4", folder / "remuxed.mkv")
    remux(folder / "clip.mp4", folder / "tagged.mov", title="Holiday")
    film(folder / "VID-20240101-WA0001.mp4", size=(256, 144), crf=30, every=2, tune=1)
    film(folder / "dubbed.mp4", size=(256, 144), tune=2)
    assert verdicts(library) == [
        {
            "tagged.mov": ("original", False),
            "clip.mp4": ("remuxed", True),
            "remuxed.mkv": ("remuxed", True),
            "VID-20240101-WA0001.mp4": ("resized", True),
            "dubbed.mp4": ("edited", False),
        }
    ]


def test_a_small_copy_that_alone_has_sound_stays(library):
    film(library.folder / "mute.mp4")
    film(library.folder / "small.mp4", size=(256, 144), tune=1)
    assert verdicts(library) == [{"mute.mp4": ("original", False), "small.mp4": ("resized", False)}]


@pytest.mark.parametrize(
    "other",
    [
        {"shots": ("coffee", "chelsea", "coffee"), "size": (256, 144)},
        {"seconds": SECONDS + 1, "size": (256, 144)},
        {"crf": 19},
    ],
    ids=["another cut", "another length", "as if from the same camera"],
)
def test_a_video_that_only_looks_alike_is_no_copy(library, other):
    film(library.folder / "clip.mp4")
    film(library.folder / "other.mp4", **other)
    assert verdicts(library) == []
