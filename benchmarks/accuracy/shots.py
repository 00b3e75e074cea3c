"""How many shots of an edited video get a frame. Each shot pans over one photo of a set, for 1 to 3 seconds."""

import random
import time

from PIL import Image

from benchmarks.sets import parser, print_table
from indexer.media import read_media
from tests.samples.edited_videos import RATE, edited, share_found

SHOTS = 60
ENCODINGS = {
    "MP4, keyframes at cuts": ("mp4", "libx264", {"preset": "superfast"}),
    "MP4, a keyframe in 10 s": ("mp4", "libx264", {"preset": "superfast", "sc_threshold": "0"}),
    "MTS, 2 keyframes a second": (
        "mpegts",
        "libx264",
        {"preset": "superfast", "sc_threshold": "0", "g": "12"},
    ),
}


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
