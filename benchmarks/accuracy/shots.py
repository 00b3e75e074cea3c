"""How many shots of an edited video get a frame. Each shot pans over one photo of a set, for 1 to 3 seconds."""

import io
import random
import time

import av
import numpy as np
from PIL import Image, ImageOps

from benchmarks.sets import parser, print_table
from indexer.media import read_media

SHOTS = 60
RATE = 25
SIZE = (256, 144)
ENCODINGS = {
    "MP4, keyframes at cuts": ("mp4", "libx264", {"preset": "superfast"}),
    "MP4, a keyframe in 10 s": ("mp4", "libx264", {"preset": "superfast", "sc_threshold": "0"}),
    "MTS, 2 keyframes a second": (
        "mpegts",
        "libx264",
        {"preset": "superfast", "sc_threshold": "0", "g": "12"},
    ),
}


def panning(photo, count, size=SIZE):
    """Frames that cross a twentieth of their width each second."""
    width, height = size
    wide = ImageOps.fit(photo.convert("RGB"), (width * 6 // 5, height))
    for number in range(count):
        left = number * width // (20 * RATE)
        yield wide.crop((left, 0, left + width, height))


def edited(photos, lengths, format_, codec, options):
    """A video with a shot of each photo, so many frames long."""
    file = io.BytesIO()
    with av.open(file, "w", format_) as container:
        stream = container.add_stream(codec, RATE, options=options, width=SIZE[0], height=SIZE[1])
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.thread_count = 1
        for photo, count in zip(photos, lengths, strict=True):
            for image in panning(photo, count):
                container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    return file


def share_found(pictures, lengths):
    numbers = [round(picture.time_s * RATE) for picture in pictures]
    return len(set(np.searchsorted(np.cumsum(lengths), numbers, "right"))) / len(lengths)


def rows(arguments):
    for name in ("holidays", "oxford", "london", "scene15"):
        chance = random.Random(0)
        files = chance.sample(sorted((arguments.data / name / "database").rglob("*.jpg")), SHOTS)
        lengths = [chance.choice([RATE, chance.randint(RATE, 3 * RATE)]) for _ in files]
        for encoding, settings in ENCODINGS.items():
            video = edited(map(Image.open, files), lengths, *settings)
            start = time.process_time()
            pictures = read_media(video, 480).pictures
            seconds = time.process_time() - start
            yield name, encoding, 100 * share_found(pictures, lengths), len(pictures) / SHOTS, seconds


if __name__ == "__main__":
    headings = ["Photos", "Video", "Shots with a frame, %", "Frames a shot", "Seconds"]
    print_table(headings, rows(parser(__doc__).parse_args()))
